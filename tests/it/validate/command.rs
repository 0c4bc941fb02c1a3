//! `mirkit validate BEFORE AFTER`

use serde_json::Value;

use super::compile::repeat;
use crate::support::{Finished, Run, fixture, has_fields_of, mirkit, read};

const BEFORE: &str = "fixtures/validate/before.mir";
const AFTER: &str = "fixtures/validate/after.mir";

fn wrong() -> String {
    read(fixture("validate/after.mir"))
}

fn right() -> String {
    wrong().replace("$ecx", "$ebp")
}

fn against(after: impl AsRef<[u8]>, options: &[&str]) -> Finished {
    mirkit(["validate", BEFORE, "-"]).args(options).run_on(after)
}

#[test]
fn each_verdict_has_its_exit_status() {
    let same = against(right(), &["--pass", "greedy"]).exits(0).stdout;
    assert!(same.starts_with("scale: no difference found on "), "{same}");
    against(right().replace('\n', "\r\n"), &[]).exits(0);
    let different = mirkit(["validate", "--pass", "greedy", BEFORE, AFTER]).run().exits(1).stdout;
    for shown in ["scale: different", "$ebx = IMUL32rr $ebx, $ecx", "input:", BEFORE, AFTER] {
        assert!(different.contains(shown), "{different}");
    }
    let unsure = against(right().replace("IMUL32rr", "FROB"), &[]).exits(3).stdout;
    assert!(unsure.starts_with("scale: cannot tell"), "{unsure}");
}

#[test]
fn the_json_has_all_of_version_1_and_commands_that_repeat_the_difference() {
    let done =
        mirkit(["validate", "--format", "json", "--pass", "greedy", BEFORE, AFTER]).run().exits(1);
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    let (new, old) = (parse(&done.stdout), parse(&read(fixture("formats/validate-1.json"))));
    assert!(has_fields_of(&new, &old), "{new:#}");
    assert_eq!([&new["version"], &new["verdict"]], [&old["version"], &old["verdict"]]);
    let [before, after] = repeat(&new["functions"][0]);
    assert_eq!(before.code, 0, "{}", before.stderr);
    assert_ne!(before.stdout, after.stdout);
}

#[test]
fn different_wins_over_cannot_tell_and_function_chooses() {
    let folder = tempfile::tempdir().unwrap();
    let (before, old) = (folder.path().join("before.mir"), read(fixture("validate/before.mir")));
    std::fs::write(&before, old.clone() + &old.replace("scale", "other")).unwrap();
    let after = wrong() + &right().replace("scale", "other").replace("IMUL32rr", "FROB");
    let run =
        |options: &[&str]| mirkit(["validate"]).arg(&before).arg("-").args(options).run_on(&after);
    run(&[]).exits(1);
    assert!(run(&["--function", "other"]).exits(3).stdout.starts_with("other: cannot tell"));
}

#[test]
fn the_empty_functions_that_llc_adds_are_left_out() {
    against(right() + "---\nname: only_in_the_ir\nbody: |\n...\n", &[]).exits(0);
}

#[test]
fn a_function_over_the_budget_is_cannot_tell() {
    // PowerPC's code is not run, and one run of so short a function would clear it.
    let file = tempfile::NamedTempFile::new().unwrap();
    let body = "  bb.0:\n    $x3 = ADDI8 $x3, 1\n    BLR8 implicit $lr8, implicit $x3\n";
    std::fs::write(&file, format!("name: f\nbody: |\n{body}")).unwrap();
    let mut command = mirkit(["validate", "--target", "powerpc64le", "--budget", "2"]);
    let done = command.args([file.path(); 2]).run().exits(3);
    assert!(done.stdout.contains("the budget of 2 steps ran out"), "{}", done.stdout);
}

#[test]
fn files_that_are_not_versions_of_one_function_are_refused() {
    let refusal = |after: String| against(after, &[]).exits(2).stderr;
    assert!(
        refusal(right().replace("scale", "other"))
            .contains("they are not versions of one function")
    );
    assert!(
        refusal(right().replace("x86_64", "aarch64"))
            .contains("is for x86, and <stdin> for aarch64")
    );
    assert!(refusal(right() + &right()).contains("has two functions of one name"));
    assert!(refusal("name: scale\n".into()).contains("has no body"));
    assert!(refusal(right().replace("RET 0,", "RET 0 0")).contains("<stdin>"));
}

#[test]
fn paths_that_cover_less_than_half_of_the_edges_clear_nothing() {
    // The second branch contradicts the first, so no path gets to the chain of blocks behind it.
    let with_chain = |length: usize| {
        let chain: String = (3..3 + length).map(|at| format!("  bb.{at}:\n    NOOP\n")).collect();
        let body = "  bb.0:\n    TEST32rr $edi, $edi, implicit-def $eflags\n    JCC_1 %bb.2, 4, implicit $eflags\n  \
            bb.1:\n    JCC_1 %bb.3, 4, implicit $eflags\n  bb.2:\n    RET64 $edi\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("name: f\nbody: |\n{body}{chain}    RET64 $esi\n")).unwrap();
        mirkit(["validate", "--target", "x86_64"]).args([file.path(); 2]).run()
    };
    with_chain(3).exits(0);
    assert!(with_chain(4).exits(3).stdout.contains("less than half"));
}
