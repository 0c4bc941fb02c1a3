//! `mirkit validate` on a whole compile, and `--validate` on the commands that edit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Finished, Run, fixture, llvm, mirkit, read};

const PEEK: &str = "fixtures/validate/peek.ll";
const FADE: &str = "fixtures/validate/fade.ll";
const GUILTY: &str = "peek: the first guilty pass is branch-folder";

fn validate(arguments: &[&str]) -> Command {
    let mut command = mirkit(["validate"].iter().chain(arguments));
    command.env("LLC", "llc-22");
    command
}

fn json(done: Finished) -> Value {
    serde_json::from_str(&done.stdout).unwrap()
}

/// Runs the `mirkit run` command of each side of an entry of the JSON.
pub(super) fn repeat(entry: &Value) -> [Finished; 2] {
    ["before", "after"].map(|side| {
        let words = shlex::split(entry[side]["run"]["command"].as_str().unwrap()).unwrap();
        mirkit(&words[1..]).env("LLC", "llc-22").run()
    })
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
    let done = validate(&[PEEK, "--function", "twice", "--reduce"]).arg(&test).run().exits(0);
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
    assert_eq!(document["judged"][0]["pass"], "x86-isel");
    assert_eq!(document["not_judged"], Value::Array(Vec::new()));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fault_of_selection_comes_with_commands_that_repeat_it() {
    for route in [&[][..], &["--no-bridge"]] {
        let document = json(validate(&[FADE, "--format", "json"]).args(route).run().exits(1));
        let [guilty] = &document["functions"].as_array().unwrap()[..] else {
            panic!("{document:#}")
        };
        assert_eq!([&guilty["name"], &guilty["pass"]], ["fade", "x86-isel"]);
        assert_eq!(guilty["before"]["after_pass"], "irtranslator");
        let [before, after] = repeat(guilty).map(|it| it.exits(0).stdout);
        assert_ne!(before, after);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fault_of_selection_is_reduced_to_ir() {
    let folder = tempfile::tempdir().unwrap();
    let test = folder.path().join("bug.ll");
    validate(&[FADE, "--reduce"]).arg(&test).run().exits(1);
    let text = read(&test);
    assert!(text.lines().count() < 15 && !text.contains("@halve"), "{text}");
    let line = text.lines().next().unwrap().strip_prefix("; RUN: mirkit validate ").unwrap();
    let line = line.replace("%s", test.to_str().unwrap());
    let words = Vec::from_iter(line.split(' '));
    validate(&words).run().exits(1);
    let shown = mirkit(["test", "--llc", "llc-22"]).arg(&test).run().exits(1).stdout;
    assert!(shown.contains("\nfade: the first guilty pass is x86-isel"), "{shown}");

    // A shift by 16 is what the instruction computes.
    fs::write(&test, text.replace("i64 20", "i64 16")).unwrap();
    validate(&words).run().exits(0);
    mirkit(["test", "--llc", "llc-22"]).arg(&test).env("CI", "1").run().exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_long_function_of_clang_loses_its_other_code_and_its_attributes() {
    let folder = tempfile::tempdir().unwrap();
    let [source, test] = ["fade.c", "bug.ll"].map(|name| folder.path().join(name));
    let code = "typedef short Samples __attribute__((vector_size(16)));
        typedef long long Wide __attribute__((vector_size(64)));
        volatile int calls;
        Samples fade(Samples a, Samples b) {
          calls++, calls++, calls++, calls++;
          Wide product = __builtin_convertvector(a, Wide) * __builtin_convertvector(b, Wide);
          return __builtin_convertvector(product >> 20, Samples);
        }";
    fs::write(&source, code).unwrap();
    let mut command = validate(&["--reduce"]);
    command.arg(&test).args(["--", "clang-22", "--target=x86_64-linux-gnu", "-O2", "-g", "-c"]);
    let said = command.arg(&source).run().exits(1).stderr;
    assert!(said.contains("note: reducing"), "{said}");
    let text = read(&test);
    assert!(text.lines().filter(|it| it.starts_with("  ")).count() <= 10, "{text}");
    assert!(!text.contains(['#', '!']), "{text}");
    mirkit(["test", "--llc", "llc-22"]).arg(&test).run().exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn only_a_function_that_cannot_be_translated_lacks_a_reference() {
    for route in [&[][..], &["--no-bridge"]] {
        let options = ["fixtures/validate/calls.ll", "--pass", "x86-isel", "--format", "json"];
        let document = json(validate(&options).args(route).run().exits(3));
        let [untold] = &document["functions"].as_array().unwrap()[..] else {
            panic!("{document:#}")
        };
        assert_eq!([&untold["name"], &untold["code"]], ["opaque", "reference"]);
        assert_eq!(document["pairs"]["cleared"], 2);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_jump_table_of_any_kind_is_followed_in_a_dump() {
    for triple in ["x86_64-unknown-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"] {
        for model in ["static", "pic"] {
            let flags = [format!("-mtriple={triple}"), format!("-relocation-model={model}")];
            let mut command = validate(&["fixtures/validate/switch.ll", "--no-bridge", "--"]);
            command.args(&flags).run().exits(0);
            let mut run = mirkit(["run", "--llc", "llc-22", "--no-bridge", "--function", "pick"]);
            let shown =
                run.args(["fixtures/validate/switch.ll", "3", "5", "--"]).args(&flags).run();
            assert!(shown.exits(0).stdout.ends_with(" = 0x28 (40)\n"), "{flags:?}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn run_takes_a_stage_of_a_compile_with_its_globals_and_callees() {
    for stage in [&["--pass", "irtranslator"][..], &["--pass", "greedy", "--no-bridge"], &[]] {
        let mut run = mirkit(["run", "--llc", "llc-22", "--function", "outer"]);
        let shown = run.args(stage).args(["fixtures/validate/calls.ll", "2"]).run().exits(0).stdout;
        assert_eq!(shown, "returns $eax = 0x7\n");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn selection_is_judged_for_clang_and_for_global_isel() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("third.c");
    fs::write(&source, "int read(void);\nint third(void) { return read() / 3; }\n").unwrap();
    // AArch64 uses GlobalISel at -O0.
    for (level, selector) in [("-O2", "aarch64-isel"), ("-O0", "irtranslator")] {
        let mut command = validate(&[
            "--format",
            "json",
            "--",
            "clang-22",
            "--target=aarch64-linux-gnu",
            "-c",
            level,
        ]);
        let document = json(command.arg(&source).run().exits(0));
        assert_eq!(document["judged"][0]["pass"], selector);
    }
}

#[test]
#[ignore = "needs rustc and LLVM 22"]
fn selection_is_judged_for_rustc() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("third.rs");
    fs::write(&source, "#[no_mangle]\npub fn third(x: u32) -> u32 { x / 3 }\n").unwrap();
    let mut command = validate(&["--format", "json", "--", "rustc", "-O", "--crate-type=lib"]);
    // Only an llc of rustc's own release makes the reference.
    let is_22 = Command::new("rustc").arg("-vV").run().stdout.contains("LLVM version: 22.");
    let document = json(command.arg(&source).run().exits(if is_22 { 0 } else { 3 }));
    assert!(document["judged"][0]["pass"].as_str().unwrap().ends_with("-isel"), "{document:#}");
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
        let cleared = &json(twice(&["--format", "json"]).exits(0))["pairs"]["cleared"];
        let last = format!("no difference found in {cleared} changes to 1 function\n");
        assert!(twice(&[]).exits(0).stdout.ends_with(&last));
        twice(&["--pass", "greedy"]).exits(0);
        // PowerPC's code cannot be run, so its selection is not judged.
        let shown = twice(&["--", "-mtriple=powerpc64le"]).exits(3).stdout;
        assert!(shown.contains("Not judged") && shown.contains("ppc-isel (1)"), "{shown}");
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
    assert!(shown.starts_with("peek: different"), "{shown}");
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
    assert!(wrong.stderr.contains("it changed what the function computes"), "{}", wrong.stderr);
    assert_eq!(wrong.stdout, "");
    opt("s/IMUL32rr/XOR32rr/").exits(1);
    let unsure = opt("s/IMUL32rr/IMUL32rr_NF/").exits(0);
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

fn validate_ir(ir: &str, flags: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("f.ll");
    fs::write(&file, ir).unwrap();
    validate(&[]).arg(file).arg("--").args(flags.split(' ')).run()
}

#[test]
#[ignore = "needs LLVM 22"]
fn frames_and_conventions_that_surprise_raise_no_alarm() {
    let cases = [
        // Win32 promises 4 bytes of alignment, so the prologue rounds the stack pointer down.
        ("i386-pc-windows-msvc", "ptr", "%p = alloca i64, align 16\n call void @g(ptr %p)"),
        // GlobalISel passes it in a stack object of 128 bytes, and SelectionDAG in one of 16.
        ("riscv32-linux", "fp128", "call void @g(fp128 0xL00000000000000004000000000000000)"),
        // The final code then parts from the reference in a second way.
        (
            "riscv32 -target-abi=ilp32e",
            "fp128",
            "call void @g(fp128 0xL00000000000000004000000000000000)",
        ),
        // The two words are copied in turn, since aligned ranges of eight bytes cannot overlap in part.
        (
            "riscv32",
            "",
            "call void @llvm.memmove.p0.p0.i32(ptr align 8 %a, ptr align 8 %b, i32 8, i1 0)",
        ),
    ];
    for (triple, parameter, body) in cases {
        let ir = format!(
            "declare void @g({parameter})\ndefine void @f(ptr %a, ptr %b) nounwind {{\n{body}\nret void\n}}"
        );
        let done = validate_ir(&ir, &format!("-mtriple={triple}"));
        assert!([0, 3].contains(&done.code), "{triple}: {}{}", done.stdout, done.stderr);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_doubt_about_the_selectors_conventions_does_not_excuse_a_later_pass() {
    let ir = r#"define x86_fp80 @f(x86_fp80 %x) "zero-call-used-regs"="all" {
        %y = fneg x86_fp80 %x
        ret x86_fp80 %y
    }"#;
    let shown = validate_ir(ir, "-mtriple=x86_64-linux-gnu").exits(1).stdout;
    assert!(shown.starts_with("f: the first guilty pass is prologepilog"), "{shown}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn json_tells_how_many_edges_each_pass_was_cleared_on() {
    let arguments = [PEEK, "--format", "json", "--pass", "x86-isel", "--", "-O2"];
    let coverage = &json(validate(&arguments).run())["judged"][0]["coverage"];
    assert!(coverage["edges"].as_u64() > Some(0), "{coverage}");
    assert_eq!(coverage["covered_edges"], coverage["edges"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn stray_pointers_landing_pads_and_atomics_are_cleared_and_hardening_raises_no_alarm() {
    let status = |options: &[&str], flags: &str| {
        let compile = "-- clang++-22 -w -O1 -c fixtures/validate/frames.cpp -o /dev/null";
        let done = validate(options).args(compile.split(' ').chain(flags.split(' '))).run();
        (done.code, format!("{flags}: {}{}", done.stdout, done.stderr))
    };
    for target in ["x86_64", "aarch64", "riscv64", "i386"] {
        let (code, shown) = status(&[], &format!("--target={target}-linux-gnu"));
        assert_eq!(code, 0, "{shown}");
    }
    for (options, flags) in [
        (&["--no-bridge"][..], "-fPIC"),
        (&[], "-fPIC -mcmodel=large"),
        (&[], "-fstack-protector-all"),
        (&[], "-fsanitize=address"),
        (&[], "--target=x86_64-windows-msvc"),
        (&[], "--target=i686-windows-gnu"),
        (&[], "-mspeculative-load-hardening"),
    ] {
        let (code, shown) = status(options, &format!("--target=x86_64-linux-gnu {flags}"));
        assert!([0, 3].contains(&code), "{shown}");
    }
}
