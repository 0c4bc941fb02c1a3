//! `mirkit validate` on a whole compile, and `--validate` on the commands that edit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Run, fixture, llvm, mirkit, read};

const PEEK: &str = "fixtures/validate/peek.ll";
const GUILTY: &str = "peek: the first guilty pass is branch-folder";

fn validate(arguments: &[&str]) -> Command {
    let mut command = mirkit(["validate"].iter().chain(arguments));
    command.env("LLC", "llc-22");
    command
}

/// Runs the RUN line of `test` as lit would, and returns its exit status.
fn run_test(test: &Path) -> i32 {
    let text = read(test);
    let line = text.lines().next().unwrap().strip_prefix("# RUN: llc ").unwrap();
    let line = line.replace("mirkit", env!("CARGO_BIN_EXE_mirkit")).replace("%s", "\"$0\"");
    Command::new("sh").args(["-c", &format!("llc-22 {line}")]).arg(test).run().code
}

#[test]
#[ignore = "needs LLVM 22"]
fn one_command_names_the_guilty_pass_and_writes_a_short_test() {
    let folder = tempfile::tempdir().unwrap();
    for route in [&[][..], &["--no-bridge"]] {
        let test = folder.path().join(format!("bug{}.mir", route.len()));
        let done = validate(&[PEEK, "--reduce"]).arg(&test).args(route).args(["--", "-O2"]).run();
        let shown = done.exits(1).stdout;
        assert!(shown.starts_with(GUILTY), "{shown}");
        assert!(shown.contains("Not judged"), "{shown}");
        assert!(shown.ends_with("different: 1 of 2 functions\n"), "{shown}");
        assert!(read(&test).lines().count() < 30, "{}", read(&test));
        assert!(read(&test).contains("RET"), "{}", read(&test));
        assert_eq!(run_test(&test), 1);

        // If both loads are alike, the test passes.
        fs::write(&test, read(&test).replace("(load (", "(load acquire (")).unwrap();
        assert_eq!(run_test(&test), 0);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_compile_without_a_fault_writes_no_test() {
    let folder = tempfile::tempdir().unwrap();
    let test = folder.path().join("bug.mir");
    let done = validate(&[PEEK, "--function", "twice", "--reduce"]).arg(&test).run().exits(3);
    assert!(done.stderr.contains("no pass is guilty"), "{}", done.stderr);
    assert!(!test.exists());
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_json_of_a_compile_counts_each_pair_once() {
    let done = validate(&[PEEK, "--format", "json", "--", "-O2"]).run().exits(1);
    let document: Value = serde_json::from_str(&done.stdout).unwrap();
    let guilty = document["functions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["verdict"] == "different")
        .unwrap();
    assert_eq!(
        [&guilty["name"], &guilty["pass"], &guilty["code"]],
        ["peek", "branch-folder", "ordering"]
    );
    assert_eq!(guilty["first_guilty"], true);
    for verdict in ["cleared", "cannot_tell", "different"] {
        let passes = document["judged"].as_array().unwrap().iter();
        let sum: u64 = passes.map(|it| it["pairs"][verdict].as_u64().unwrap()).sum();
        assert_eq!(document["pairs"][verdict], sum);
    }
    let unjudged = document["not_judged"].as_array().unwrap();
    assert!(unjudged.iter().any(|it| it["pass"] == "x86-isel"), "{unjudged:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_saved_pair_gets_the_same_verdict_alone() {
    let folder = tempfile::tempdir().unwrap();
    validate(&[PEEK, "--save-pairs"]).arg(folder.path()).run().exits(1);
    let mut files: Vec<PathBuf> =
        fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).collect();
    files.retain(|it| it.to_string_lossy().contains("branch-folder"));
    files.sort();
    let [after, before] = &files[..] else { panic!("{files:?}") };
    validate(&["--pass", "branch-folder"]).args([before, after]).run().exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_log_names_the_guilty_pass() {
    let mut llc = llvm("llc", 22);
    let log =
        llc.args(["-O2", "-print-after-all", "-o", "-"]).arg(fixture("validate/peek.ll")).run();
    let shown = validate(&["-"]).run_on(log.exits(0).stderr).exits(1).stdout;
    assert!(shown.starts_with(GUILTY), "{shown}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_compile_is_cleared_only_if_every_change_is() {
    for route in [&[][..], &["--no-bridge"]] {
        let twice =
            |more: &[&str]| validate(&[PEEK, "--function", "twice"]).args(route).args(more).run();
        let json = twice(&["--format", "json"]).exits(3).stdout;
        let document: Value = serde_json::from_str(&json).unwrap();
        let cleared = &document["pairs"]["cleared"];
        let unjudged = document["not_judged"].as_array().unwrap().len() as u64
            + document["pairs"]["cannot_tell"].as_u64().unwrap();
        let last =
            format!("cannot tell: {cleared} changes cleared and {unjudged} not, in 1 function\n");
        assert!(twice(&[]).exits(3).stdout.ends_with(&last), "{json}");
        twice(&["--pass", "greedy"]).exits(0);
        twice(&["--pass", "x86-isel"]).exits(3);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_log_that_is_cut_off_is_not_cleared() {
    let mut llc = llvm("llc", 22);
    llc.args(["-O2", "-print-before=livevars", "-print-after=livevars", "-o", "-"]);
    let log = llc.arg(fixture("validate/peek.ll")).run().exits(0).stderr;
    let [within, between] =
        ["# End machine", "# *** IR Dump After"].map(|it| log.rfind(it).unwrap());
    for options in [&["-"][..], &["-", "--pass", "livevars"]] {
        validate(options).run_on(&log).exits(0);
        for end in [within, between] {
            let shown = validate(options).run_on(&log[..end]).exits(3).stdout;
            assert!(shown.ends_with(", and the log is cut off\n"), "{shown}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_module_without_a_function_is_an_empty_success() {
    let folder = tempfile::tempdir().unwrap();
    let module = folder.path().join("data.ll");
    fs::write(
        &module,
        "@g = global i32 1\ndefine available_externally void @f() {\n  ret void\n}\n",
    )
    .unwrap();
    for route in [&[][..], &["--no-bridge"]] {
        let shown = validate(route).arg(&module).run().exits(0).stdout;
        assert_eq!(shown, "no difference found: no function is defined\n");
        let mut diff = mirkit(["diff", "--compiles", "--llc", "llc-22"]);
        assert_eq!(diff.args(route).args([&module, &module]).run().exits(0).stdout, "");
        validate(&["--function", "g"]).args(route).arg(&module).run().exits(2);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_runs_one_pass_on_a_file_of_mir() {
    let mut llc = llvm("llc", 22);
    llc.args(["-O2", "-stop-before=branch-folder", "-o", "-"]).arg(fixture("validate/peek.ll"));
    let folder = tempfile::tempdir().unwrap();
    let [input, test] = ["input.mir", "bug.mir"].map(|name| folder.path().join(name));
    fs::write(&input, llc.run().exits(0).stdout).unwrap();
    let mut command = validate(&["--reduce"]);
    let shown = command.args([&test, &input]).args(["--", "-run-pass=branch-folder"]).run();
    let shown = shown.exits(1).stdout;
    assert!(shown.starts_with("peek: different: `MOV32rm` is no longer as atomic"), "{shown}");
    assert_eq!(run_test(&test), 1);
}

#[test]
fn opt_refuses_a_pass_that_changes_what_a_function_computes() {
    let opt = |edit: &str| {
        let pass = format!("exec<sed '{edit}'>");
        mirkit(["opt", "--validate", "--passes", &pass, "fixtures/validate/before.mir"]).run()
    };
    assert_eq!(opt("s/IMUL32rr %0, %1/IMUL32rr %1, %0/").exits(0).stderr, "");
    let wrong = opt("s/IMUL32rr %0, %1/IMUL32rr %0, %0/").exits(1);
    assert!(wrong.stderr.contains("`IMUL32rr` gets another value in `%0`"), "{}", wrong.stderr);
    assert_eq!(wrong.stdout, "");
    let unsure = opt("s/IMUL32rr/XOR32rr/").exits(0);
    assert!(unsure.stderr.starts_with("warning: cannot tell"), "{}", unsure.stderr);
}

/// The line of `twice` that doubles, and two edits of it.
const DOUBLE: &str = "$rdi, 1, \\(.*\\)$rdi, 0,";
const SAME: &str = "$noreg, 2, \\1$rdi, 0,";
const WRONG: &str = "$rdi, 2, \\1$rdi, 0,";

#[test]
#[ignore = "needs LLVM 22"]
fn compile_names_a_wrong_pass_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("peek.s");
    let compile = |new: &str| {
        let at = format!("pre-emit-pass=exec<sed 's/{DOUBLE}/{new}/'>");
        mirkit(["compile", "--llc", "llc-22", "--validate", PEEK, "--at", &at, "-o"])
            .arg(&output)
            .run()
    };
    let refusal = compile(WRONG).exits(1).stderr;
    for words in ["exec<sed", "`twice`", "it changed what the function computes"] {
        assert!(refusal.contains(words), "{refusal}");
    }
    assert!(!output.exists());
    compile(SAME).exits(0);
    assert!(read(&output).contains("(,%rdi,2)"), "{}", read(&output));
}

#[test]
#[ignore = "needs LLVM 22"]
fn resume_refuses_a_wrong_edit() {
    let folder = tempfile::tempdir().unwrap();
    let [checkpoint, output] = ["stop.mir", "peek.s"].map(|name| folder.path().join(name));
    let mut stop = mirkit(["stop", "--llc", "llc-22", "--after", "pre-emit-pass", PEEK, "-o"]);
    stop.arg(&checkpoint).run().exits(0);
    let stopped = read(&checkpoint);
    let resume = |new: &str| {
        let edited = Command::new("sed").arg(format!("s/{DOUBLE}/{new}/")).run_on(&stopped);
        fs::write(&checkpoint, edited.exits(0).stdout).unwrap();
        let mut resume = mirkit(["resume", "--llc", "llc-22", "--validate", "-o"]);
        resume.args([&output, &checkpoint]).run()
    };
    let refusal = resume(WRONG).exits(1).stderr;
    assert!(refusal.contains("the edit changed what `twice` computes"), "{refusal}");
    assert!(!output.exists());
    resume(SAME).exits(0);
    assert!(read(&output).contains("(,%rdi,2)"), "{}", read(&output));
}
