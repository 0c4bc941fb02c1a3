//! Checkpoints that show only some functions.

use super::edits::STORE_A;
use super::{CHECKPOINT, Desk, OBJECT};

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_checkpoint_of_one_function_resumes_the_whole_module() {
    for version in [22, 19] {
        let desk = Desk { version, ..Desk::with("program.ll") };
        desk.stop("--after finalize-isel --function work", OBJECT);
        let text = desk.text(CHECKPOINT);
        assert!(text.matches("\nbody:").count() == 1 && !text.contains("@main"), "{text}");
        assert_eq!(text.matches("# mirkit replay:").count(), 1);
        desk.mirkit(&format!("check {CHECKPOINT}")).exits(0);
        desk.resume("").exits(0);
        assert!(desk.output() == desk.uninterrupted(OBJECT));

        let line = desk.edit(STORE_A, "MOV33mi");
        desk.refusal("", &format!("{CHECKPOINT}:{line}: error: "));
        desk.edit("MOV33mi", &STORE_A.replace("1111", "4"));
        desk.resume("").exits(0);
        assert_eq!(desk.execute().stdout, "a=4 b=2222 path=2 calls=0\n");

        let line = desk.edit("store volatile i32 2222", "store volatile i32 2");
        desk.refusal("", &format!("{CHECKPOINT}:{line}: error: the IR document has been edited"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn it_stays_short_at_a_later_stop_and_may_name_what_it_does_not_show() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel --function work", OBJECT);
    desk.edit(STORE_A, &STORE_A.replace("@a", "@calls"));
    desk.mirkit(&format!("resume {CHECKPOINT} --after prologepilog -o {CHECKPOINT}")).exits(0);
    assert_eq!(desk.text(CHECKPOINT).matches("\nbody:").count(), 1);
    desk.resume("-- -verify-machineinstrs").exits(0);
    assert_eq!(desk.execute().stdout, "a=0 b=2222 path=2 calls=1111\n");

    let message = desk.mirkit("stop --after finalize-isel --function wrok in.ll").exits(1).stderr;
    assert!(message.contains("did you mean `work`?"), "{message}");
}
