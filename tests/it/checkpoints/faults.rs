//! An llc that is missing, wrong, crashing, hanging or interrupted.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use super::edits::STORE_A;
use super::{CHECKPOINT, Desk, OBJECT, OUTPUT};
use crate::support::Run;

/// Keeps llc's assembler busy for days.
const ENDLESS: &str =
    r#"INLINEASM &".rept 99999\0A.rept 99999\0A.rept 99999\0A.endr\0A.endr\0A.endr", 1"#;

/// A checkpoint that llc never finishes, and a flag by which to know that llc.
fn endless(name: &str) -> (Desk, String) {
    let (desk, mark) =
        (Desk::with("program.ll"), format!("-trap-func={name}{}", std::process::id()));
    desk.stop("--after finalize-isel", &format!("{OBJECT} {mark}"));
    desk.edit(STORE_A, ENDLESS);
    (desk, mark)
}

/// Waits until a process that has loaded the bridge with `flag` is, or is not, running.
fn wait_until(flag: &str, running: bool) {
    let is_it = |line: Vec<u8>| {
        [flag, "-load"].iter().all(|it| String::from_utf8_lossy(&line).contains(it))
    };
    for _ in 0..2000 {
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        if processes.any(|entry| fs::read(entry.path().join("cmdline")).is_ok_and(is_it)) == running
        {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("llc is {}", if running { "not running" } else { "still running" });
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_missing_or_different_llc_is_named() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    let missing = desk.resume("--llc ./no-llc").exits(2).stderr;
    assert_eq!(missing, "error: cannot find llc: ./no-llc is not a program\n");
    let different = desk.resume("--llc llc-19").exits(2).stderr;
    assert!(
        different.contains("written by LLVM 22.") && different.contains("is version 19."),
        "{different}"
    );
    assert!(!desk.path(OUTPUT).exists());
}

#[test]
#[ignore = "needs LLVM 22"]
fn bad_ir_and_a_crash_get_one_message() {
    let desk = Desk::with("program.ll");
    let stop = format!("stop --after finalize-isel in.ll -o {CHECKPOINT}");
    desk.write("in.ll", "\ndefine void @f() {\n  rte void\n}\n");
    assert!(desk.mirkit(&stop).exits(1).stderr.contains("in.ll:3:3: error: expected instruction"));
    assert!(desk.mirkit("passes in.ll").exits(1).stderr.contains("in.ll:3:3: error"));
    desk.write(
        "in.ll",
        "define void @f() {\n  call void @llvm.amdgcn.s.barrier()\n  ret void\n}\n",
    );
    let message = desk.mirkit(&format!("{stop} -- -mtriple=x86_64")).exits(2).stderr;
    assert!(message.contains("crashed") && message.contains("Cannot select"), "{message}");
    assert!(message.lines().count() < 6 && !desk.path(CHECKPOINT).exists(), "{message}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_compile_that_fails_later_can_be_stopped_and_mended() {
    let desk = Desk::with("program.ll");
    desk.write(
        "in.ll",
        desk.text("in.ll").replace("entry:", "entry:\n  call void asm sideeffect \"npo\", \"\"()"),
    );
    assert!(desk.stop("--after finalize-isel", OBJECT).stderr.contains("does not get to its end"));
    desk.edit("&npo", "&nop");
    desk.resume("").exits(0);
    assert_eq!(desk.execute().stdout, "a=1111 b=2222 path=2 calls=0\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_hanging_llc_is_ended() {
    let (desk, mark) = endless("hang");
    assert!(desk.resume("--timeout 2").exits(2).stderr.contains("timed out after 2 s"));
    wait_until(&mark, false);
    assert!(!desk.path(OUTPUT).exists());
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_does_not_outlive_an_interrupted_or_killed_mirkit() {
    let (desk, mark) = endless("signal");
    fs::create_dir(desk.path("temporary")).unwrap();
    for signal in ["INT", "KILL"] {
        let mut resume = desk.command(&format!("resume {CHECKPOINT} -o {OUTPUT}"));
        let child =
            resume.env("TMPDIR", desk.path("temporary")).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(&mark, true);
        Command::new("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]).run().exits(0);
        let stderr = child.wait_with_output().unwrap().stderr;
        wait_until(&mark, false);
        assert!(!desk.path(OUTPUT).exists());
        if signal == "INT" {
            assert_eq!(
                String::from_utf8_lossy(&stderr),
                "error: interrupted; nothing was written\n"
            );
            assert_eq!(fs::read_dir(desk.path("temporary")).unwrap().count(), 0);
        }
    }
}
