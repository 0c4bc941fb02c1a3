//! `mirkit compile` in the place of the compiler.

use std::fs;
use std::process::Command;

use super::Sources;
use crate::support::{Run, isolate, llvm, mirkit, read};

const COUNTING: &str = "compile --at pre-emit-pass=count -- clang-22";
const MAIN: &str = "int lookup(int);\nint main(void) { return lookup(2); }\n";

#[test]
#[ignore = "needs LLVM 22"]
fn what_makes_no_machine_code_is_left_to_clang() {
    let sources = Sources::new();
    sources.write("start.s", "nop\n");
    sources.write("wrong.c", "int f(void) { return x; }\n");
    for flags in [
        "--version",
        "-dumpversion",
        "-print-file-name=libc.a",
        "-v",
        "-E sum.c",
        "-MM sum.c",
        "-fsyntax-only sum.c",
        "-c start.s",
        "-no-such-flag -c sum.c",
        "-c none.c",
        "-### -c sum.c",
        "-c wrong.c",
        "start.o -o none",
    ] {
        let own = llvm("clang", 22).args(flags.split(' ')).current_dir(&sources.0).run();
        let through = sources.mirkit(&format!("{COUNTING} {flags}"));
        assert_eq!(
            (through.code, through.stdout, through.stderr),
            (own.code, own.stdout, own.stderr),
            "{flags}"
        );
    }
    assert!(
        sources.mirkit(&format!("{COUNTING} -flto -c sum.c")).exits(2).stderr.contains("-flto")
    );
    assert!(sources.mirkit("compile -- g++ -c sum.c").exits(2).stderr.contains("not clang"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_command_that_compiles_and_links_has_its_passes_run_on_every_source() {
    let sources = Sources::new();
    let line = format!("{COUNTING} -O2 sum.c table.c -x c - -o program");
    let built = mirkit(line.split(' ')).current_dir(&sources.0).run_on(MAIN).exits(0);
    assert_eq!(built.stderr.matches("functions: ").count(), 3, "{built:?}");
    Command::new(sources.path("program")).run().exits(5);
    assert!(sources.mirkit(&format!("{COUNTING} sum.c")).exits(1).stderr.contains("undefined"));
}

#[test]
#[ignore = "needs LLVM 22 and Make"]
fn make_builds_the_same_files_with_it_as_cc() {
    let build = |compiler: &str| {
        let sources = Sources::new();
        sources.write("main.c", MAIN);
        sources.write("Makefile", "CFLAGS = -O2 -MD\nmain: main.o sum.o table.o\n");
        let mut make = Command::new("make");
        isolate(make.arg(format!("CC={compiler}")).current_dir(&sources.0));
        let said = make.run().exits(0).stderr;
        (said, fs::read(sources.path("main")).unwrap(), read(sources.path("sum.d")))
    };
    let (plain, through) =
        (build("clang-22"), build(&format!("{} {COUNTING}", env!("CARGO_BIN_EXE_mirkit"))));
    assert!(through.0.contains("functions: 2"), "{}", through.0);
    assert!(plain.1 == through.1 && plain.2 == through.2);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_that_lacks_the_named_functions_is_compiled_as_it_is() {
    let sources = Sources::new();
    sources.write("main.c", MAIN);
    let line = "compile --function main --function lookup --at pre-emit-pass=count -- clang-22";
    let built = sources.mirkit(&format!("{line} -O2 main.c sum.c table.c -o program")).exits(0);
    assert_eq!(built.stderr.matches("functions: 1").count(), 2, "{built:?}");
    assert!(built.stderr.contains("note: no pass runs on table.c"), "{built:?}");
    Command::new(sources.path("program")).run().exits(5);
}
