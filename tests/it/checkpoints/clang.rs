//! A clang command as a compile.

use std::fs;

use super::{CHECKPOINT, Desk, OUTPUT};
use crate::support::{Finished, Run, fixture, read};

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

#[test]
#[ignore = "needs clang 22"]
fn a_recorded_command_line_and_a_database_entry_are_clangs_own() {
    for entry in ["", "-MJ in.json --serialize-diagnostics in.dia"] {
        let desk = Desk::with_c();
        let command = format!(
            "clang-22 -g -frecord-command-line -grecord-command-line {entry} -c in.c -o {OUTPUT}"
        );
        let take = |name| fs::read(desk.path(name)).inspect(|_| desk.write(name, "old")).ok();
        desk.run(&command);
        let own = [OUTPUT, "in.json"].map(take);
        desk.mirkit(&format!("compile -- {command}")).exits(0);
        assert!([OUTPUT, "in.json"].map(take) == own, "{command}");
        desk.mirkit(&format!("stop --after prologepilog -o {CHECKPOINT} -- {command}")).exits(0);
        desk.resume("").exits(0);
        assert!(take(OUTPUT) == own[0], "{command}");
    }
}

#[test]
#[ignore = "needs clang 22"]
fn looking_at_a_compile_leaves_the_builds_files_alone() {
    let desk = Desk::with_c();
    let command = "clang-22 -O1 -g -gsplit-dwarf -MD -MJ in.json --coverage -fstack-usage -ftime-trace=time.json \
        -fsave-optimization-record=bitstream --serialize-diagnostics in.dia -c in.c";
    desk.run(command);
    let names = || {
        fs::read_dir(&desk.folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap())
    };
    let built: Vec<_> = names().filter(|name| name != "in.c").collect();
    built.iter().for_each(|name| desk.write(name, "the build's"));
    for look in [
        "passes",
        "validate",
        "trace --format text",
        "trace --format text --no-bridge --function main",
    ] {
        let done = desk.mirkit(&format!("{look} -- {command}"));
        assert!([0, 3].contains(&done.code), "{done:?}");
        assert_eq!(names().count(), built.len() + 1);
        built.iter().for_each(|name| assert!(desk.bytes(name) == b"the build's", "{look}: {name}"));
    }
}

#[test]
#[ignore = "needs clang 22"]
fn an_output_named_for_assembly_gets_assembly() {
    let desk = Desk::with_c();
    desk.stop_clang("greedy", "-O2 -g -c").exits(0);
    desk.mirkit(&format!("resume {CHECKPOINT} -o out.s")).exits(0);
    assert!(desk.bytes("out.s") == desk.clangs_own("-O2 -g -S"));

    // Its labels have names only in assembly.
    let desk = Desk::with("exceptions.ll");
    desk.stop("--after finalize-isel", "-O2 -filetype=obj");
    desk.mirkit(&format!("resume {CHECKPOINT} -o out.s")).exits(0);
    assert!(desk.bytes("out.s") == desk.uninterrupted("-O2"));
    desk.edit("    EH_LABEL", "    INT3\n    EH_LABEL");
    desk.mirkit(&format!("resume {CHECKPOINT} -o out.s")).exits(0);
    assert!(desk.text("out.s").contains("\tint3\n"));
    desk.mirkit(&format!("resume {CHECKPOINT} -o out.s -- -filetype=obj")).exits(0);
    assert!(desk.bytes("out.s").starts_with(b"\x7fELF"));
}

#[test]
#[ignore = "needs clang 22"]
fn clang_is_found_under_its_number() {
    let desk = Desk::with_c();
    let real = desk.run("which clang-22");
    std::os::unix::fs::symlink(real.trim(), desk.path("clang-22")).unwrap();
    let done = desk.command("passes -- clang -O2 -c in.c").env("PATH", desk.folder.path()).run();
    assert!(done.exits(0).stdout.contains("\ngreedy,0\n"));
}

#[test]
#[ignore = "needs clang 22"]
fn apples_version_is_not_taken_for_llvms() {
    let desk = Desk::with_c();
    for (apple, llvm) in [("14.0.3", 15), ("15.0.0", 16), ("17.0.0", 19)] {
        let banner = format!("Apple clang version {apple} (clang-1.2.3)");
        desk.script(
            "clang",
            &format!("[ \"$1\" = --version ] && exec echo '{banner}'\nexec clang-22 \"$@\""),
        );
        let done = desk.mirkit("trace --format text -- ./clang -cc1 -S -x c in.c");
        assert!(done.stderr.contains(&format!("clang is {llvm}.x (Apple's {apple})")), "{done:?}");
    }
}
