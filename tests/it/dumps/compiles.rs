//! Following real compilers that no bridge loads into, and comparing two compiles.

use std::fs;
use std::process::Command;

use super::printed_by;
use crate::support::{Finished, Run, fixture, mirkit, read};

const TRACED: &str = "fixtures/compile/traced.ll";

fn run(line: &str) -> Finished {
    mirkit(line.split(' ')).run()
}

fn headings(text: &str) -> Vec<&str> {
    text.lines().filter(|line| line.starts_with("# ")).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_bridge_dumps_and_a_saved_log_tell_the_same_story() {
    let trace =
        |how: &str| run(&format!("trace --format text --function checksum {how}")).exits(0).stdout;
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("build.log");
    fs::write(&log, printed_by(22, "compile/traced.ll", "-O2 -print-after-all")).unwrap();
    let [bridged, dumped, saved] = [
        trace(&format!("--llc llc-22 {TRACED} -- -O2")),
        trace(&format!("--llc llc-22 --no-bridge {TRACED} -- -O2")),
        trace(log.to_str().unwrap()),
    ];
    for pass in ["peephole-opt", "phi-node-elimination", "register-coalescer", "virtregrewriter"] {
        let counts =
            |text| headings(text).into_iter().find(|it| it.contains(&format!("after {pass},0")));
        assert!(counts(&bridged).is_some(), "{bridged}");
        assert_eq!([counts(&dumped), counts(&saved)], [counts(&bridged); 2]);
    }
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn an_old_llc_and_a_machine_without_a_cxx_compiler_are_traced() {
    let old = run(&format!("trace --format text --llc llc-19 {TRACED} -- -O2")).exits(0);
    assert!(
        old.stdout.contains("# checksum after virtregrewriter,0: ")
            && old.stderr.contains("by its dumps")
    );
    let misspelt = run(&format!("trace --format text --function cheksum --llc llc-19 {TRACED}"));
    assert!(misspelt.exits(1).stderr.contains("did you mean `checksum`?"));

    let cache = tempfile::tempdir().unwrap();
    let mut bare =
        mirkit("trace --format text -- clang-22 -O1 -g -c fixtures/dumps/debug.c".split(' '));
    let bare = bare.env("CXX", "no-such-compiler").env("MIRKIT_CACHE", cache.path()).run().exits(0);
    assert!(
        bare.stdout.contains("# total after virtregrewriter,0: ")
            && bare.stderr.contains("no-such-compiler")
    );
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_line_break_in_a_name_is_traced() {
    let module =
        "define void @\"a\\0Ab\"(ptr %p) {\n\"c\\0Ad\":\n  store i8 1, ptr %p\n  ret void\n}\n";
    for llc in ["llc-19", "llc-22"] {
        let mut trace =
            mirkit(["trace", "--format", "text", "--llc", llc, "-", "--", "-mtriple=x86_64"]);
        let text = trace.run_on(module).exits(0).stdout;
        assert!(text.contains("# a\\nb after x86-isel,0: 0 -> 3 "), "{text}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn rustc_is_traced_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let rustc = |options: &str| {
        let mut command = mirkit(options.split(' '));
        command.args(["--", "rustc", "-O"]).arg(fixture("dumps/sum.rs")).current_dir(&folder).run()
    };
    let text = rustc("trace --format text --function sum::biased").exits(0).stdout;
    assert!(headings(&text).iter().all(|it| it.starts_with("# sum::biased ")));
    assert!(text.contains(" after virtregrewriter,0: ") && text.contains("1000"), "{text}");
    assert!(rustc("passes").exits(0).stdout.contains("\ngreedy,0\n"));
    assert!(
        rustc("trace --format text --function biased")
            .exits(1)
            .stderr
            .contains("did you mean `sum::biased`?")
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    let failure = run("passes -- rustc fixtures/dumps/debug.c").exits(1).stderr;
    assert!(failure.contains("rustc failed: error"), "{failure}");
}

#[test]
#[ignore = "needs rustc"]
fn a_command_of_cargo_is_followed_whole_and_its_build_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("lib.rs"), "pub fn biased(value: u32) -> u32 { value ^ 1000 }\n")
        .unwrap();
    fs::write(folder.path().join("options"), "--codegen\nincremental=cache\n").unwrap();
    let shell = |line: &str| {
        Command::new("sh").args(["-c", line]).current_dir(&folder).run().exits(0).stdout
    };
    shell("mkdir deps");
    let files = || shell("find . -printf '%p %s %T@\\n' | sort");
    for command in [
        "rustc --emit=dep-info,metadata,link --out-dir deps -C incremental=cache",
        "env CARGO_PKG_NAME=lib rustc --emit=dep-info=lib.d,link -go lib.rlib @options",
    ] {
        let command = format!("{command} --crate-type lib lib.rs");
        shell(&command);
        let built = files();
        let mut trace = mirkit(["trace", "--format", "text", "--"]);
        let text = trace.args(command.split(' ')).current_dir(&folder).run().exits(0).stdout;
        assert!(text.contains("# lib::biased after ") && text.contains("1000"), "{text}");
        assert_eq!(files(), built, "{command}");
    }
}

#[test]
#[ignore = "needs LLVM 22, and a rustc of no later LLVM"]
fn the_manuals_recipe_edits_a_rust_function() {
    let manual = read(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/dumps.md"));
    let (_, section) = manual.split_once("## Editing a Rust function").unwrap();
    let recipe = section.split("```").find_map(|block| block.strip_prefix("sh\n")).unwrap();
    assert!(section.contains(&read(fixture("dumps/sum.rs"))));
    let folder = tempfile::tempdir().unwrap();
    fs::copy(fixture("dumps/sum.rs"), folder.path().join("sum.rs")).unwrap();
    let mut shell = Command::new("sh");
    shell.args([
        "-ec",
        &format!("mirkit() {{ \"$0\" \"$@\"; }}\n{recipe}"),
        env!("CARGO_BIN_EXE_mirkit"),
    ]);
    shell.envs(mirkit([""]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert_eq!(shell.env("LLC", "llc-22").current_dir(&folder).run().exits(0).stdout, "2009\n");
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn two_compiles_part_at_the_pass_that_a_flag_changes() {
    let diff = |how: &str| {
        run(&format!("diff --compiles --function checksum --llc llc-22 {TRACED} {how}"))
    };
    let parted = diff("-- -O2 -- -O2 -disable-peephole").exits(1).stdout;
    assert_eq!(headings(&parted), ["# checksum parts at peephole-opt,0"]);
    assert!(parted.contains("-    CMP64rr") && parted.contains(" = SUB64rr"), "{parted}");

    let same = diff("-- -O2 -- -O2 -filetype=obj").exits(0);
    assert!(same.stdout.is_empty() && same.stderr.contains("0 of 1 functions"), "{same:?}");
    let old = diff("--new-llc llc-19 -- -O2 -- -O0").exits(1).stdout;
    assert!(old.starts_with("# checksum parts at x86-isel,0\n"), "{old}");
    assert!(diff("-- -O2").exits(2).stderr.contains("one compile"));

    let clang = "clang-22 -O2 -c fixtures/dumps/debug.c";
    let parted =
        run(&format!("diff --compiles -- {clang} -- {clang} -fno-unroll-loops -fno-vectorize"));
    assert!(parted.exits(1).stdout.starts_with("# total parts at "));
}
