//! `mirkit trace`, against the real llc and a real browser.

use std::process::Command;

use crate::support::{Finished, Run, fixture, llvm, mirkit, read};

const ODD_NAME: &str = "</script><!--<b>é  &amp;{{script}}";

fn trace(options: &[&str], flags: &str) -> Finished {
    let mut command = mirkit(["trace", "--llc", "llc-22", "fixtures/compile/traced.ll"]);
    command.args(options).arg("--").args(flags.split(' ')).run()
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
#[ignore = "needs LLVM 22, Chromium and `npm ci`"]
fn the_page_works_in_chromium_and_so_does_its_command() {
    let folder = tempfile::tempdir().unwrap();
    let input = "it's <b> $HOME.ll";
    std::fs::copy(fixture("compile/traced.ll"), folder.path().join(input)).unwrap();
    let mut command = mirkit(["trace", "--llc", "llc-22", input, "-o", "page.html"]);
    command.args(["--", "-O2", "-filetype=obj"]).current_dir(&folder).run().exits(0);

    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/trace.mjs")).current_dir(&folder);
    node.arg(which::which("chromium").unwrap()).args(["profile", "page.html", ODD_NAME]);
    let shown = node.run().exits(0).stdout;
    assert!(shown.ends_with(" -o twoaddressinstruction.mir -- -O2 -filetype=obj\n"), "{shown}");

    let script = shown.replacen("mirkit", "\"$0\"", 1);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_mirkit")]).current_dir(&folder).run().exits(0);
    let checkpoint = read(folder.path().join("twoaddressinstruction.mir"));
    assert!(checkpoint.contains("after twoaddressinstruction,0") && !checkpoint.contains("PHI"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn march_names_the_target_of_the_page() {
    let mut command = mirkit(["trace", "--llc", "llc-22", "-", "--", "-march=riscv64"]);
    let page = command.run_on("define void @f() {\n ret void\n}\n").exits(0).stdout;
    assert!(page.contains(" · riscv64 · "));
}
