//! Where a compile's results go, and which files are left alone.

use super::edits::STORE_A;
use super::{CHECKPOINT, Desk, OBJECT, OUTPUT};

#[test]
#[ignore = "needs LLVM 22"]
fn an_input_is_not_replaced_by_another_kind_of_file() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    desk.mirkit("json stop.mir -o model.json").exits(0);
    desk.write("in.c", "int f(void) { return 1; }\n");
    std::os::unix::fs::symlink("in.ll", desk.path("link.ll")).unwrap();
    let inputs = || [CHECKPOINT, "in.ll", "in.c", "model.json"].map(|name| desk.bytes(name));
    let before = inputs();
    for command in [
        "resume stop.mir -o ./stop.mir",
        "stop --after finalize-isel in.ll -o link.ll",
        "stop --after finalize-isel -o in.c -- clang-22 -c in.c",
        "compile in.ll -o in.ll",
        "trace in.ll -o in.ll",
        "cfg --function work stop.mir -o stop.mir",
        "json stop.mir -o stop.mir",
        "from-json model.json -o model.json",
    ] {
        let message = desk.mirkit(command).exits(2).stderr;
        assert!(message.contains("would replace the input"), "{command}: {message}");
    }
    assert!(inputs() == before);
}

#[test]
#[ignore = "needs LLVM 22"]
fn files_that_flags_name_are_written_only_by_the_run_that_counts() {
    let desk = Desk::with("program.ll");
    let named = "-split-dwarf-output in.dwo -pass-remarks-output=in.yaml";
    let flags = format!("{OBJECT} -split-dwarf-file=in.dwo {named}");
    let files = || ["in.dwo", "in.yaml"].map(|name| desk.bytes(name));
    desk.uninterrupted(&flags);
    let real = files();
    for options in ["", "--no-bridge"] {
        desk.write("in.dwo", "old");
        desk.stop(&format!("--after finalize-isel {options}"), &flags);
        desk.write("in.yaml", "old");
        desk.mirkit(&format!("passes in.ll -- {flags}")).exits(0);
        desk.mirkit(&format!("stop --after gredy in.ll -- {flags}")).exits(1);
        desk.edit(STORE_A, "MOV33mi");
        desk.refusal(&format!("{options} -- {named}"), "MOV33mi");
        assert_eq!(files(), [b"old"; 2]);

        desk.edit("MOV33mi", STORE_A);
        desk.resume(&format!("{options} -- {named}")).exits(0);
        assert!(files()[0] == real[0] && files()[1].starts_with(b"--- !"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_wrappers_banner_stays_out_of_the_object() {
    let desk = Desk::with("program.ll");
    desk.script("wrapper", "echo Welcome\nexec llc-22 \"$@\"");
    let whole = desk.uninterrupted(OBJECT);
    for options in ["--llc ./wrapper", "--llc ./wrapper --no-bridge"] {
        desk.stop(&format!("--after finalize-isel {options}"), OBJECT);
        assert_eq!(desk.resume(options).exits(0).stderr, "Welcome\n");
        assert!(desk.output() == whole);
    }
    desk.mirkit(&format!("compile --llc ./wrapper in.ll -o {OUTPUT} -- {OBJECT}")).exits(0);
    assert!(desk.output() == whole);
}

#[test]
#[ignore = "needs clang and LLVM 22"]
fn code_view_has_the_name_of_the_object() {
    let desk = Desk::with("program.ll");
    desk.write("in.c", "int f(void) { return 1; }\n");
    desk.run("clang-22 --target=x86_64-windows-msvc -O1 -g -S -emit-llvm in.c");
    desk.run(&format!("llc-22 -filetype=obj in.ll -o {OUTPUT}"));
    let whole = desk.output();
    assert!(String::from_utf8_lossy(&whole).contains(OUTPUT));
    for options in ["", "--no-bridge"] {
        desk.stop(&format!("--after finalize-isel {options}"), "-filetype=obj");
        desk.resume(options).exits(0);
        assert!(desk.output() == whole, "{options}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn stop_warns_of_static_code_for_a_module_that_is_position_independent() {
    let desk = Desk::with("program.ll");
    assert_eq!(desk.stop("--after finalize-isel", "").stderr, "");
    let flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n";
    desk.write("in.ll", desk.text("in.ll") + flag);
    assert!(desk.stop("--after finalize-isel", "").stderr.contains("add -relocation-model=pic"));
    assert_eq!(desk.stop("--after finalize-isel", OBJECT).stderr, "");
}
