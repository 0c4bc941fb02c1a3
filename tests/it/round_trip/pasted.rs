//! Text that was damaged by copying and pasting.

use mirkit::FixKind;
use mirkit::check::Checker;

use super::module;
use crate::support::{Run, mirkit};

const BODY: &str = "  bb.0:\n    liveins: $edi\n\n    ; Why.\n    $eax = COPY $edi\n    RET64\n";

fn clean() -> String {
    format!("---\nname: f\nbody: |\n{BODY}...\n")
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}").trim_end().to_owned() + "\n").collect()
}

/// Each damaged form of [`clean`], with words of its message.
fn damaged() -> Vec<(String, &'static str)> {
    let clean = clean();
    let fenced = format!("It crashes:\n\n```sh\nllc a.mir\n```\n```mir\n{clean}```\nThanks!\n");
    vec![
        (prefixed("    ", &clean), "is indented"),
        (prefixed("\t", &clean).trim_start().to_owned(), "is indented"),
        (prefixed("  ", &fenced), "code fence"),
        (format!("{clean}```"), "code fence"),
        (format!("You wrote:\n{}", prefixed("> > ", &fenced)), "is quoted"),
        (format!("--- /dev/null\n+++ b/a.mir\n@@ -0,0 +1 @@\n{}", prefixed("+", &clean)), "patch"),
        (fenced, "code fence"),
        (BODY.to_owned(), "body alone"),
        (BODY.trim().to_owned(), "body alone"),
        (BODY.replace("  bb.0:\n", ""), "body alone"),
        (clean.replace("    RET64", "    // Last.\n    RET64"), "note starts with `//`"),
        (clean.replace("RET64", "RET64  <-- here"), "note starts with `<-`"),
        (
            format!(
                "// Before:\n{}",
                BODY.replace("  bb.0:\n", "").replace("RET64", "RET64 # last")
            ),
            "note starts",
        ),
        (clean.replace("    $eax", "\t$eax"), "with a tab"),
        (clean.replace("  ", "\t"), "with a tab"),
        (clean.replace("  ", "\u{a0} "), "no-break space"),
        (clean.replace("COPY ", "COPY\u{2009}"), "only looks like a space"),
        (clean.replace("RET64", "RET\u{200b}64"), "invisible"),
        (clean.replace("RET64", "\x1b[1;31mRET64\x1b[0m"), "colour codes"),
        (clean.replace("  ", ""), "lost their indentation"),
    ]
}

#[test]
fn one_message_names_the_cause_and_its_fix_gives_the_function_back() {
    let checker = Checker::new().with_target("x86_64");
    for (text, cause) in damaged() {
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            let parsed = mirkit::parse(&text);
            let [error] = &parsed.errors[..] else { panic!("{:#?} in:\n{text}", parsed.errors) };
            assert!(error.message().contains(cause), "{error} in:\n{text}");
            assert_eq!(parsed.module.to_string(), text);
            assert_eq!(mirkit::format(&text, None).unwrap_err(), parsed.errors);
            assert_eq!(checker.check(&text).diagnostics(), parsed.errors);

            let fixed = checker.fix(&text, &[FixKind::Certain]).report;
            assert_eq!(fixed.diagnostics(), [], "{text}");
            assert_eq!(module(fixed.text()), module(&clean()));
            for kept in ["; Why.", "Thanks!", "\r\n"] {
                assert_eq!(fixed.text().contains(kept), text.contains(kept), "{text}");
            }
        }
    }
}

#[test]
fn a_tab_gets_the_width_that_suits_its_neighbours() {
    let fixed = Checker::new().fix(clean().replace("    $eax", "\t$eax"), &[FixKind::Certain]);
    assert_eq!(fixed.report.text(), clean());
    let nested = "name: f\ninfo:\n  inner:\n    a: 1\n    b: 2\nbody: |\n  bb.0:\n    RET\n";
    let fixed = Checker::new().fix(nested.replace("    ", "\t"), &[FixKind::Certain]);
    assert_eq!(fixed.report.text(), nested);
}

#[test]
fn an_ordinary_mistake_is_not_blamed_on_pasting() {
    for line in ["  \tRET64 1 2", "RET64 &\"\u{a0}\" 2 ; \u{a0}", "...", "> RET64"] {
        let parsed = mirkit::parse(clean().replace("RET64", line));
        assert!(matches!(parsed.errors[0].code(), "syntax" | "missing_comma"), "{line}");
    }
}

#[test]
fn ir_is_called_that() {
    let parsed = mirkit::parse("; A test.\ndefine void @f() {\nentry:\n  ret void\n}\n");
    assert_eq!(
        Vec::from_iter(parsed.errors.iter().map(|it| it.message())),
        ["this is LLVM IR, not MIR"]
    );
}

#[test]
fn every_command_names_the_cause_first() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mir"), format!("```\n{}```\n", clean())).unwrap();
    let commands = "print, fmt, json, roundtrip, check, simplify, extract -f f, cfg, diff a.mir, \
        upgrade --to 22, opt -p renumber, reduce --test true, test, update-checks, settings, \
        resume, resume --start-after finalize-isel";
    for command in commands.split(", ") {
        let done = mirkit(command.split(' ')).arg("a.mir").current_dir(folder.path()).run();
        let said = if command == "check" { done.stdout } else { done.stderr + &done.stdout };
        let first = said.lines().find(|line| line.contains(' ')).unwrap();
        assert!(done.code > 0 && first.contains("code fence"), "{command}: {said}");
    }
}

#[test]
fn resume_gives_a_syntax_error_before_it_asks_for_a_pass() {
    let done = mirkit(["resume", "-"]).run_on(clean().replace("RET64", "RET64 (")).exits(1);
    assert!(done.stderr.contains("expected an operand") && !done.stderr.contains("--start-after"));
}
