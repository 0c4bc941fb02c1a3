//! Logs in which llc's verifier has spoken.

use crate::support::{Run, llvm, mirkit};

const DUMP: &str = "\
# Machine code for function f: NoPHIs, TracksLiveness

bb.0:
  liveins: $edi
  $eax = MOV32rr $edi
  $ecx = MOV32rr $edi
  RET 0, $eax

# End machine code for function f.

";

const REPORT: &str = "\
*** Bad machine code: A rule from a fork ***
- function:    f
- basic block: %bb.0  (0x55e5418dc230)
- instruction: $ecx = MOV32rr $edi
";

fn findings(log: &str) -> String {
    mirkit(["check", "--format=short", "-"]).run_on(log).exits(1).stdout
}

#[test]
fn an_error_that_mirkit_does_not_find_is_quoted_at_its_place() {
    let without = |key: &str| REPORT[..REPORT.find(key).unwrap()].to_owned();
    for (report, place) in [
        (REPORT.to_owned(), "6:3"),
        (REPORT.replace("***", ""), "6:3"),
        (without("- instruction"), "3:1"),
        (without("- basic block"), "1:1"),
        (REPORT.replace("    f", "    g"), "11:1"),
    ] {
        let found = findings(&format!("{DUMP}{report}"));
        let wanted = format!("<stdin>:{place}: error: llc's verifier says: A rule from a fork (");
        assert!(found.starts_with(&wanted) && found.lines().count() == 1, "{found}");
    }
    let stamped =
        String::from_iter(DUMP.lines().chain(REPORT.lines()).map(|it| format!("12:00 {it}\n")));
    assert!(findings(&stamped).starts_with("<stdin>:6:9: error: llc's verifier says"));
}

#[test]
fn an_error_that_mirkit_finds_is_given_once() {
    let found =
        findings(&format!("{DUMP}{REPORT}").replace("$ecx = MOV32rr $edi", "$ecx = MOV32rr $edx"));
    assert!(found.contains("`$edx`") && found.lines().count() == 1, "{found}");
}

#[test]
fn a_report_without_its_function_is_named() {
    for command in ["check", "import", "cfg"] {
        let refusal = mirkit([command, "-"]).run_on(REPORT).exits(1).stderr;
        assert!(
            refusal.contains("A rule from a fork") && refusal.contains("not the function"),
            "{refusal}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn import_names_the_flags_that_repeat_a_report_on_live_intervals() {
    let mir = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    \
        undef %0.sub1:vreg_96 = V_MOV_B32_e32 1, implicit $exec\n    \
        %0.sub2:vreg_96 = V_MOV_B32_e32 2, implicit $exec\n    S_ENDPGM 0, implicit %0.sub0\n";
    let flags = "-run-pass=liveintervals -verify-machineinstrs";
    let verify = |mir: &str| {
        let mut llc = llvm("llc", 22);
        llc.args(["-mtriple=amdgcn", "-x", "mir", "-o", "-"])
            .args(flags.split(' '))
            .run_on(mir)
            .stderr
    };
    let log = verify(mir);
    let found = findings(&log);
    assert!(
        found.contains("No live subrange at use") && found.contains("does not check"),
        "{found}"
    );
    let imported = mirkit(["import", "-"]).run_on(&log).exits(0);
    assert!(imported.stderr.contains(flags), "{imported:?}");
    assert!(verify(&imported.stdout).contains("No live subrange at use"));
}
