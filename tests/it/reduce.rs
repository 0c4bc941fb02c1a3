//! `mirkit reduce`, with the real llc as the judge.

use crate::support::{Run, fixture, llvm, mirkit, read};

fn compiled(version: u8, flags: &[&str]) -> String {
    let program = fixture("authoring/program.ll");
    llvm("llc", version).args(flags).args(["-o", "-"]).arg(program).run().exits(0).stdout
}

/// Reduces for as long as llc's reprint has each pattern. Returns the result, and the share of
/// the candidates that llc refused.
fn reduce(version: u8, text: &str, patterns: &[&str]) -> (String, f64) {
    let folder = tempfile::tempdir().unwrap();
    let greps: String =
        patterns.iter().map(|it| format!(" && grep -q '{it}' \"$1.out\"")).collect();
    let test = format!(
        "llc-{version} -mtriple=x86_64 -run-pass=none \"$1\" -o \"$1.out\"; \
         status=$?; echo $status >>log; [ $status = 0 ]{greps}"
    );
    let mut command = mirkit(["reduce", "-", "--test", &test]);
    command.current_dir(&folder).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let result = command.run_on(text).exits(0).stdout;
    let log = read(folder.path().join("log"));
    (
        result,
        log.lines().filter(|status| *status != "0").count() as f64 / log.lines().count() as f64,
    )
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn leaves_one_instruction_and_wastes_few_runs() {
    for (version, flags, opcode, lines) in [
        (22, &["-stop-after=finalize-isel"][..], "MOV32rm", 6),
        (19, &["-stop-after=block-placement"], "CALL64pcrel32", 6),
        (22, &["-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"], "G_ICMP", 8),
    ] {
        let (result, refused) = reduce(version, &compiled(version, flags), &[opcode]);
        assert!(result.contains(opcode) && result.lines().count() <= lines, "{result}");
        assert!(refused < 0.15, "llc refused {refused} of the candidates for {opcode}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn keeps_the_blocks_and_the_ir_that_the_failure_needs() {
    let original = compiled(22, &["-stop-after=finalize-isel"]);
    let (result, _) = reduce(22, &original, &["PHI .*bb.*bb", "from %ir.field"]);
    assert!(result.contains("%field = getelementptr") && !result.contains("alloca"), "{result}");
    assert_eq!(result.matches("\n  bb.").count(), 3, "{result}");
}

const SMALL: &str = "# RUN: llc -mtriple=x86_64 %s\n# Other.\nname: f\nbody: |\n  bb.0:\n    \
    $eax = MOV32ri 1\n    $ecx = MOV32ri 2\n    $edx = MOV32ri 3\n    RET64\n";

#[test]
fn the_result_is_the_same_for_any_number_of_jobs() {
    for jobs in ["1", "5"] {
        let finished = mirkit(["reduce", "-", "-j", jobs, "--test", "grep ecx"]).run_on(SMALL);
        let expected =
            "# RUN: llc -mtriple=x86_64 %s\nname: f\nbody: |\n  bb.0:\n    $ecx = MOV32ri 2\n";
        assert_eq!(finished.exits(0).stdout, expected);
    }
}

#[test]
fn a_candidate_that_hangs_is_rejected() {
    let test = "grep -q ecx \"$1\" || sleep 60";
    let finished = mirkit(["reduce", "-", "--timeout", "0.5", "--test", test]).run_on(SMALL);
    assert!(finished.exits(0).stdout.ends_with("bb.0:\n    $ecx = MOV32ri 2\n"));
}

#[test]
fn refuses_a_dull_input_and_never_writes_over_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.mir"), SMALL).unwrap();
    let reduce = |test, output| {
        mirkit(["reduce", "in.mir", "--test", test, "-o", output]).current_dir(&folder).run()
    };
    let dull = reduce("echo no crash >&2; false", "out.mir").exits(1);
    assert!(dull.stderr.contains("must exit 0 for the input, but it failed: no crash"));
    assert!(!folder.path().join("out.mir").exists());
    reduce("true", "./in.mir").exits(2);
    reduce("rm", "out.mir").exits(0);
    assert_eq!(read(folder.path().join("in.mir")), SMALL);
}

#[test]
#[cfg(unix)]
fn an_interrupt_keeps_the_best_result_and_leaves_nothing_behind() {
    let (folder, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("in.mir"), SMALL).unwrap();
    // This interrupts mirkit on the first candidate that follows a success.
    let test = "[ -e shrunk ] && kill -INT $PPID && sleep 60; \
                grep -q ecx \"$1\" && { grep -q edx \"$1\" || touch shrunk; }";
    let mut command = mirkit(["reduce", "in.mir", "-j", "1", "--test", test]);
    let finished = command.current_dir(&folder).env("TMPDIR", scratch.path()).run().exits(2);
    assert!(finished.stderr.contains("interrupted; kept the best so far"), "{}", finished.stderr);
    assert!(finished.stdout.contains("ecx") && !finished.stdout.contains("edx"));
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn llc_in_the_test_is_the_one_that_a_run_line_would_get() {
    let reduce = |options: &[&str], variable: &str, release: u8| {
        let test = format!("not not llc --version | grep -q 'version {release}\\.' && grep -q ecx");
        mirkit(["reduce", "-", "--test", &test]).args(options).env("LLC", variable).run_on(SMALL)
    };
    reduce(&[], "llc-19", 19).exits(0);
    reduce(&[], "llc-19", 22).exits(1);
    reduce(&["--llc", "llc-22"], "llc-19", 22).exits(0);
    assert!(reduce(&[], "no-llc", 22).exits(2).stderr.contains("cannot find llc"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn shortens_the_mangled_names_that_the_failure_does_not_need() {
    let ir = "declare void @_ZN5space6neededEv()\ndeclare void @\"?other@@YAXXZ\"()\n\
        define void @_ZN5space5outerEv() {\n_ZN5space5innerEv.exit:\n  \
        call void @_ZN5space6neededEv()\n  call void @\"?other@@YAXXZ\"()\n  ret void\n}\n";
    let mut llc = llvm("llc", 22);
    let text =
        llc.args(["-mtriple=x86_64", "-stop-after=finalize-isel"]).run_on(ir).exits(0).stdout;
    let (result, _) = reduce(22, &text, &["CALL.*6needed", "CALL.* [@&][^_]"]);
    assert!(result.matches("sym").count() == 2, "{result}");
    assert!(!result.replace("_ZN5space6neededEv", "").contains("_ZN") && !result.contains('?'));
}
