//! llc's own `-start-after`: proved right, or refused.

use super::edits::STORE_A;
use super::{CHECKPOINT, Desk, OBJECT};
use crate::support::{fixture, read};

fn with_llvm_19(name: &str) -> Desk {
    Desk { version: 19, ..Desk::with(name) }
}

#[test]
#[ignore = "needs LLVM 19"]
fn an_edit_is_made_where_the_unedited_checkpoint_is_proved_right() {
    let desk = with_llvm_19("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    desk.resume("").exits(0);
    assert!(desk.output() == desk.uninterrupted(OBJECT));
    desk.edit(STORE_A, &STORE_A.replace("1111", "4"));
    desk.resume("").exits(0);
    assert_eq!(desk.execute().stdout, "a=4 b=2222 path=2 calls=0\n");

    let line = desk.edit("TEST32rr", "TEST33rr");
    desk.refusal("", &format!("{CHECKPOINT}:{line}: error: llc cannot read this: unknown machine"));
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn lost_state_is_shown_and_named_unless_forced() {
    let desk = with_llvm_19("frame-state.ll");
    desk.stop("--after prologepilog", OBJECT);
    let message =
        desk.refusal("", "cause: before LLVM 22, MIR does not record AArch64's frame state");
    assert!(message.contains("--- uninterrupted\n+++ resumed\n"), "{message}");
    assert!(desk.resume("--force").exits(0).stderr.starts_with("warning: cannot resume"));
    assert!(desk.output() != desk.uninterrupted(OBJECT));

    let desk = Desk::with("frame-state.ll");
    desk.stop("--after prologepilog --no-bridge", OBJECT);
    desk.resume("--no-bridge").exits(0);
    assert!(desk.output() == desk.uninterrupted(OBJECT));
}

#[test]
#[ignore = "needs LLVM 22"]
fn exception_tables_need_the_bridge() {
    let desk = Desk::with("exceptions.ll");
    let warning = desk.stop("--after finalize-isel --no-bridge", OBJECT).stderr;
    assert!(warning.contains("MIR does not hold the landing-pad tables"), "{warning}");
    desk.refusal("--no-bridge", "landing-pad tables");
    desk.refusal("--no-bridge --force", "landing-pad tables");
    desk.edit("$noreg, 4200", "$noreg, 5000");
    desk.resume("").exits(0);
    assert_eq!(desk.execute().stdout, "caught 5005\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn stopping_says_when_llc_cannot_read_the_constant_pool() {
    let desk = Desk::with("portable.ll");
    let flags = "-mtriple=armv6-linux-gnueabi -relocation-model=pic";
    let warning = desk.stop("--after arm-pseudo --no-bridge", flags).stderr;
    assert!(warning.contains("llc cannot resume from the target-specific constant"), "{warning}");
    desk.refusal("--no-bridge", "cause: llc cannot resume from the target-specific constant");
    desk.resume("").exits(0);
    assert!(desk.output() == desk.uninterrupted(flags));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_hand_written_file_needs_a_pass_and_gets_a_warning() {
    let desk = Desk::with("program.ll");
    desk.write(CHECKPOINT, read(fixture("compile/allocated.mir")));
    desk.refusal("", "`negate` is past register allocation, and this file records no pass");
    desk.refusal("--start-after virtregrewrite", "did you mean `virtregrewriter`?");
    let resumed = desk.resume("--start-after virtregrewriter").exits(0);
    assert!(resumed.stderr.contains("nothing could be proved"));
    assert!(String::from_utf8(desk.output()).unwrap().contains("neg\ta0, a0"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_missing_compiler_is_named_and_llc_does_the_work() {
    let desk = Desk::with("program.ll");
    let mut stop = desk.command(&format!("stop --after finalize-isel in.ll -o {CHECKPOINT}"));
    stop.env("MIRKIT_CACHE", desk.path("empty")).env("CXX", "no-such-compiler");
    let warning = crate::support::Run::run(&mut stop).exits(0).stderr;
    assert!(
        warning.contains("going on without the bridge") && warning.contains("Install g++"),
        "{warning}"
    );
    assert!(desk.text(CHECKPOINT).contains(STORE_A));
}

#[test]
#[ignore = "needs LLVM 22"]
fn names_that_llc_cannot_read_back_are_no_obstacle() {
    let desk = Desk::with("odd-names.ll");
    for options in ["--no-bridge", ""] {
        desk.stop(&format!("--after finalize-isel {options}"), OBJECT);
        desk.edit("$noreg, 41", "$noreg, 42");
        desk.resume(options).exits(0);
        desk.execute().exits(42);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn stopping_says_when_calls_are_not_as_in_the_real_compile() {
    let desk = Desk::with("program.ll");
    desk.write(
        "in.ll",
        "define internal void @callee() noinline norecurse {\n  ret void\n}\n\
         define amdgpu_kernel void @kernel() {\n  call void @callee()\n  ret void\n}\n",
    );
    let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100";
    assert_eq!(desk.stop("--after pre-reg-alloc", flags).stderr, "");
    assert!(desk.text(CHECKPOINT).contains("CustomRegMask"));
    let warning = desk.stop("--after pre-reg-alloc --no-bridge", flags).stderr;
    assert!(warning.contains("the calls in `kernel` may clobber more"), "{warning}");
    assert!(!desk.text(CHECKPOINT).contains("CustomRegMask"));
    assert_eq!(desk.stop("--after finalize-isel --no-bridge", flags).stderr, "");
}
