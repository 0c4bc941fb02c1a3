//! Tests that are written for `split-file`.

use mirkit::FixKind;
use mirkit::check::Checker;

use crate::support::{Run, mirkit};

/// Two targets, one function name, IR in the second part alone, and a part that is no MIR.
const TEST: &str = "\
# RUN: split-file %s %t
# RUN: llc -mtriple=x86_64 -run-pass=none %t/x86.mir -o -
# RUN: llc -mtriple=aarch64 -run-pass=none \\
# RUN:   %t/arm.mir -o -

;--- x86.mir
---
name: f
body: |
  bb.0:
    RET64
;--- notes.txt
body of the notes: {
...
;--- arm.mir
--- |
  define void @f() { ret void }
...
---
name: f
body: |
  bb.0:
    RET_ReallyLR
...
";

#[test]
fn the_whole_test_round_trips() {
    for text in [TEST.to_owned(), TEST.replace(";---", "#---"), TEST.replace('\n', "\r\n")] {
        assert_eq!(mirkit(["print", "-"]).run_on(&text).exits(0).stdout, text);
        mirkit(["roundtrip", "-"]).run_on(&text).exits(0);
        let formatted = mirkit(["fmt", "-"]).run_on(&text).exits(0).stdout;
        assert!(formatted.contains("--- notes.txt\nbody of the notes: {\n...\n"), "{formatted}");
        let json = mirkit(["json", "-"]).run_on(&text).exits(0).stdout;
        assert_eq!(mirkit(["from-json", "-"]).run_on(&json).exits(0).stdout, formatted);
    }
}

#[test]
fn each_part_is_checked_for_the_target_of_its_own_run_line() {
    assert_eq!(Checker::new().check(TEST).diagnostics(), []);
    let wrong = TEST.replace("RET_ReallyLR", "RET64");
    let report = Checker::new().check(&wrong);
    let [error] = report.diagnostics() else { panic!("{report:?}") };
    assert_eq!(error.span().start(), wrong.rfind("RET64").unwrap());

    let fixed = Checker::new().fix(TEST.replace("ReallyLR", "ReallyLr"), &[FixKind::Certain]);
    assert_eq!(fixed.report.text(), TEST);
}

#[test]
fn a_test_that_never_calls_split_file_is_one_file_as_it_is_to_llc() {
    let unsplit = TEST.replace("split-file %s %t", "llc -run-pass=none %s");
    let report = Checker::new().check(&unsplit);
    assert_eq!(report.diagnostics()[0].span().start(), unsplit.find(";---").unwrap());
}

#[test]
fn a_command_that_needs_one_target_takes_one_part() {
    let test = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&test, TEST).unwrap();
    for command in ["pressure", "simplify", "cfg"] {
        let refusal = mirkit([command]).arg(test.path()).run().exits(1).stderr;
        assert!(refusal.contains("`FILE/x86.mir`"), "{refusal}");
    }
    let part = mirkit(["simplify"]).arg(test.path().join("arm.mir")).run().exits(0).stdout;
    assert!(part.contains("RET_ReallyLR") && !part.contains("x86"), "{part}");
    assert!(part.starts_with("\n\n# RUN: llc -mtriple=aarch64"), "{part}");
}
