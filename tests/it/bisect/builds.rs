//! Projects of CMake and of Make, and what a search leaves of them.

use serde_json::{Value, json};

use super::{Sandbox, place};
use crate::support::{fixture, has_fields_of, read};

const FADE: [&str; 3] = ["gain.c", "fade", "x86-isel"];

fn with_ninja() -> Sandbox {
    let sandbox = Sandbox::new();
    let configure = "CC=clang-22 cmake -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache";
    sandbox.shell(&format!("{configure}; ninja -C build")).exits(0);
    sandbox
}

fn with_make() -> Sandbox {
    with_make_and("-O2 -g", "")
}

fn with_make_and(flags: &str, variables: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let entries = ["check", "clip", "gain", "meter"].map(|name| {
        let command = format!("clang-22 {flags} -c -o {name}.o {name}.c");
        json!({ "directory": sandbox.path(""), "file": format!("{name}.c"), "command": command })
    });
    sandbox.write("compile_commands.json", &json!(entries).to_string());
    sandbox.shell(&format!("make CFLAGS='{flags}' {variables}")).exits(0);
    sandbox
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_cmake_project_gives_up_its_file_function_and_pass() {
    let sandbox = with_ninja();
    let program = sandbox.bytes("build/check");
    let found = sandbox.find("ninja -C build && ctest --test-dir build", "-p build");
    assert_eq!(place(&found), FADE);
    assert_eq!([&found["evidence"], &found["culprits"][0]["exposed_by"]], ["validate", "sroa"]);
    assert_eq!(found["culprits"][0]["finding"]["source"]["line"], 9);
    assert_eq!(found["other_fault"], false);

    let sample: Value = serde_json::from_str(&read(fixture("formats/bisect-1.json"))).unwrap();
    assert!(has_fields_of(&found, &sample), "{found:#}");
    assert_eq!(found["version"], sample["version"]);

    assert!(sandbox.bytes("build/check") == program);
    assert!(sandbox.shell("ninja -C build").stdout.contains("no work to do"));
    assert!(!sandbox.path("build/.mirkit-bisect").exists());
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_make_project_does_too_under_a_test_that_builds_nothing() {
    let sandbox = with_make_and("-O2", "");
    sandbox.shell("chmod 440 gain.o").exits(0);
    let times = || sandbox.shell("stat -c '%n %a' *.o; stat -c '%n %y' *.c").stdout;
    let (program, before) = (sandbox.bytes("check"), times());
    let found = sandbox.find("./check", "-p . --good-compiler gcc");
    assert_eq!(place(&found), FADE);
    // This build has no `-g`.
    assert_eq!(found["culprits"][0]["finding"]["source"]["line"], 9);
    assert!(sandbox.bytes("check") == program);
    assert_eq!(times(), before);
    sandbox.shell("make --question").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_next_build_is_as_before_after_an_interrupt_or_a_kill() {
    let builds = [(with_ninja(), "ninja -C build", "build"), (with_make(), "make -s", ".")];
    for (sandbox, build, folder) in builds {
        let name = format!("{folder}/check");
        let program = sandbox.bytes(&name);
        for (signal, status) in [("INT", 2), ("KILL", -1)] {
            // The signal comes while the good program is in place.
            let test = format!("{build} && {name} && kill -{signal} $PPID && sleep 60");
            sandbox.bisect(&test, &format!("-p {folder} --good-flags -O0")).exits(status);
            assert!(sandbox.bytes(&name) != program);
            sandbox.shell(build).exits(0);
            assert!(sandbox.bytes(&name) == program, "{build} after {signal}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_next_search_puts_back_what_a_killed_one_has_replaced() {
    let sandbox = with_make();
    let object = sandbox.bytes("gain.o");
    // The watchdog dies too, as in a power cut.
    let others = "for it in $(cat /proc/$PPID/task/$PPID/children); do \
                  if grep -q recover /proc/$it/cmdline && test $it != $$; then kill -KILL $it; fi; done";
    let test = format!("./check && {{ {others}; kill -KILL $PPID; }}");
    sandbox.bisect(&test, "-p . --good-flags -O0").exits(-1);
    assert!(!sandbox.path("gain.o").exists());
    let done = sandbox.bisect("true", "-p . --build true").exits(2);
    assert!(done.stdout.starts_with("nothing to find"), "{}", done.stdout);
    assert!(sandbox.bytes("gain.o") == object);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_that_compiles_everything_again_is_refused() {
    let sandbox = with_make();
    let done = sandbox.bisect("make clean && make && ./check", "-p .").exits(2);
    assert!(done.stderr.contains("leave out any `clean`"), "{}", done.stderr);
    sandbox.shell("make; ! ./check").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_that_every_build_compiles_is_left_out() {
    let sandbox = with_make();
    sandbox.shell("printf 'meter.o: FORCE\\nFORCE:\\n' >> Makefile").exits(0);
    let done = sandbox.bisect("./check", "-p . --good-flags -O0").exits(1);
    assert!(done.stderr.contains("meter.o, so a fault there cannot be found"), "{}", done.stderr);
    assert!(done.stdout.starts_with("file:     gain.c\nfunction: fade"), "{}", done.stdout);
    sandbox.shell("test ! -L meter.o; make; ! ./check").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_build_with_lto_gives_up_its_file_and_is_told_what_to_do() {
    let variables = "CC='clang-22 -fuse-ld=lld' AR=llvm-ar-22";
    let sandbox = with_make_and("-O2 -flto=thin", variables);
    let done = sandbox.bisect(&format!("make {variables} && ./check"), "-p .").exits(1);
    assert!(done.stdout.contains("file:     gain.c\nfunction: not found"), "{}", done.stdout);
    assert!(done.stdout.contains("passes at -O0"), "{}", done.stdout);
    assert!(done.stdout.contains("*.precodegen.bc"), "{}", done.stdout);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_program_is_not_taken_for_an_object() {
    let sandbox = Sandbox::new();
    let command = "clang-22 -c -O2 -o check gain.c";
    let entry = json!({ "directory": sandbox.path(""), "file": "gain.c", "command": command });
    sandbox.write("compile_commands.json", &json!([entry]).to_string());
    sandbox.shell("clang-22 -O2 *.c -o check").exits(0);
    let done = sandbox.bisect("./check", "-p . --build true").exits(2);
    assert!(done.stderr.contains("Give that command after `--`"), "{}", done.stderr);
    sandbox.shell("./check").exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn make_links_again_a_program_that_only_passing_trials_have_linked() {
    let sandbox = with_make();
    sandbox
        .shell("printf 'other: check.o clip.o gain.o meter.o\\n\\t$(CC) -o $@ $^\\n' >> Makefile; make other")
        .exits(0);
    let program = sandbox.bytes("other");
    sandbox.find("make && ./check && make other", "-p .");
    let built = sandbox.shell("make check other").exits(0).stdout;
    assert!(sandbox.bytes("other") == program && !built.contains(" -c "), "{built}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edit_that_the_build_has_not_seen_is_not_hidden() {
    let sandbox = with_make();
    sandbox.shell("touch mixer.h").exits(0);
    sandbox.find("./check", "-p . --build=clang-22\t*.o\t-o\tcheck");
    assert_eq!(sandbox.shell("make").exits(0).stdout.matches(" -c ").count(), 4);
}

#[test]
#[ignore = "needs LLVM 22"]
fn ninja_keeps_the_programs_that_the_test_does_not_always_build() {
    let sandbox = with_ninja();
    let more = "foreach(it never sometimes)\nadd_executable(${it} check.c $<TARGET_OBJECTS:mixer>)\nendforeach()";
    sandbox.shell(&format!("echo '{more}' >> CMakeLists.txt; ninja -C build")).exits(0);
    let programs = || ["build/never", "build/sometimes"].map(|it| sandbox.bytes(it));
    let before = programs();
    sandbox.find("ninja -C build check && build/check && ninja -C build sometimes", "-p build");
    assert!(programs() == before);
    sandbox.shell("ninja -C build").exits(0);
    assert!(programs() == before);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_kill_is_put_right_where_a_missing_object_would_not_be() {
    for (flags, rule) in [("-O2", ".SECONDARY:"), ("-O2 -fno-integrated-as", "")] {
        let (sandbox, make) = (with_make_and(flags, ""), format!("make CFLAGS='{flags}'"));
        sandbox.shell(&format!("echo {rule} >> Makefile")).exits(0);
        let program = sandbox.bytes("check");
        let test = format!("{make} && ./check && kill -KILL $PPID");
        sandbox.bisect(&test, "-p . --good-flags -O0").exits(-1);
        sandbox.shell(&make).exits(0);
        assert!(sandbox.bytes("check") == program, "{flags}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_source_that_the_build_generates_is_searched() {
    let sandbox = with_make();
    sandbox
        .shell(
            "make clean; mv gain.c gain.in; printf 'gain.c: gain.in\\n\\tcp $< $@\\n' >> Makefile",
        )
        .exits(0);
    let done = sandbox.bisect("make && ./check", "-p .").exits(1);
    assert!(done.stdout.starts_with("file:     gain.c\nfunction: fade"), "{}", done.stdout);
    assert!(!done.stderr.contains("warning"), "{}", done.stderr);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_build_that_does_not_link_is_no_failure_of_the_test() {
    let sandbox = with_make();
    // Nothing defines this function unless it is inlined.
    let more = "inline int one(void) { return 1; } int two(void) { return 2 * one(); }";
    sandbox.shell(&format!("echo '{more}' >> meter.c; make")).exits(0);
    for test in ["make && ./check", "./check"] {
        let done = sandbox.bisect(test, "-p .");
        assert!(done.stderr.contains("without the IR optimiser: cannot be built"), "{done:?}");
        assert!(!done.stdout.contains("- without the IR optimiser"), "{done:?}");
    }
}
