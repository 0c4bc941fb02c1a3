//! `mirkit check`.
//!
//! Each file under `fixtures/check` is a header (a RUN line, perhaps IR) and many cases. A case is
//! one function, checked alone under that header, with comments for its codes and its release.

use std::collections::BTreeSet;
use std::fmt::Write;

use mirkit::FixKind::{self, Certain, Lossless, Lossy};
use mirkit::check::{Checker, Report};
use mirkit::model::{Instruction, LlvmVersion, Position};

use crate::support::{Finished, Run, fixture, llvm, mirkit, read};

const SUITES: [&str; 10] = [
    "amdgpu",
    "hexagon",
    "instructions",
    "ir",
    "keys",
    "printed-by-llc",
    "registers",
    "releases",
    "spelling",
    "strictness",
];

pub(crate) const AUTOMATIC: &[FixKind] = &[Lossless, Certain, Lossy];

pub(crate) struct Case {
    pub text: String,
    pub llvm: u8,
    pub codes: Vec<String>,
}

impl Case {
    fn all_in(suite: &str) -> Vec<Self> {
        Self::of_file(&read(fixture(&format!("check/{suite}.mir"))))
    }

    pub(crate) fn of_file(file: &str) -> Vec<Self> {
        let mut parts = file.split("---\n");
        let header = parts.next().unwrap();
        let case = |document: &str| {
            let comment = |start| document.lines().find_map(|line| line.strip_prefix(start));
            let codes = comment("# expect: ").unwrap().split(' ').filter(|&it| it != "nothing");
            Self {
                text: format!("{header}---\n{document}"),
                llvm: comment("# llvm: ").map_or(22, |major| major.parse().unwrap()),
                codes: codes.map(str::to_owned).collect(),
            }
        };
        parts.map(case).collect()
    }

    fn all() -> impl Iterator<Item = Self> {
        SUITES.into_iter().flat_map(Self::all_in)
    }

    pub(crate) fn checker(&self) -> Checker {
        Checker::new().with_llvm(LlvmVersion::new(self.llvm))
    }

    fn llc_reads(&self, text: &str) -> bool {
        self.llc_on(text).code == 0
    }

    pub(crate) fn llc_on(&self, text: &str) -> Finished {
        let flags = self.text.lines().next().unwrap().split(' ').filter(|it| it.starts_with("-m"));
        let mut llc = llvm("llc", self.llvm);
        llc.args(["-x", "mir", "-run-pass=none", "-o", "-"]).args(flags);
        llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").run_on(text)
    }
}

pub(crate) fn codes(report: &Report) -> Vec<&'static str> {
    report.diagnostics().iter().map(|diagnostic| diagnostic.code()).collect()
}

/// Each diagnostic under its line, then the lines that the automatic fixes change.
pub(crate) fn transcript(case: &Case, report: &Report) -> String {
    let (text, mut shown) = (&case.text, String::new());
    for diagnostic in report.diagnostics() {
        let span = diagnostic.span();
        let start = text[..span.start()].rfind('\n').map_or(0, |newline| newline + 1);
        let rest = text[span.end()..].lines().next().unwrap();
        let (before, token) = (text[start..span.start()].trim_start(), &text[span.range()]);
        writeln!(shown, "{before}«{token}»{rest}").unwrap();
        writeln!(shown, "  {} {}: {diagnostic}", diagnostic.severity(), diagnostic.code()).unwrap();
        for (span, label) in diagnostic.related() {
            writeln!(shown, "  «{}»: {label}", &text[span.range()]).unwrap();
        }
        if let Some(help) = diagnostic.help() {
            let kind = diagnostic.fix().map_or("help".to_owned(), |fix| fix.kind().to_string());
            writeln!(shown, "  {kind}: {help}").unwrap();
        }
    }
    let fixed = case.checker().fix(text, AUTOMATIC);
    for new in fixed.report.text().lines().filter(|&new| text.lines().all(|old| old != new)) {
        writeln!(shown, "  => {}", new.trim_start()).unwrap();
    }
    shown
}

#[test]
fn each_case_gives_its_codes_and_no_others() {
    for suite in SUITES {
        let mut transcripts = Vec::new();
        for case in Case::all_in(suite) {
            let report = case.checker().check(&case.text);
            assert_eq!(codes(&report), case.codes, "{}\n{:#?}", case.text, report.diagnostics());
            transcripts.extend((!case.codes.is_empty()).then(|| transcript(&case, &report)));
        }
        insta::assert_snapshot!(suite, transcripts.join("\n"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_agrees_with_each_verdict_and_reads_each_fixed_case() {
    for case in Case::all().filter(|case| matches!(case.llvm, 19 | 22)) {
        let is_sound = !case.checker().check(&case.text).has_errors();
        assert_eq!(case.llc_reads(&case.text), is_sound, "{}", case.text);
        let fixed = case.checker().fix(&case.text, AUTOMATIC);
        if !fixed.repairs.is_empty() {
            let text = fixed.report.text();
            assert_eq!(case.llc_reads(text), !fixed.report.has_errors(), "{text}");
        }
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for case in Case::all().chain(crate::verify::cases()) {
        assert_eq!(codes(&case.checker().check(as_saved(&case.text))), case.codes, "{}", case.text);
        let clean = case.checker().fix(&case.text, AUTOMATIC);
        let saved = case.checker().fix(as_saved(&case.text), AUTOMATIC);
        assert_eq!(saved.report.text(), as_saved(clean.report.text()));
    }
}

#[test]
fn a_line_cut_anywhere_causes_no_panic() {
    for case in Case::all_in("printed-by-llc").into_iter().chain(Case::all_in("releases")) {
        let last_line_end = case.text.len() - "\n...\n".len();
        for cut in (last_line_end - 60..last_line_end).step_by(3) {
            let fixed = case.checker().fix(format!("{}é", &case.text[..cut]), AUTOMATIC);
            let text = fixed.report.text();
            assert!(
                fixed.report.diagnostics().iter().all(|it| text.get(it.span().range()).is_some())
            );
        }
    }
}

#[test]
fn the_manual_lists_the_codes_that_the_cases_give() {
    let manual = read(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/check.md"));
    let (_, tables) = manual.split_once("## Codes").unwrap();
    let rows = tables.split("\n## ").next().unwrap().lines();
    let cells = rows.filter_map(|row| row.split('|').nth(1));
    let listed: BTreeSet<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let given: Vec<_> =
        Case::all().chain(crate::verify::cases()).flat_map(|case| case.codes).collect();
    let given = given.iter().map(String::as_str).chain([
        "missing_document_start",
        "limit",
        "lone_return",
        "pasted",
        "bad_machine_code",
        "unknown_block_attribute",
    ]);
    assert_eq!(listed, given.collect());
}

fn function(keys: &str, instruction: &str) -> String {
    format!("---\nname: f\n{keys}body: |\n  bb.0:\n    {instruction}\n...\n")
}

fn x86() -> Checker {
    Checker::new().with_target("x86_64")
}

#[test]
fn without_a_release_a_name_is_wrong_only_if_no_possible_release_has_it() {
    assert_eq!(codes(&x86().check(function("", "RETQ"))), [""; 0]);
    assert_eq!(codes(&x86().check(function("", "RET64"))), [""; 0]);
    assert_eq!(codes(&x86().check(function("", "RETZ"))), ["unknown_opcode"]);
    assert_eq!(codes(&x86().check(function("noPhis: true\n", "RETQ"))), ["unknown_opcode"]);
    let of_no_release = function("hasEHCatchret: false\nhasEHContTarget: false\n", "RET64");
    assert_eq!(codes(&x86().check(of_no_release)), ["wrong_release"]);
}

#[test]
fn trunk_reads_its_own_syntax_and_has_no_tables() {
    let trunk = x86().with_llvm("trunk".parse::<LlvmVersion>().unwrap());
    let report = trunk.check(function("", "%0:_(f32) = G_BRAND_NEW .mnemonic"));
    assert_eq!(codes(&report), [""; 0]);
    assert!(report.unchecked().unwrap().contains("trunk"));
}

#[test]
fn without_a_target_the_rest_is_checked_and_the_command_says_so() {
    let text = function("", "$acc = FROB $x9, %bb.3");
    let done = mirkit(["check", "--format", "short", "-"]).run_on(text).exits(1);
    assert_eq!(done.stdout, "<stdin>:5:22: error: this function has no block `%bb.3`\n");
    assert!(done.stderr.contains("no target is known"), "{}", done.stderr);
}

#[test]
fn a_target_that_only_starts_like_a_known_one_is_checked_with_a_warning() {
    let notes = |target| mirkit(["check", "--target", target, "-"]).run_on(function("", "FROB"));
    assert_eq!(
        notes("x86_46-linux").exits(1).stderr,
        "warning: mirkit knows no target `x86_46-linux`, and takes it for x86\n"
    );
    for known in ["x86-64", "i686-linux", "ARM64e-apple-ios", "thumbv8.1m.main", "ppc"] {
        assert_eq!(notes(known).exits(1).stderr, "", "{known}");
    }
}

#[test]
fn mistakes_that_span_documents_are_found() {
    let first = function("", "RET64");
    let second = first.replace("---\nname: f", "name: g");
    let report = x86().check(format!("{first}{second}"));
    assert_eq!((codes(&report), report.has_errors()), (vec!["missing_document_start"], false));
    assert_eq!(codes(&x86().check(first.repeat(2))), ["redefinition"]);
    let ir = "--- |\n  define i32 @f() {\n    ret i32 %absent\n  }\n...\n";
    assert_eq!(codes(&x86().check(format!("{ir}{first}"))), ["undefined_ir_value"]);
}

#[test]
fn an_edited_module_is_checked_as_the_text_that_it_prints() {
    let mut module = mirkit::parse(function("", "RET64")).module;
    let edited = module.function_mut("f").unwrap();
    let ret = edited.instructions().next().unwrap();
    edited.insert(Position::Before(ret), Instruction::new("NOOOP"));
    let report = x86().check_module(&module);
    assert_eq!(codes(&report), ["unknown_opcode"]);
    assert_eq!(&report.text()[report.diagnostics()[0].span().range()], "NOOOP");
}

#[test]
fn a_file_of_nothing_but_mistakes_has_each_reported_and_few_searched_for() {
    let lines: Vec<_> = (0..300).map(|number| format!("$ecx = MOV32ri{number}x 3")).collect();
    let report = x86().check(function("", &lines.join("\n    ")));
    assert_eq!(codes(&report), ["unknown_opcode"; 300]);
    assert!(report.diagnostics()[0].fix().is_some());
    assert!(report.diagnostics()[299].fix().is_none());
}

#[test]
fn fix_changes_only_what_is_certain_and_a_loss_needs_the_flag() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.mir");
    let text = function("# Keep  me.\n", "$ECX  =  MOV32ri 3 ; and me\n    nomerge CALL64r $rcx");
    std::fs::write(&path, &text).unwrap();
    let check =
        |flags: &[&str]| mirkit(["check", "--target", "x86_64"]).args(flags).arg(&path).run();

    assert!(check(&[]).exits(1).stdout.contains("mirkit::unknown_register"));
    check(&["--lossy"]).exits(2);
    assert_eq!(read(&path), text);
    assert!(check(&["--fix"]).exits(1).stderr.contains("`--fix --lossy` can mend 1"));
    assert_eq!(read(&path), text.replace("ECX", "ecx"));
    let lossy = check(&["--fix", "--lossy"]).exits(0);
    assert!(lossy.stderr.contains(":7: fixed with a loss: drop `nomerge`"), "{}", lossy.stderr);
    assert_eq!(read(&path), text.replace("ECX", "ecx").replace("nomerge ", ""));
}

#[test]
fn a_guess_at_a_name_is_certain_only_while_no_other_is_unknown() {
    let riscv = Checker::new().with_target("riscv64");
    let fixed = |lines: &str| riscv.fix(function("", lines), AUTOMATIC).report;
    assert_eq!(
        fixed("$X5 = COPY $x6\n    PseudoCRET").text(),
        function("", "$x5 = COPY $x6\n    PseudoRET")
    );
    for (lines, is_fork) in [
        ("$x5 = COPY $cap6\n    PseudoCRET", false),
        ("%0:capability = COPY $cap6\n    PseudoCRET", true),
    ] {
        let report = fixed(lines);
        assert_eq!(report.text(), function("", lines));
        let help = report.diagnostics()[0].help().unwrap_or_default();
        assert_eq!(help.contains("looks like a fork's") && help.contains("--tables"), is_fork);
    }
}

#[test]
fn characters_that_only_llc_stops_at_are_reported() {
    let clean = function("", "NOOP\n\n    NOOP");
    for text in [
        clean.trim_end().to_owned(),
        clean.replace("\n\n", "\n\t\n"),
        clean.replace("|\n", "|\n    \n"),
    ] {
        assert_eq!(codes(&x86().check(&text)), ["yaml"], "{text}");
        assert_eq!(x86().fix(&text, &[Lossless]).report.text().replace("|\n\n", "|\n"), clean);
    }
    assert_eq!(codes(&x86().check(function("", "NOOP ; \x07"))), ["yaml"]);
    assert_eq!(codes(&x86().check(function("", "NOOP ; why\r    INT3"))), ["lone_return"]);
}

#[test]
fn fixing_standard_input_prints_the_text_alone() {
    let text = function("", "$ECX = MOV32ri %bb.1");
    let done = mirkit(["check", "--target", "x86_64", "--fix", "-"]).run_on(&text).exits(1);
    assert_eq!(done.stdout, text.replace("ECX", "ecx"));
    assert!(done.stderr.contains("no block `%bb.1`"), "{}", done.stderr);
}

#[test]
fn a_folder_is_reported_in_order_and_a_missing_file_does_not_stop_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b.mir", "a.mir"] {
        std::fs::write(folder.path().join(name), function("", "JMP_1 %bb.1")).unwrap();
    }
    let mut check = mirkit(["check", "--format", "short", "absent.mir", "."]);
    let done = check.current_dir(folder.path()).run().exits(2);
    let files: Vec<_> = done.stdout.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(files, ["./a.mir", "./b.mir"]);
    assert!(done.stderr.contains("cannot read absent.mir"), "{}", done.stderr);
    mirkit(["check", "--target", "x68", "-"]).run().exits(2);
}

#[test]
fn the_json_keeps_its_first_version() {
    let text = function("registers:\n  - { id: 0, class: gr32 }\n", "%0:gr64 = COPY $RCX");
    let done =
        mirkit(["check", "--target", "x86_64", "--format", "json", "-"]).run_on(text).exits(1);
    let parse = |json: &str| serde_json::from_str::<serde_json::Value>(json).unwrap();
    assert_eq!(parse(&done.stdout), parse(&read(fixture("formats/check-1.json"))));
}

#[test]
fn tables_from_a_file_replace_the_built_in_ones() {
    let tables = fixture("formats/tables-1.bin");
    let listing = mirkit(["tables", "list", "--tables"]).arg(&tables).run().exits(0).stdout;
    let target = listing.lines().nth(1).unwrap().split(' ').next().unwrap();
    let check = |target| {
        let mut command =
            mirkit(["check", "--format", "short", "--target", target, "-", "--tables"]);
        command.arg(&tables).run_on(function("", "NO_SUCH_OPCODE"))
    };
    assert!(check(target).exits(1).stdout.contains("has no opcode `NO_SUCH_OPCODE`"));
    check("x86_64").exits(2);
}

#[test]
fn the_note_about_missing_tables_comes_once_for_each_cause() {
    let folder = tempfile::tempdir().unwrap();
    let vax = "# RUN: llc -mtriple=vax %s\n";
    for (name, header) in [("a.mir", vax), ("b.mir", ""), ("c.mir", vax), ("d.mir", vax)] {
        std::fs::write(folder.path().join(name), format!("{header}{}", function("", "ODD")))
            .unwrap();
    }
    let notes = mirkit(["check", "."]).current_dir(&folder).run().exits(0).stderr;
    assert_eq!(notes.lines().count(), 2, "{notes}");
    assert!(notes.contains("./a.mir and 2 more: note: there are no tables for `vax`"), "{notes}");
    assert!(notes.contains("./b.mir: note: "), "{notes}");
}
