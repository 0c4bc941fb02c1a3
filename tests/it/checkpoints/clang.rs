//! A clang command as a compile.

use std::fs;

use super::{CHECKPOINT, Desk, OUTPUT};
use crate::support::{Finished, fixture, read};

impl Desk {
    fn with_c() -> Self {
        let desk = Self::with("program.ll");
        desk.write("in.c", read(fixture("compile/program.c")));
        desk
    }

    fn stop_clang(&self, place: &str, flags: &str) -> Finished {
        self.mirkit(&format!("stop --after {place} -o {CHECKPOINT} -- clang-22 {flags} in.c"))
    }

    fn clangs_own(&self, flags: &str) -> Vec<u8> {
        self.run(&format!("clang-22 {flags} in.c -o own.o"));
        self.bytes("own.o")
    }
}

#[test]
#[ignore = "needs clang 22"]
fn a_checkpoint_resumes_to_clangs_own_bytes_without_the_source() {
    for (place, flags) in [
        ("pre-reg-alloc", "-O0 -g -c"),
        ("greedy", "-O2 -g -ffunction-sections -DUNUSED=1 -Wall -Werror -c"),
        ("late-as-possible", "-Os -fsanitize=undefined -mllvm -x86-asm-syntax=intel -S"),
        ("prologepilog", "-O2 --target=aarch64-linux-gnu -ffp-contract=fast -c"),
        ("finalize-isel", "-O2 --target=armv7a-none-eabi -ffast-math -mthread-model single -c"),
        ("pre-sched2", "-O2 --target=arm64-apple-macos -g -c"),
    ] {
        let desk = Desk::with_c();
        let own = desk.clangs_own(flags);
        desk.stop_clang(place, flags).exits(0);
        fs::remove_file(desk.path("in.c")).unwrap();
        desk.resume("").exits(0);
        assert!(desk.output() == own, "{flags}");
    }
}

#[test]
#[ignore = "needs clang 22"]
fn an_edit_lands_and_outlasts_a_second_stop() {
    let desk = Desk::with_c();
    desk.stop_clang("machine-scheduler", "-O2 -c").exits(0);
    desk.edit("$noreg, 1445", "$noreg, 1446");
    desk.mirkit(&format!("resume {CHECKPOINT} --after prologepilog -o {CHECKPOINT}")).exits(0);
    desk.resume("-- clang-22").exits(0);
    assert_eq!(desk.execute().stdout, "1446\n");
    desk.write("in.c", desk.text("in.c").replace("1445", "1446"));
    assert!(desk.output() == desk.clangs_own("-O2 -c"));
}

#[test]
#[ignore = "needs clang 22"]
fn a_checkpoint_of_format_2_resumes() {
    let desk = Desk::with_c();
    desk.write(CHECKPOINT, read(fixture("formats/checkpoint-2.mir")));
    desk.resume("").exits(0);
    assert_eq!(desk.execute().stdout, "1446\n");
}

#[test]
#[ignore = "needs clang 22"]
fn passes_trace_and_compile_follow_the_command() {
    let desk = Desk::with_c();
    desk.script("launcher", "exec \"$@\"");
    let command = "-- ./launcher clang-22 -O2 -MD -c in.c";
    assert!(desk.mirkit(&format!("passes {command}")).exits(0).stdout.contains("\ngreedy,1\n"));
    let trace = desk.mirkit(&format!("trace --format text --function answer {command}")).exits(0);
    assert!(trace.stdout.contains("1445") && !trace.stdout.contains("printf"), "{}", trace.stdout);
    assert!(!desk.path("in.o").exists() && !desk.path("in.d").exists());

    desk.script("raise", "sed 's/noreg, 1445/noreg, 1446/'");
    desk.mirkit(&format!("compile --at before:greedy,1=exec<./raise> {command} -o {OUTPUT}"))
        .exits(0);
    assert_eq!(desk.execute().stdout, "1446\n");
    assert_eq!(desk.text("out.d"), "out.o: in.c\n");
}

#[test]
#[ignore = "needs clang 22"]
fn a_command_that_is_not_one_compile_gets_advice() {
    let desk = Desk::with_c();
    desk.write("other.c", "int other;\n");
    for (flags, advice) in [
        ("-flto -c", "Leave the flag out"),
        ("-c other.c", "give it one source file"),
        ("-x hip -nogpulib -nogpuinc --offload-arch=gfx1100 -c", "--offload-device-only"),
        ("-save-temps -c", "leave it out"),
        ("-E", "makes no machine code"),
        ("", "give it -c"),
    ] {
        let message = desk.stop_clang("finalize-isel", flags).exits(2).stderr;
        assert!(message.contains(advice), "{flags}: {message}");
    }
    let message = desk.stop_clang("finalize-isel --no-bridge", "-c").exits(2).stderr;
    assert!(message.contains("`-S -emit-llvm`"), "{message}");
    let message = desk.stop_clang("finalize-isel", "--target=x86_64-windows-msvc -g -c").exits(1);
    assert!(message.stderr.contains("add -gno-codeview-command-line"));
    assert!(desk.mirkit("passes -- g++ -c in.c").exits(2).stderr.contains("g++ is not clang"));
    let message = desk.mirkit("stop --after finalize-isel in.c").exits(1).stderr;
    assert!(message.contains("`-- clang -O2 -c in.c`"), "{message}");
    assert!(!desk.path(CHECKPOINT).exists());
}

#[test]
#[ignore = "needs clang 22"]
fn a_recorded_flag_of_clang_that_uses_a_file_needs_consent() {
    let desk = Desk::with_c();
    let flags = "-O2 -g -gsplit-dwarf -c -o own.o";
    desk.stop_clang("finalize-isel", flags).exits(0);
    desk.refusal("", "consent by adding: -- -split-dwarf-output own.dwo\n");
    assert!(!desk.path("own.dwo").exists());
    desk.resume("-- -split-dwarf-output own.dwo").exits(0);
    let resumed = desk.bytes("own.dwo");
    assert!(desk.output() == desk.clangs_own(flags) && resumed == desk.bytes("own.dwo"));

    desk.stop_clang("finalize-isel", "-c").exits(0);
    let whole = desk.text(CHECKPOINT);
    for flag in ["-load x.so", "-fpass-plugin=x.so", "-mllvm -info-output-file=x", "-w other.c"] {
        desk.write(CHECKPOINT, whole.replace("flags: -triple", &format!("flags: {flag} -triple")));
        desk.refusal("", &format!("consent by adding: -- {flag}\n"));
    }
}

#[test]
#[ignore = "needs clang 22"]
fn a_flag_of_the_front_end_is_recorded_if_the_object_depends_on_it() {
    let desk = Desk::with_c();
    fs::create_dir(desk.path("parts")).unwrap();
    desk.write("parts/data.s", ".byte 7\n");
    desk.write("in.c", "__asm__(\".include \\\"data.s\\\"\");\nint f(void) { return 1; }\n");
    desk.stop_clang("finalize-isel", "-Iparts -c").exits(0);
    let message = desk.refusal("--allow-includes", "-I parts");
    let (_, consent) = message.split_once("consent by adding: ").unwrap();
    desk.resume(&format!("--allow-includes {consent}")).exits(0);
    assert!(desk.output() == desk.clangs_own("-Iparts -c"));
}
