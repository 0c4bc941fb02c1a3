//! `mirkit trace`, against the real llc and a real browser.

mod browser;
mod saved;
mod source;
mod stages;

use std::process::Command;

use crate::support::{Finished, Run, fixture, llvm, mirkit};

const ODD_NAME: &str = "</script><!--<b>é  &amp;{{script}}";

fn trace(options: &[&str], flags: &str) -> Finished {
    let mut command = mirkit(["trace", "--llc", "llc-22", "fixtures/compile/traced.ll"]);
    command.args(options).arg("--").args(flags.split(' ')).run()
}

/// The trace of clang's compile of a fixture.
fn trace_clang(format: &str, source: &str, flags: &str) -> String {
    let mut command = mirkit(["trace", "--format", format, "--", "clang-22", "-c"]);
    command.arg(format!("fixtures/compile/{source}")).args(flags.split(' ')).run().exits(0).stdout
}

const GPU: &str = "--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2";

/// The waves that LLVM itself gives for the kernel of waves.cl.
fn llc_occupancy() -> String {
    let mut clang = llvm("clang", 22);
    clang.arg(fixture("compile/waves.cl")).args(GPU.split(' ')).args(["-S", "-o", "-"]);
    let assembly = clang.run().exits(0).stdout;
    assembly.lines().find_map(|it| it.strip_prefix("; Occupancy: ")).unwrap().to_owned()
}

/// More values than x86 has registers.
const CROWD: usize = 24;

/// A function that holds that many at once.
fn crowded() -> String {
    let loads = (0..CROWD).map(|n| format!("  %v{n} = load volatile i64, ptr %p\n"));
    let stores = (0..CROWD).map(|n| format!("  store volatile i64 %v{n}, ptr %p\n"));
    let body: String = loads.chain(stores).collect();
    format!("define void @_ZN5crowd7jugglerEPl(ptr %p) nounwind {{\n{body}  ret void\n}}\n")
}

/// llc's log, as if from machine-cp on a multiplication read a register that nothing writes.
fn broken_log() -> String {
    let mut llc = llvm("llc", 22);
    llc.arg(fixture("compile/traced.ll")).args(["-O2", "-print-after-all", "-o", "-"]);
    let log = llc
        .args(["-filter-print-funcs=checksum", "-print-regmask-num-regs=-1"])
        .run()
        .exits(0)
        .stderr;
    let (good, bad) = log.split_at(log.find("(machine-cp)").unwrap());
    let spoil = |line: &str| match (line.split_once("IMUL32rri "), line.split_once(", 131")) {
        (Some((start, _)), Some((_, end))) => format!("{start}IMUL32rri $r11d, 131{end}"),
        _ => line.to_owned(),
    };
    good.to_owned() + &bad.split_inclusive('\n').map(spoil).collect::<String>()
}

/// The heading and the diff of each step.
fn steps(text: &str) -> Vec<(&str, &str)> {
    text.split_terminator("\n\n").map(|step| step.split_once('\n').unwrap()).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn text_has_only_the_passes_that_changed_the_function() {
    let text = trace(&["--format", "text", "--function", "checksum"], "-O2").exits(0).stdout;
    let steps = steps(&text);
    assert!(steps.iter().all(|(heading, _)| heading.starts_with("# checksum after ")));
    assert!(steps.iter().all(|(_, diff)| diff.contains("\n+") || diff.contains("\n-")));
    let step = |pass| steps.iter().find(|(heading, _)| heading.contains(&format!(" {pass},")));
    assert!(step("patchable-function").is_none());

    // The counts are those of llc's own text on either side of the pass.
    let [before, after] = ["before", "after"].map(|side| {
        let mut llc = llvm("llc", 22);
        llc.arg(fixture("compile/traced.ll")).arg(format!("-stop-{side}=phi-node-elimination"));
        let module = ::mirkit::parse(llc.args(["-O2", "-o", "-"]).run().exits(0).stdout).module;
        module.function("checksum").unwrap().instructions().count()
    });
    let (heading, diff) = step("phi-node-elimination").unwrap();
    assert!(heading.ends_with(&format!(": {before} -> {after} instructions")), "{heading}");
    assert_eq!(diff.lines().filter(|it| it.starts_with('-') && it.contains(" = PHI ")).count(), 4);
}

#[test]
#[ignore = "needs LLVM 22"]
fn other_targets_and_selectors_are_traced() {
    for (flags, pass) in [
        ("-O0 -mtriple=aarch64 -global-isel", "instruction-select"),
        ("-O2 -mtriple=riscv64 -filetype=obj", "prologepilog"),
    ] {
        let text = trace(&["--format", "text"], flags).exits(0).stdout;
        for name in ["checksum", ODD_NAME] {
            assert!(text.contains(&format!("# {name} after {pass},0: ")), "{flags}:\n{text}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn functions_without_a_name_are_kept_apart() {
    let module = "define void @0() {\n ret void\n}\ndefine void @1() {\n unreachable\n}\n";
    let mut command = mirkit(["trace", "--llc", "llc-22", "--format", "text", "-"]);
    let text = command.args(["--", "-mtriple=x86_64"]).run_on(module).exits(0).stdout;
    assert!(text.contains("# (unnamed 1) after x86-isel,0: 0 -> 1 "), "{text}");
    assert!(text.contains("# (unnamed 2) after x86-isel,0: 0 -> 0 "), "{text}");
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_failed_trace_says_why_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let output = page.to_str().unwrap();
    let misspelt = trace(&["--function", "cheksum", "-o", output], "-O0").exits(1);
    assert!(misspelt.stderr.contains("did you mean `checksum`?"), "{misspelt:?}");

    for (llc, module, code, words) in [
        ("llc-22", "define nonsense", 1, "<stdin>:1:"),
        ("llc-22", "declare void @f()", 1, "defines no function"),
        ("llc-19", "", 1, "defines no function"),
    ] {
        let failure = mirkit(["trace", "--llc", llc, "-", "-o", output]).run_on(module).exits(code);
        assert!(failure.stderr.contains(words), "{failure:?}");
    }
    let mut failing = mirkit(["trace", "--llc", "llc-22", "-o", output]);
    failing.arg(fixture("compile/fallback.ll")).args(["--", "-O0", "-global-isel-abort=1"]);
    let failure = failing.args(["-mtriple=aarch64", "-global-isel"]).run();
    assert!(failure.code != 0 && failure.stderr.contains("the last change was to `odd`, at "));
    assert!(!page.exists());
}

#[test]
fn a_bad_output_is_refused_before_the_compile() {
    for (output, words) in
        [("nowhere/page.html", "there is no folder nowhere"), ("src", "is a folder")]
    {
        let refused = mirkit(["trace", "--llc", "no-llc", "no.ll", "-o", output]).run().exits(2);
        assert!(refused.stderr.contains(words), "{refused:?}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn text_counts_spills_and_copies_as_llc_shows_them() {
    let run = |mut command: Command, words: &[&str]| {
        command.args(words).run_on(crowded()).exits(0).stdout
    };
    let text = run(
        mirkit(["trace", "--llc", "llc-22"]),
        &["--format", "text", "-", "--", "-mtriple=x86_64"],
    );
    let counts = |pass| {
        let step = steps(&text).into_iter().find(|(heading, _)| heading.contains(pass));
        step.unwrap().1.lines().next().unwrap()
    };
    let assembly = run(llvm("llc", 22), &["-mtriple=x86_64"]);
    let [spills, reloads] = ["Spill", "Reload"].map(|word| assembly.matches(word).count());
    let expected = format!(", spills 0 -> {spills}, reloads 0 -> {reloads}, ");
    assert!(spills > 0 && counts(" greedy,1").contains(&expected), "{text}");

    // The pointer and all of the values are live at once.
    let selected = run(llvm("llc", 22), &["-mtriple=x86_64", "-stop-after=x86-isel"]);
    let copies = selected.matches(" COPY ").count();
    let expected = format!("; GR16 pressure {}, spills 0, reloads 0, copies {copies}", CROWD + 1);
    assert_eq!(counts(" x86-isel,0"), expected);
}

#[test]
#[ignore = "needs LLVM 22"]
fn text_blames_the_pass_that_broke_the_code() {
    let text = mirkit(["trace", "--format", "text", "--validate", "--llvm", "22", "-"])
        .run_on(broken_log())
        .exits(0)
        .stdout;
    let blamed: Vec<_> = steps(&text).into_iter().filter(|it| it.1.contains("\n! ")).collect();
    let [(heading, details)] = blamed[..] else { panic!("{text}") };
    assert!(details.contains("\n! verifier: ") && details.contains("\n! validate: different: "));
    assert!(heading.starts_with("# checksum after machine-cp,0: "), "{heading}");
    assert!(
        details.contains("spills unknown") && details.contains("IMUL32rri $r11d, 131"),
        "{details}"
    );
}

/// The headings of the steps that `--validate` finds different, and of those that it cannot tell.
fn verdicts(log: String) -> [Vec<String>; 2] {
    let mut command = mirkit(["trace", "--format", "text", "--validate", "--llvm", "22", "-"]);
    let text = command.run_on(log).exits(0).stdout;
    ["\n! validate: ", "\n? validate: "].map(|mark| {
        let marked = steps(&text).into_iter().filter(|(_, details)| details.contains(mark));
        marked.map(|(heading, _)| heading.split(": ").next().unwrap().to_owned()).collect()
    })
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_allocation_is_validated_as_a_whole() {
    let mut llc = llvm("llc", 22);
    let log = llc.args(["-mtriple=x86_64", "-print-after-all"]).run_on(crowded()).exits(0).stderr;
    assert_eq!(verdicts(log.clone()), [[""; 0]; 2]);

    // From the allocator on, the first spill goes to the slot of the second.
    let wrong = log.replace("MOV64mr %stack.0,", "MOV64mr %stack.1,");
    let [different, _] = verdicts(wrong.replace("into %stack.0)", "into %stack.1)"));
    assert_eq!(different, ["# crowd::juggler(long*) after virtregrewriter,0"]);
}

/// A log lacks the IR, which may rule the input out.
#[test]
#[ignore = "needs LLVM 22"]
fn a_doubt_that_has_an_input_is_shown_at_any_pass() {
    let ir = "define i32 @f(i32 %a, i32 %b) {\n%c = xor i32 %a, %b\nret i32 %c\n}";
    let mut llc = llvm("llc", 22);
    let log = llc.args(["-mtriple=x86_64", "-print-after-all"]).run_on(ir).exits(0).stderr;
    assert_eq!(verdicts(log.clone()), [[""; 0]; 2]);

    let (early, late) = log.split_at(log.find("(peephole-opt)").unwrap());
    let wrong = early.to_owned() + &late.replace("XOR32rr", "OR32rr");
    assert_eq!(verdicts(wrong), [vec![], vec!["# f after peephole-opt,0"]]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_pass_is_not_blamed_for_those_that_a_log_leaves_out() {
    let mut llc = llvm("llc", 22);
    llc.arg(fixture("compile/traced.ll")).args(["-o", "-", "-filter-print-funcs=checksum"]);
    let log = llc.arg("-print-after=finalize-isel,phi-node-elimination").run().exits(0).stderr;
    assert_eq!(verdicts(log.clone()), [[""; 0]; 2]);

    // Any of the passes between the two dumps may have changed the factor.
    let (early, late) = log.split_at(log.rfind("IR Dump After").unwrap());
    let wrong = early.to_owned() + &late.replace(", 131", ", 133");
    assert_eq!(verdicts(wrong), [vec![], vec!["# checksum after phi-node-elimination,0"]]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn march_names_the_target_of_the_page() {
    let mut command = mirkit(["trace", "--llc", "llc-22", "-", "--", "-march=riscv64"]);
    let page = command.run_on("define void @f() {\n ret void\n}\n").exits(0).stdout;
    assert!(page.contains(" · riscv64 · "));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fault_of_instruction_selection_comes_with_its_input() {
    let mut command = mirkit(["trace", "--llc", "llc-22", "--format", "text", "--validate"]);
    let text = command.args(["fixtures/validate/fade.ll", "--", "-O2"]).run().exits(0).stdout;
    let blamed: Vec<_> = steps(&text).into_iter().filter(|it| it.1.contains("\n! ")).collect();
    let [(heading, details)] = blamed[..] else { panic!("{text}") };
    assert!(heading.starts_with("# fade after x86-isel,0"), "{heading}");
    assert!(details.contains("\n!     input: xmm0="), "{details}");
}

#[test]
#[ignore = "needs clang 22"]
fn text_gives_the_occupancy_that_llvm_gives() {
    let text = trace_clang("text", "waves.cl", GPU);
    let own = steps(&text).into_iter().filter(|(heading, _)| heading.starts_with("# smooth after"));
    let lines = Vec::from_iter(own.map(|(_, details)| details.lines().nth(1).unwrap()));
    let last = format!("; occupancy {} of 10 waves, limited by VGPRs; shed ", llc_occupancy());
    assert!(lines[0].starts_with("; occupancy about "), "{lines:?}");
    assert!(lines.last().unwrap().starts_with(&last), "{lines:?}");
}
