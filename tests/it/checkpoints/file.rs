//! The checkpoint as a file that is saved, formatted and passed around.

use super::edits::STORE_A;
use super::{CHECKPOINT, Desk, OBJECT};
use crate::support::{fixture, read};

#[test]
#[ignore = "needs LLVM 22"]
fn a_checkpoint_of_format_1_resumes() {
    let desk = Desk::with("program.ll");
    desk.write(CHECKPOINT, read(fixture("formats/checkpoint-1.mir")));
    desk.resume("").exits(0);
    assert_eq!(desk.execute().stdout, "a=1 b=2222 path=2 calls=0\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn saving_and_formatting_change_nothing() {
    let desk = Desk::with("program.ll");
    let source = desk.text("in.ll").replace("source_filename = \"program.ll\"\n", "");
    desk.write("in.ll", source.replace("1111", "1112"));
    let wanted = desk.uninterrupted(OBJECT);
    desk.write("in.ll", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    for options in ["", "--no-bridge"] {
        desk.stop(&format!("--after machine-cse {options}"), OBJECT);
        desk.edit(
            STORE_A,
            &format!("; Größe\n\n    {}   ; edited", STORE_A.replace("1111", " 1112")),
        );
        let saved = desk.text(CHECKPOINT).replace('\n', " \r\n");
        desk.write(CHECKPOINT, format!("\u{feff}{}", saved.trim_end()));
        desk.resume(options).exits(0);
        assert!(desk.output() == wanted);
        desk.mirkit(&format!("fmt --write {CHECKPOINT}")).exits(0);
        desk.resume(options).exits(0);
        assert!(desk.output() == wanted);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_damaged_record_is_refused() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    let whole = desk.text(CHECKPOINT);
    for (damaged, words) in [
        (
            whole.replace("checkpoint: 1", "checkpoint: 3"),
            "has format 3; this mirkit reads formats 1 to 2",
        ),
        (whole.replace("flags: -O2", "flags: -O0"), "header has been edited"),
        (whole.replace("flags: -O2", "flags: -o elsewhere"), "cannot be among llc's flags"),
        (whole.replace("# mirkit stopped:", "#"), "`# mirkit stopped:` line is gone"),
        (whole[..whole.len() - 200].to_owned(), "damaged or cut short"),
    ] {
        desk.write(CHECKPOINT, damaged);
        desk.refusal("", words);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_recorded_flag_that_writes_or_loads_needs_consent() {
    let desk = Desk::with("program.ll");
    let writes = "-pass-remarks-output=remarks.yaml";
    desk.stop(
        "--after finalize-isel",
        &format!("-function-sections -x86-asm-syntax=intel {writes}"),
    );
    std::fs::remove_file(desk.path("remarks.yaml")).unwrap();
    desk.refusal("", &format!("consent by adding: -- {writes}\n"));
    assert!(!desk.path("remarks.yaml").exists());
    desk.resume(&format!("-- {writes}")).exits(0);
    assert!(desk.path("remarks.yaml").exists());

    desk.edit(writes, "--load ./plugin.so");
    desk.refusal("", "consent by adding: -- --load ./plugin.so\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_simplified_checkpoint_resumes_to_the_same_object() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    desk.mirkit(&format!("simplify {CHECKPOINT} -o {CHECKPOINT}")).exits(0);
    desk.resume("").exits(0);
    assert!(desk.output() == desk.uninterrupted(OBJECT));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_recorded_flag_that_saves_statistics_needs_consent() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", "-save-stats");
    desk.refusal("", "consent by adding: -- -save-stats");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_recorded_switch_with_a_file_behind_it_needs_consent() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", "-function-sections");
    desk.edit("-function-sections", "-function-sections other.ll");
    desk.refusal("", "consent by adding: -- -function-sections other.ll");
}
