//! Tests that `mirkit test` judges as lit would, with the real FileCheck.

use super::{LLC, Suite, assert_says};
use crate::support::{Run, read};

fn printed(pass: &str) -> String {
    format!("{LLC} -run-pass={pass} -o - %s")
}

/// Each test alone, outside CI, with the summary that it should get. None may leave a file.
#[track_caller]
fn assert_verdicts(cases: &[(impl AsRef<str>, &str)]) {
    for (lines, verdict) in cases {
        let suite = Suite::new();
        suite.add("a.mir", lines.as_ref());
        let finished = suite.command(&[]).env_remove("CI").run();
        let summary = finished.stdout.lines().last().unwrap_or_default();
        let context = format!("{}\n{finished:?}", lines.as_ref());
        assert_eq!(summary.trim_start_matches("0 passed, "), *verdict, "{context}");
        assert_eq!(finished.code, i32::from([FAILS, REFUSED].contains(verdict)), "{context}");
        assert_eq!(suite.0.path().read_dir().unwrap().count(), 1, "{context}");
    }
}

const PASSES: &str = "1 passed";
const FAILS: &str = "1 failed";
const REFUSED: &str = "1 could not run";

#[test]
#[ignore = "needs LLVM 22"]
fn file_check_decides_and_no_snapshot_is_written() {
    let llc = printed("none");
    let test = |options: &str, checks: &str| format!("RUN: {llc} | {options}\n{checks}");
    assert_verdicts(&[
        (test("FileCheck %s", "CHECK: MOV32ri 7"), PASSES),
        (test("FileCheck %s", "CHECK: MOV32ri 8"), FAILS),
        (test("not FileCheck %s", "CHECK: MOV32ri 8"), PASSES),
        (test("FileCheck %/s -check-prefix X", "X{LITERAL}: MOV32ri 8"), FAILS),
        (test("FileCheck %s --check-prefix=TYPO", "CHECK: MOV32ri 7"), FAILS),
        (test("FileCheck %s", "OTHER-LABEL: one_block"), FAILS),
        (test("FileCheck %s --implicit-check-not=MOV32ri", ""), FAILS),
        // Under lit, llc would write a file, and read the test as IR.
        (format!("RUN: {LLC} -run-pass=none %s | FileCheck %s\nCHECK: MOV32ri 7"), FAILS),
        (format!("RUN: {LLC} -run-pass=none < %s | FileCheck %s\nCHECK: MOV32ri 7"), FAILS),
        (format!("RUN: {LLC} -run-pass=nope %s 2>&1 | FileCheck %s\nCHECK: nope"), FAILS),
        (format!("RUN: {LLC} -run-pass=none -verify-machineinstrs -o /dev/null %s"), PASSES),
    ]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_with_checks_and_a_snapshot_must_satisfy_both() {
    let suite = Suite::new();
    suite.add("a.mir", &format!("RUN: {} | FileCheck %s\nCHECK: MOV32ri 8", printed("none")));
    assert_says(&suite.test(&["--bless"]).exits(1), &["a.mir:2:10: error: CHECK: expected string"]);
    assert!(!suite.path("a.mir.snap").exists());
    suite.replace("a.mir", "MOV32ri 8", "MOV32ri 7");
    assert_says(&suite.test(&["--bless"]).exits(0), &["1 written"]);
    suite.test(&[]).exits(0);
    suite.replace("a.mir", "42", "43");
    assert_says(&suite.test(&[]).exits(1), &["the output differs from the snapshot"]);
    suite.replace("a.mir", "43", "42");
    suite.replace("a.mir", "CHECK: MOV32ri 7", "CHECK: MOV32ri 8");
    assert_says(&suite.test(&[]).exits(1), &["CHECK: expected string"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn conditions_skip_a_test_or_expect_its_failure() {
    assert_verdicts(&[
        ("UNSUPPORTED: target={{.*}}-aix{{.*}}\nRUN: false", FAILS),
        ("UNSUPPORTED: target={{.*}}-{{linux|darwin}}{{.*}}\nRUN: false", "1 skipped"),
        ("REQUIRES: object-emission, shell, {{x86|vax}}-registered-target\nRUN: true", PASSES),
        ("REQUIRES: riscv64-registered-target\nRUN: false", "1 skipped"),
        ("XFAIL: *\nRUN: false", "1 failed as expected"),
        ("XFAIL: default_triple\nRUN: true", FAILS),
        ("XFAIL: target=vax{{.*}}\nRUN: true", PASSES),
        ("XFAIL: *\nRUN: no-such-tool", REFUSED),
    ]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn lines_join_commands_and_call_other_tools() {
    let object = format!("{LLC} -start-after=finalize-isel -filetype=obj -o %/t.o %s");
    let disassembly =
        format!("RUN: {object}\nRUN: llvm-objdump -d %t.o | FileCheck %s\nCHECK: retq");
    assert_verdicts(&[
        ("RUN: false ; true", PASSES),
        ("RUN: true ; false", FAILS),
        ("RUN: false || true", PASSES),
        ("RUN: true || false", PASSES),
        ("RUN: false && true || false", FAILS),
        ("RUN: false | true", FAILS),
        ("\nRUN: echo %(line+1) | FileCheck %s\nCHECK: {{^}}[[@LINE]]{{$}}", PASSES),
        ("RUN: echo a | env FILECHECK_OPTS=--ignore-case FileCheck %s\nCHECK: A", PASSES),
        ("RUN: rm -rf %t && mkdir %t && cd %t && echo a > b\nRUN: count 1 < %t/b", PASSES),
        ("RUN: rm %s", REFUSED),
        ("RUN: rm -rf %T/../nothing", REFUSED),
        (&disassembly, PASSES),
    ]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_failure_comes_with_advice_that_works() {
    let suite = Suite::new();
    suite.add("a.mir", &format!("RUN: {} | FileCheck %s\nCHECK: MOV32ri 7", printed("none")));
    let current = read(suite.path("a.mir"));
    suite.replace("a.mir", "RET64", "RETQ");
    assert_says(&suite.test(&[]).exits(1), &["`mirkit upgrade --to 22 --write ./a.mir`"]);
    let mut upgrade = crate::support::mirkit(["upgrade", "--to", "22", "--write"]);
    upgrade.arg(suite.path("a.mir")).run().exits(0);
    suite.test(&[]).exits(0);

    suite.write("a.mir", current.replace("RET64", "NOPE"));
    assert!(!suite.test(&[]).exits(1).stdout.contains("upgrade"));
    suite.write("a.mir", current.replace("-o - ", ""));
    assert_says(&suite.test(&[]).exits(1), &["only with `-o -`"]);
    suite.write("a.mir", current.replace("| FileCheck %s", ""));
    assert_says(&suite.test(&[]).exits(0), &["warning: no RUN line calls FileCheck"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn no_check_matches_the_echo_of_a_comment() {
    let opt = "mirkit opt --passes strip-kill-flags %s";
    assert_verdicts(&[
        (format!("RUN: {opt} | FileCheck %s\nCHECK: MOV32ri 7"), PASSES),
        (format!("RUN: {opt} | FileCheck %s\nCHECK: MOV32ri 8"), FAILS),
        (format!("RUN: {opt} | FileCheck %s\nCHECK-NOT: MOV32ri 8\nIt was MOV32ri 8."), PASSES),
        (format!("RUN: {opt} | FileCheck %s\nCHECK: strip-kill"), FAILS),
        (format!("RUN: {opt} -o %t\nRUN: FileCheck --input-file %t %s\nCHECK: MOV32ri 7"), PASSES),
        (format!("RUN: {opt} -o %t\nRUN: FileCheck --input-file %t %s\nCHECK: MOV32ri 8"), FAILS),
        (format!("RUN: {opt} > %t\nRUN: FileCheck %s -check-prefix=A < %t\nA: MOV32ri 8"), FAILS),
    ]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_keyword_within_a_run_line_excuses_nothing() {
    let test = |keyword| {
        let llc = printed("none");
        format!("RUN: {llc} | FileCheck %s --implicit-check-not={keyword}:true\nCHECK: MOV32ri 8")
    };
    assert_verdicts(&["UNSUPPORTED", "XFAIL", "REQUIRES"].map(|keyword| (test(keyword), FAILS)));
}
