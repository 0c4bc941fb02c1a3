//! `mirkit compile`, against the real llc.

use std::fs;
use std::path::Path;
use std::process::Command;

use mirkit::pass::ExtensionPoint;

use super::{OBJECT, PROGRAM, PROGRAM_PRINTS, built, execute, program};
use crate::support::{Run, fixture, mirkit, read};

const PORTABLE: &str = "fixtures/compile/portable.ll";

const TARGETS: [&str; 5] = [
    "-mtriple=x86_64-linux-gnu",
    "-mtriple=aarch64-linux-gnu",
    "-mtriple=riscv64-linux-gnu",
    "-mtriple=armv7-linux-gnueabihf",
    "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100",
];

fn compile(input: &str, output: &Path, pipelines: impl IntoIterator<Item = String>) -> Command {
    let mut command = mirkit(["compile", "--llc", "llc-22", input, "-o"]);
    command.arg(output).args(pipelines.into_iter().map(|placed| format!("--at={placed}")));
    command
}

fn everywhere(pipeline: &str) -> impl Iterator<Item = String> {
    ExtensionPoint::all().map(move |point| format!("{point}={pipeline}"))
}

/// A pass that puts inline assembly ahead of each function's first instruction.
fn inserting(assembly: &str) -> String {
    let line = format!(r#"    INLINEASM \\&\"{assembly}\", 1"#);
    format!(r#"exec<sed "0,/^    [A-Z$%].*/s//{line}\\n&/">"#)
}

fn disassembly(object: &Path) -> String {
    program("llvm-objdump-22").arg("-d").arg(object).run().exits(0).stdout
}

#[test]
#[ignore = "needs LLVM 22"]
fn passes_that_change_nothing_give_llcs_own_object() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, llcs] = ["ours.o", "llcs.o"].map(|name| folder.path().join(name));
    for (target, level) in TARGETS.iter().flat_map(|target| [(target, "-O0"), (target, "-O2")]) {
        let flags: Vec<_> = target.split(' ').chain([level]).chain(OBJECT).collect();
        let mut command = compile(PORTABLE, &ours, everywhere("exec<cat>,verify,renumber,count"));
        let counts = command.arg("--").args(&flags).run().exits(0).stderr;
        assert_eq!(counts.matches("functions: 2,").count(), 6, "{flags:?}: {counts}");
        program("llc-22").args(&flags).args([PORTABLE, "-o"]).arg(&llcs).run().exits(0);
        assert!(fs::read(&ours).unwrap() == fs::read(&llcs).unwrap(), "{flags:?}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_instruction_from_each_point_reaches_a_program_that_still_runs() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("out.o");
    let marks =
        || ExtensionPoint::all().zip(1..).map(|(point, n)| (point, format!("0x{n}1(%rax)")));
    for level in ["-O0", "-O2"] {
        let passes =
            marks().map(|(at, mark)| format!("{at}={}", inserting(&format!("nopl {mark}"))));
        let mut command = compile(PROGRAM, &object, passes);
        command.args(["--function", "work", "--verify-each", "--", level]).args(OBJECT);
        command.run().exits(0);
        let code = disassembly(&object);
        for (point, mark) in marks() {
            assert_eq!(code.matches(&mark).count(), 1, "{point} at {level}:\n{code}");
        }
        assert_eq!(execute(&object), PROGRAM_PRINTS);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn built_in_passes_edit_a_running_compile() {
    let passes = "strip-debug,strip-kill-flags,remove-unreachable-blocks";
    let lines = |pipelines: Vec<String>| {
        let mut command = compile("fixtures/passes/debug.ll", "-".as_ref(), pipelines);
        let assembly = command.args(["--", "-emit-call-site-info"]).run().exits(0).stdout;
        assert_eq!(assembly.matches("callq\tuse").count(), 2);
        assembly.matches("DEBUG_VALUE").count()
    };
    assert!(lines(Vec::new()) > 0);
    for placed in everywhere(passes) {
        assert_eq!(lines(vec![placed.clone()]), 0, "{placed}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_pass_that_goes_wrong_is_named_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.s");
    for (command, words) in [
        ("false", "exit status: 1"),
        ("sed /successors/s/bb.1/bb.0/", "llc cannot take its edit at pre-emit-pass"),
        ("sed s/MOV32mi/MOV32mix/", "llc cannot take its edit at pre-emit-pass"),
        ("sed s/^name:.*/name:\\ other/", "llc cannot take its edit at pre-emit-pass"),
    ] {
        let placed = format!("pre-emit-pass=count,exec<{command}>,count");
        let run = compile(PROGRAM, &output, [placed]).args(["--function", "work"]).run().exits(1);
        run.says(&format!("pass `exec<{command}>` failed on function `work`")).says(words);
    }
    let counting = || compile(PROGRAM, &output, everywhere("count"));
    counting().args(["--function", "wrok"]).run().exits(2).says("did you mean `work`?");
    counting().arg("--at=soon=count").run().exits(2).says("`soon` is not an extension point");
    let mut old = mirkit(["compile", "--llc", "llc-19", "--at=pre-sched2=count", PROGRAM, "-o"]);
    old.arg(&output).run().exits(2).says("21");
    assert!(!output.exists());
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_modules_settings_hold() {
    let plain = read(fixture("compile/builtins.ll"));
    let marked =
        mirkit(["settings", "-", "--no-builtins", "-o", "-"]).run_on(&plain).exits(0).stdout;
    let calls_fabs = |ir: &str| {
        let run = compile("-", "-".as_ref(), everywhere("count")).run_on(ir).exits(0);
        run.stdout.contains("callq\tfabs")
    };
    assert!(!calls_fabs(&plain) && calls_fabs(&marked));
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_worked_example_fences_every_load_of_a_program_that_still_runs() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("out.o");
    let code = |options: &[&str]| {
        let mut command = program(built("examples/fence_loads"));
        command.args(["compile", PROGRAM, "-o"]).arg(&object).args(options).arg("--").args(OBJECT);
        command.run().exits(0);
        disassembly(&object)
    };
    assert!(!code(&[]).contains("lfence"));

    let fenced = code(&["--load", "fence-loads"]);
    let lines: Vec<_> = fenced.lines().collect();
    let is_load = |line: &str| line.contains("movl\t(%rip), %") || line.contains("popq");
    let loads: Vec<_> = lines.windows(2).filter(|pair| is_load(pair[0])).collect();
    assert!(loads.len() >= 4 && loads.iter().all(|pair| pair[1].contains("lfence")), "{fenced}");
    assert_eq!(execute(&object), PROGRAM_PRINTS);
}
