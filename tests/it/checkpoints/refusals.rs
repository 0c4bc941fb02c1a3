//! Edits that cannot be applied are refused at their line.

use super::edits::{STORE_A, STORE_B, edit_work, lines};
use super::{CHECKPOINT, Desk, OBJECT};

#[track_caller]
fn refused_at(desk: &Desk, options: &str, line: usize, words: &str) {
    let message = desk.refusal(options, words);
    assert!(
        message.starts_with(&format!("{CHECKPOINT}:{line}: error: ")),
        "not line {line}: {message}"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_wrong_or_impossible_edit_is_refused_at_its_line() {
    let desk = Desk::with("program.ll");
    let stack = "stack: [ { id: 0, size: 4 } ]";
    let clobber = lines(&[STORE_B, "dead $edi = MOV32ri 0"]);
    let cases = [
        ("finalize-isel", STORE_B, "MOV32mi $rip,, 1", 0, "expected"),
        ("finalize-isel", STORE_B, "MOV33mi 1", 0, "unknown machine instruction name 'MOV33mi'"),
        ("finalize-isel", STORE_B, "%900:gr32 = MOV32ri", 0, "takes 2 explicit operands"),
        ("finalize-isel", STORE_B, "%900 = MOV32ri 1", 0, "needs a class"),
        (
            "finalize-isel",
            STORE_B,
            r#"INLINEASM &"frobnicate", 1"#,
            0,
            "invalid instruction mnemonic",
        ),
        ("finalize-isel", "JCC_1 %bb.2", "JCC_1 %bb.9", 0, "undefined machine basic block"),
        ("finalize-isel", "bb.2.no:", "bb.2.no (landing-pad):", 0, "only `align`"),
        (
            "finalize-isel",
            "hasWinCFI:       false",
            "hasWinCFI: true",
            0,
            "`hasWinCFI` cannot be edited",
        ),
        ("finalize-isel", "hasWinCFI:       false", "hasWinCIF: false", 0, "no key `hasWinCIF`"),
        ("greedy,1", STORE_B, &clobber, 1, "has given %0 $edi"),
        ("virtregrewriter", STORE_B, "%900:gr32 = MOV32ri 1", 0, "register allocation is over"),
        ("prologepilog", "stack:           []", stack, 0, "the frame has been laid out"),
    ];
    for (pass, old, new, further, words) in cases {
        desk.stop(&format!("--after {pass}"), OBJECT);
        let line = edit_work(&desk, old, new);
        refused_at(&desk, "", line + further, words);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edit_to_the_ir_or_to_the_list_of_functions_is_refused() {
    let desk = Desk::with("program.ll");
    for options in ["", "--no-bridge"] {
        desk.stop(&format!("--after finalize-isel {options}"), OBJECT);
        let line = desk.edit("store volatile i32 2222", "store volatile i32 2");
        refused_at(&desk, options, line, "the IR document has been edited");
    }
    desk.stop("--after finalize-isel", OBJECT);
    let line = desk.edit("name:            work", "name: labour");
    refused_at(&desk, "", line - 1, "none can be added, repeated or renamed");
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edit_that_a_global_isel_fallback_would_discard_is_refused() {
    let desk = Desk::with("fallback.ll");
    for options in ["", "--no-bridge"] {
        desk.stop(&format!("--after irtranslator {options}"), "-O0 -filetype=obj");
        let line = desk.edit("G_CONSTANT i32 1445", "G_CONSTANT i32 1446");
        refused_at(&desk, options, line, "GlobalISel gives up");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_new_register_of_a_class_whose_round_is_over_is_refused() {
    let desk = Desk::with("portable.ll");
    desk.stop("--after si-lower-sgpr-spills", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100");
    let scalar = ["%900:sreg_32 = S_MOV_B32 1", "S_NOP 0, implicit %900", "SI_RETURN"];
    let line = desk.edit("SI_RETURN", &lines(&scalar));
    refused_at(&desk, "", line, "have been allocated already");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_labels_of_exception_tables_must_stay() {
    let desk = Desk::with("exceptions.ll");
    desk.stop("--after finalize-isel", OBJECT);
    desk.edit("EH_LABEL <mcsymbol", "; ");
    desk.refusal("", "the exception tables refer to it");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_flag_must_not_contradict_the_checkpoint() {
    let desk = Desk::with("program.ll");
    desk.stop("--after virtregrewriter", OBJECT);
    desk.edit(STORE_A, "");
    desk.refusal("-- -O0", "`-O0` contradicts the checkpoint, which was made with `-O2`");
    desk.refusal("-- -code-model=large", "contradicts the checkpoint");
    desk.resume("-- --filetype obj -verify-machineinstrs").exits(0);
    assert_eq!(desk.execute().stdout, "a=0 b=2222 path=2 calls=0\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edit_that_would_be_lost_is_refused() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    desk.edit("\nalignment:", "\nalignment: 64\nalignment:");
    desk.refusal("", "`alignment` is repeated");

    desk.stop("--after finalize-isel", OBJECT);
    desk.edit("  target triple", "  @added = global i8 0\n  target triple");
    desk.refusal("--no-bridge --force --after prologepilog", "IR");
}

#[test]
#[ignore = "needs LLVM 22"]
fn all_of_the_verifiers_errors_come_at_once_from_mirkit_or_else_from_llc() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    let wrong = ["%900:gr64 = MOV32ri 1", "%901:gr32 = MOV32rr $r11d"];
    let line = edit_work(&desk, STORE_B, &lines(&wrong));

    let own = desk.refusal("", "`MOV32ri` needs a `gr32`, and `%900` is a `gr64`");
    assert!(own.contains(&format!("{CHECKPOINT}:{}: error: `$r11d` is read", line + 1)), "{own}");
    let llcs = desk.refusal("--no-verify", "llc's verifier rejects");
    for detail in ["operand 0:", "Expected a GR32 register", "Using an undefined physical register"]
    {
        assert!(llcs.contains(detail), "{llcs}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edit_is_not_blamed_for_what_llc_left_wrong() {
    let desk = Desk::with("program.ll");
    let ir = "define fastcc <256 x double> @f(<256 x double> %v, <256 x double> %w) {\n  \
              %r = fadd <256 x double> %v, %w\n  ret <256 x double> %r\n}\n";
    desk.write("in.ll", ir);
    // VE's vector instructions read `$vl`, which nothing defines until a late pass.
    desk.stop("--after finalize-isel", "-mtriple=ve -mattr=+vpu");
    desk.mirkit(&format!("check {CHECKPOINT}")).exits(1);
    desk.edit("LEAzii 0, 0, 256", "LEAzii 0, 0, 128");
    desk.resume("").exits(0);
}
