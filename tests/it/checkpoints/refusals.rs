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
        ("finalize-isel", STORE_B, "%0:gr32 = MOV32ri", 0, "llc's verifier rejects"),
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
