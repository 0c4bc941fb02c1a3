//! One command of clang or llc, and the kinds of fault and of test.

use serde_json::Value;

use super::{Sandbox, place};

/// The program's `main` has that `body`, and may call `left` and `right`. They return 0, but 1 once
/// sroa has run, and have no undefined behaviour.
fn with_faults(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["left", "right"] {
        let function =
            format!("int {name}(void) {{ int y = 1; return __builtin_constant_p(y); }}\n");
        sandbox.write(&format!("{name}.c"), &function);
    }
    sandbox
        .write("main.c", &format!("int left(void), right(void);\nint main(void) {{ {body} }}\n"));
    sandbox
}

/// `main.c` has that `code`, behind the function `fade` that clang miscompiles.
fn beside_fade(code: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", &format!("#include \"gain.c\"\n{code}\n"));
    sandbox
}

/// A `main` to which the back end's level makes a difference.
const LOOPING: &str = "for (int i = 0; left() && i < 9; ++i) {} return right();";
const ONE_FILE: &str = "-- clang-22 -O2 main.c -o main";
const LINK: &str = "-- clang-22 -O1 left.c main.c right.c -o main";

#[test]
#[ignore = "needs LLVM 22"]
fn a_failure_that_needs_two_files_names_both_and_the_optimizer() {
    let found = with_faults("return left() && right();").find("./main", LINK);
    let places = Vec::from_iter(found["culprits"].as_array().unwrap().iter().map(place));
    assert_eq!(places, [["left.c", "left", "sroa"], ["right.c", "right", "sroa"]]);
    assert_eq!(found["evidence"], "optimizer");
    assert_eq!(found["flaky"], false);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_second_fault_is_mentioned() {
    let found = with_faults("return left() || right();").find("./main", LINK);
    assert_eq!(place(&found)[0], "left.c");
    assert_eq!(found["other_fault"], true);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fault_that_shows_in_some_runs_only_is_found() {
    let sandbox = with_faults("return right();");
    let test = "echo >> runs; test $(($(wc -l < runs) % 3)) != 1 || ./main";
    let found = sandbox.find(test, LINK);
    assert_eq!(place(&found), ["right.c", "right", "sroa"]);
    assert_eq!(found["flaky"], true);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_hang_that_no_back_end_mends_is_not_waited_out() {
    let sandbox = with_faults(LOOPING);
    let test = "echo >> runs; test $(wc -l < runs) -gt 2 || sleep 60; ./main";
    let done = sandbox.bisect(test, &format!("--timeout 40 {LINK}")).exits(1);
    assert!(done.stderr.contains("back end at -O0: hangs (ended after 2 s)"), "{}", done.stderr);
    assert!(done.stdout.contains("pass:     sroa"), "{}", done.stdout);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_slow_test_gets_more_time() {
    let sandbox = with_faults("return right();");
    let test = "echo >> runs; test $(wc -l < runs) -gt 6 || sleep 1.2; ./main";
    let done = sandbox.bisect(test, &format!("--timeout 20 {LINK}")).exits(1);
    assert!(done.stderr.contains("may only be slow"), "{}", done.stderr);
    assert!(done.stdout.contains("pass:     sroa"), "{}", done.stdout);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_that_ignores_the_program_accuses_nothing() {
    let sandbox = with_faults("return 0;");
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

/// The JSON of a search that cannot tell.
fn untold(sandbox: &Sandbox, test: &str, arguments: &str) -> Value {
    let done = sandbox.bisect(test, &format!("--format json {arguments}")).exits(3);
    serde_json::from_str(&done.stdout).unwrap()
}

#[test]
#[ignore = "needs LLVM 22"]
fn undefined_behavior_accuses_no_pass() {
    let sandbox = beside_fade(
        "static int grows(int x) { return x + 1 > x; }\n\
         int main(void) { volatile int x = __INT_MAX__; return grows(x); }",
    );
    let report = untold(&sandbox, "./main", ONE_FILE);
    assert_eq!(place(&report), ["main.c", "grows", "null"]);
    assert_eq!(report["verdict"], "undefined-behavior");
    assert_eq!(report["culprits"][0]["exposed_by"], "early-cse");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_plain_bug_is_not_laid_on_a_miscompile_that_is_never_run() {
    let sandbox = beside_fade("int main(void) { return 1; }");
    let report = untold(&sandbox, "./main", ONE_FILE);
    assert_eq!([&report["verdict"], &report["pass"]], [&"no-good-build".into(), &Value::Null]);
    assert_eq!(report["unconfirmed"]["name"], "fade", "{report:#}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_miscompile_of_an_inlined_function_is_found() {
    let sandbox = Sandbox::new();
    let head =
        "typedef short Lanes __attribute__((vector_size(16)));\nstatic Lanes fade(Lanes, Lanes);";
    let sources = ["gain.c", "check.c"].map(|it| String::from_utf8(sandbox.bytes(it)).unwrap());
    sandbox.write("main.c", &format!("{head}\n{}{}", sources[0], sources[1]));
    let found = sandbox.find("./main", &format!("{ONE_FILE} clip.c meter.c"));
    assert_eq!(place(&found), ["main.c", "fade", "x86-isel"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_coin_toss_that_first_looks_like_a_fault_accuses_nothing() {
    let sandbox = with_faults("return 0;");
    // The first tosses follow the build, and the others do not.
    let test = "echo >> runs; n=$(wc -l < runs); if test $n -le 14; then ./real; \
                else test $(($(echo $n | cksum | cut -d' ' -f1) / 8 % 2)) = 0; fi";
    let report = untold(&sandbox, test, "-- clang-22 -O2 check.c clip.c gain.c meter.c -o real");
    assert_eq!(place(&report), ["null"; 3]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_bad_build_that_passes_by_luck_is_not_taken_for_good() {
    // The second run is that with the back end at -O0.
    let test = "echo >> runs; test $(($(wc -l < runs) % 2)) = 0 || ./main";
    let found = with_faults(LOOPING).find(test, LINK);
    assert_eq!(place(&found), ["right.c", "right", "sroa"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_that_fails_only_at_first_is_soon_given_up() {
    for failures in ["1", "1|3"] {
        let test = format!("echo >> runs; case $(wc -l < runs) in {failures}) false;; esac");
        let report = untold(&with_faults(LOOPING), &test, LINK);
        assert_eq!(report["verdict"], "too-flaky");
        assert!(report["trials"].as_u64().unwrap() <= 30, "{report}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn limits_at_which_the_compiler_fails_are_skipped() {
    let sandbox = Sandbox::new();
    // From sroa until `zero` is inlined, code generation fails. The fault comes with a later inlining.
    let code = "__attribute__((error(\"too early\"))) void never(void);
        static int c(int x) { return x; }
        static int b(int x) { return c(x) + c(0); }
        static int a(int x) { return b(x) + b(1) - 1; }
        static int zero(int x) { return a(x) + a(0); }
        int guard(void) { int y = 1; if (__builtin_constant_p(y) && zero(0)) never(); return zero(1); }
        int main(int count, char **words) { int y = guard(); return __builtin_constant_p(y); }";
    sandbox.write("main.c", code);
    let done = sandbox.bisect("./main", ONE_FILE).exits(1);
    assert!(done.stderr.contains("the compiler fails, so that is skipped"), "{done:?}");
    assert!(done.stdout.contains("function: main\npass:     inline"), "{done:?}");
    assert!(!done.stderr.contains("BISECT"), "{done:?}");
}
