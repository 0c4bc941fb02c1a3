//! One command of clang or llc, and the kinds of fault and of test.

use super::{Sandbox, place};

/// The optimiser takes this overflow to be impossible.
fn overflowing(name: &str) -> String {
    format!("int {name}(int x) {{ return x + 1 > x; }}\n")
}

/// The program's `main` has that `body`, and may call `left` and `right`, which overflow.
fn with_overflows(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("left.c", &overflowing("left"));
    sandbox.write("right.c", &overflowing("right"));
    let head = "#define MAX __INT_MAX__\nint left(int), right(int);";
    sandbox.write("main.c", &format!("{head}\nint main(void) {{ {body} }}\n"));
    sandbox
}

const LINK: &str = "-- clang-22 -O1 left.c main.c right.c -o main";

#[test]
#[ignore = "needs LLVM 22"]
fn a_failure_that_needs_two_files_names_both_and_the_optimizer() {
    let found = with_overflows("return left(MAX) && right(MAX);").find("./main", LINK);
    let places = Vec::from_iter(found["culprits"].as_array().unwrap().iter().map(place));
    assert_eq!(places, [["left.c", "left", "early-cse"], ["right.c", "right", "early-cse"]]);
    assert_eq!(found["evidence"], "optimizer");
    assert_eq!(found["flaky"], false);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_second_fault_is_mentioned() {
    let found = with_overflows("return left(MAX) || right(MAX);").find("./main", LINK);
    assert_eq!(place(&found)[0], "left.c");
    assert_eq!(found["other_fault"], true);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fault_that_shows_in_some_runs_only_is_found() {
    let sandbox = with_overflows("return right(MAX);");
    let test = "echo >> runs; test $(($(wc -l < runs) % 3)) != 1 || ./main";
    let found = sandbox.find(test, LINK);
    assert_eq!(place(&found), ["right.c", "right", "early-cse"]);
    assert_eq!(found["flaky"], true);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_hang_that_no_back_end_mends_is_not_waited_out() {
    let sandbox = with_overflows("for (int i = 0; left(i) && i < 9; ++i) {} return right(MAX);");
    let test = "echo >> runs; test $(wc -l < runs) -gt 2 || sleep 60; ./main";
    let done = sandbox.bisect(test, &format!("--timeout 40 {LINK}")).exits(1);
    assert!(done.stderr.contains("back end at -O0: hangs (ended after 2 s)"), "{}", done.stderr);
    assert!(done.stdout.contains("pass:     early-cse"), "{}", done.stdout);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_slow_test_gets_more_time() {
    let sandbox = with_overflows("return right(MAX);");
    let test = "echo >> runs; test $(wc -l < runs) -gt 6 || sleep 1.2; ./main";
    let done = sandbox.bisect(test, &format!("--timeout 20 {LINK}")).exits(1);
    assert!(done.stderr.contains("may only be slow"), "{}", done.stderr);
    assert!(done.stdout.contains("pass:     early-cse"), "{}", done.stdout);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_that_ignores_the_program_accuses_nothing() {
    let sandbox = with_overflows("return 0;");
    let done = sandbox.bisect("echo it is broken; false", LINK).exits(3);
    assert!(done.stdout.contains("it is broken") && done.stdout.contains("-fsanitize"));
    for period in [2, 3] {
        let test = format!("echo >> runs; test $(($(wc -l < runs) % {period})) = 0");
        sandbox.bisect(&test, LINK).exits(3);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn functions_are_mixed_from_two_compilers_whatever_ties_them() {
    let sandbox = Sandbox::new();
    // A broken tie would make a good mix fail.
    let test = "clang-22 -no-pie ties.o -o ties && ./ties";
    let compile = "-- llc-22 -O2 -filetype=obj modules/ties.ll -o ties.o";
    let done = sandbox.bisect(test, &format!("--good-compiler llc-19 {compile}")).exits(1);
    let start = "file:     modules/ties.ll\nfunction: fade\npass:     x86-isel\n";
    assert!(done.stdout.starts_with(start), "{}", done.stdout);
    assert!(done.stdout.contains("the others with the back end of llc-19"), "{}", done.stdout);
    sandbox.shell(test).exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn skipping_passes_names_one_on_a_target_that_cannot_be_run_even_if_the_test_hangs() {
    let compile = "--test-timeout 1 modules/shared-memory.ll -- -O2 -mcpu=gfx900 -o out.s";
    let found = Sandbox::new().find("if grep -q ds_read2 out.s; then sleep 60; fi", compile);
    assert_eq!(place(&found)[1..], ["pair", "si-load-store-opt"]);
    assert_eq!(found["evidence"], "skipping");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fault_that_a_wrapper_adds_is_followed_to_its_place() {
    let sandbox = Sandbox::new();
    let functions = "int one(int x) { return x * 77; }\nint two(int x) { return x * 1234; }";
    sandbox.write("f.c", &format!("{functions}\nint three(int x) {{ return x * 99; }}\n"));
    let (mirkit, pass) = (env!("CARGO_BIN_EXE_mirkit"), "machine-cse=exec<sed s/1234/1235/>");
    let compile = format!("exec '{mirkit}' compile --at '{pass}' -- clang-22 \"$@\"");
    sandbox.write("cc", &format!("#!/bin/sh\n{compile}\n"));
    sandbox.shell("chmod +x cc").exits(0);
    let found = sandbox.find("llvm-objdump-22 -d f.o | grep 0x4d2", "-- ./cc -O2 -c f.c");
    assert_eq!(place(&found), ["f.c", "two", "machine-cse"]);
    assert_eq!(found["evidence"], "wrapper");
}
