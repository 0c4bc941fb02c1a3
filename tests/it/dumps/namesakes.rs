//! Logs in which two compiles have a function of one name.

use crate::support::{Run, llvm, mirkit};

/// Each dump of a compile of `f`, with its banner.
fn dumps(operation: &str, flags: &str) -> Vec<String> {
    let ir = format!(
        "define i32 @f(i32 %a, i32 %b) {{\n  %c = {operation} i32 %a, %b\n  ret i32 %c\n}}\n"
    );
    let mut llc = llvm("llc", 22);
    llc.args(["-mtriple=x86_64", "-o", "/dev/null"]).args(flags.split(' '));
    let log = llc.run_on(ir).exits(0).stderr;
    log.split("# *** IR Dump").skip(1).map(|dump| format!("# *** IR Dump{dump}")).collect()
}

const ALL: &str = "-print-after-all";

#[test]
#[ignore = "needs LLVM 22"]
fn interleaved_compiles_are_refused_and_no_pass_is_blamed() {
    let (first, second) = (dumps("mul", ALL), dumps("sub", ALL));
    for head_start in [0, 1, 7, 20, 35, 50] {
        let (early, late) = first.split_at(head_start);
        let turns = late.iter().zip(&second).flat_map(|(a, b)| [a.as_str(), b]);
        let log = early.concat() + &String::from_iter(turns);
        for command in ["validate", "diff", "trace --format=text"] {
            let refusal = mirkit(command.split(' ')).arg("-").run_on(&log);
            assert_ne!(refusal.code, 0);
            assert!(
                refusal.stderr.contains("mixes the dumps of two compiles of `f`"),
                "{head_start}: {refusal:?}"
            );
            assert!(
                command != "validate" || refusal.stdout.is_empty(),
                "{head_start}: {refusal:?}"
            );
        }
        mirkit(["check", "-"]).run_on(&log).exits(0);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn one_compile_after_another_is_two_functions() {
    let some = "-print-after=greedy,virtregrewriter";
    for (flags, operation, later_flags) in [
        (ALL, "sub", ALL),
        (ALL, "mul", ALL),
        (ALL, "mul", "-O0 -print-after-all"),
        (some, "udiv", some),
    ] {
        let log = dumps("mul", flags).concat() + &dumps(operation, later_flags).concat();
        let judged = mirkit(["validate", "-"]).run_on(&log);
        assert!(matches!(judged.code, 0 | 3), "{operation} {later_flags}: {judged:?}");
    }
}
