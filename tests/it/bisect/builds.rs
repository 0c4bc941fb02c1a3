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
    let times = || sandbox.shell("stat -c '%n %y %a' *.o *.c").stdout;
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
    sandbox.bisect("./check && kill -KILL $PPID", "-p . --good-flags -O0").exits(-1);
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
