//! The built-in passes.

use super::{UNTIDY, opt};
use crate::support::{Run, fixture, llvm, read};

/// The fixture with each `old` replaced, which must all be there.
fn untidy_with(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(read(fixture("passes/untidy.mir")), |text, (old, new)| {
        assert!(text.contains(old), "no `{old}` in:\n{text}");
        text.replace(old, new)
    })
}

fn after(passes: &str) -> String {
    opt(passes, &[UNTIDY]).run().exits(0).stdout
}

#[test]
fn strip_kill_flags_changes_no_other_line() {
    assert_eq!(after("strip-kill-flags"), untidy_with(&[("killed ", "")]));
}

#[test]
fn renumber_reaches_the_keys_too() {
    let blocks = [("bb.5", "bb.0"), ("bb.9", "bb.1"), ("bb.4", "bb.2")];
    let registers = [("%12", "%0"), ("%7:gr32  =  ", "%1:gr32 = "), ("30", "2")];
    assert_eq!(after("renumber"), untidy_with(&[blocks, registers].concat()));
    let dangling = untidy_with(&[("JMP_1 %bb.4", "JMP_1 %bb.1")]);
    opt("renumber", &["-"]).run_on(dangling).exits(1).says("no block `%bb.1`");
}

#[test]
fn unreachable_blocks_leave_phis_and_jump_tables() {
    let whole = untidy_with(&[]);
    let dead = &whole[whole.find("  bb.9:").unwrap()..whole.find("  bb.4:").unwrap()];
    let expected = untidy_with(&[(dead, ""), (", %30, %bb.9", ""), ("'%bb.9', ", "")]);
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(words(&after("remove-unreachable-blocks")), words(&expected));
}

#[test]
fn a_block_that_may_be_reached_stays() {
    for change in [
        ("bb.9:", "bb.9 (machine-block-address-taken):"),
        ("JMP_1 %bb.4", "JMP64m $noreg, 8, undef $rax, %jump-table.0, $noreg"),
        ("JMP_1 %bb.4", "JCC_1 %bb.4, 4, implicit undef $eflags"),
        ("-mtriple=x86_64--", "-mtriple=unheard-of"),
    ] {
        let text = untidy_with(&[change]);
        assert_eq!(opt("remove-unreachable-blocks", &["-"]).run_on(&text).exits(0).stdout, text);
    }
}

#[test]
fn count_and_print_report_on_standard_error() {
    let run = opt("print,count", &[UNTIDY, "--function", "idle"]).run().exits(0);
    assert_eq!(run.stdout, untidy_with(&[]));
    assert_eq!(
        run.stderr,
        "---\nname: idle\nbody: |\n  bb.0:\n    NOOP\n    RET64\n...\n\
         functions: 1, blocks: 1, instructions: 2\n        1  NOOP\n        1  RET64\n"
    );
    opt("count", &[UNTIDY]).run().exits(0).says("instructions: 10\n        2  COPY\n");
}

#[test]
fn verify_refuses_what_check_does() {
    after("verify");
    let run = opt("verify", &["-"]).run_on(untidy_with(&[("NOOP", "NOOPS")])).exits(1);
    run.says("pass `verify` failed on function `idle`").says("NOOPS");
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_takes_what_the_passes_leave() {
    let llc = |flags: &str, input: &str| {
        llvm("llc", 22).args(flags.split(' ')).run_on(input).exits(0).stdout
    };
    let verify = "-x=mir -mtriple=x86_64-- -run-pass=none -verify-machineinstrs";
    llc(verify, &after("remove-unreachable-blocks,renumber,strip-kill-flags"));

    let ir = read(fixture("passes/debug.ll"));
    let mir = llc("-emit-call-site-info -stop-after=finalize-isel", &ir);
    let stripped = opt("strip-debug,verify", &["-"]).run_on(&mir).exits(0).stdout;
    let reread = llc(&format!("{verify} -emit-call-site-info"), &stripped);
    for trace in ["DBG_", "debug-location", "debug-instr-number", "debug-info-variable: '!"] {
        assert!(mir.contains(trace) && !reread.contains(trace), "{trace}");
    }
    assert_eq!(reread.matches("fwdArgRegs").count(), 2);
}
