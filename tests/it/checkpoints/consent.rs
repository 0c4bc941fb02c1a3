//! What a checkpoint may do with the user's files only if they agree.

use super::edits::STORE_A;
use super::{CHECKPOINT, Desk, OBJECT};

#[test]
#[ignore = "needs LLVM 22"]
fn assembly_that_reads_a_file_needs_consent() {
    let desk = Desk::with("program.ll");
    desk.write("notes.txt", "private words");
    let source = desk.text("in.ll");
    for (assembly, word) in [
        (r".incbin \22notes.txt\22", ".incbin"),
        (r"here:.IN\43BIN\22notes.txt\22", ".incbin"),
        (r".irp end,bin\0A.inc\5Cend \22notes.txt\22\0A.endr", ".irp"),
    ] {
        desk.write("in.ll", format!("{source}module asm \"{assembly}\"\n"));
        desk.run("llvm-as-22 in.ll -o in.bc");
        desk.mirkit(&format!("stop --after finalize-isel in.bc -o {CHECKPOINT} -- {OBJECT}"))
            .exits(0);
        // The recorded module counts, whatever the file shows.
        desk.write(CHECKPOINT, desk.text(CHECKPOINT).replace("module asm", "; asm"));
        desk.refusal("", &format!("assembly with `{word}`"));
    }

    desk.write("in.ll", format!("{source}module asm \".irp n,1,2; .byte \\5Cn; .endr\"\n"));
    desk.stop("--after finalize-isel", OBJECT);
    desk.resume("").exits(0);

    desk.write("in.ll", source);
    for options in ["", "--no-bridge"] {
        desk.stop(&format!("--after finalize-isel {options}"), OBJECT);
        desk.edit(STORE_A, r#"INLINEASM &".incbin \22notes.txt\22", 1"#);
        desk.refusal(options, "consent by adding: --allow-includes");
        desk.resume(&format!("{options} --allow-includes")).exits(0);
        assert!(String::from_utf8_lossy(&desk.output()).contains("private words"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn flags_are_split_as_llc_splits_them() {
    let desk = Desk::with("program.ll");
    let flags = "-mcpu haswell -mattr -sse4.2 -trap-func -odd -filetype=obj";
    desk.stop("--after finalize-isel", flags);
    desk.resume("-- -mattr=-sse4.2 -mattr=+sha").exits(0);
    assert!(desk.output() == desk.uninterrupted(&format!("{flags} -mattr=+sha")));
    desk.refusal("-- -mattr=+sha,+sse4.2", "which was made with `-mattr -sse4.2`");

    let whole = desk.text(CHECKPOINT);
    for hidden in ["-trap-func -mcpu b.ll", "-x86-asm-syntax -mcpu b.ll"] {
        desk.write(CHECKPOINT, whole.replace("-mcpu haswell", hidden));
        desk.refusal("", &format!("{CHECKPOINT}:4: error: `b.ll` is not a flag of llc"));
    }
    let message = desk.mirkit("passes in.ll -- -O2 -trap-func").exits(2).stderr;
    assert_eq!(message, "error: `-trap-func` needs a value\n");
}
