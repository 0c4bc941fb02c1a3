//! The YAML that llc reads and never writes.

use mirkit::check::Checker;
use mirkit::model::{Instruction, LlvmVersion, Position};
use mirkit::roundtrip::prove;

use super::module;
use crate::support::{Run, llvm, mirkit};

const IR: &str = "--- |\n  define void @f() { ret void }\n...\n";
const KEYS: &str = "name: f\nframeInfo:\n  stackSize: 8\nliveins:\n  - { reg: $edi }\n";
const BODY: &str = "body: |\n  bb.0:\n    INLINEASM &\"é\", 1\n    INT3\n";

fn plain() -> String {
    format!("{IR}---\n{KEYS}{BODY}...\n")
}

/// Other ways to write [`plain`].
fn spellings() -> Vec<String> {
    let flow = "{ name: f, frameInfo: { stackSize: 8 }, # why\n  liveins: [ reg: $edi ],\n  \
        body: \"bb.0:\\n INLINEASM &\\\"é\\\", 1\\n\\\n  INT3\" }\n";
    let keys_and_body = format!("{KEYS}{BODY}");
    let edits = [
        ("frameInfo:", "frameInfo: &frame"),
        ("frameInfo:", "frameInfo:\n  !!map # why"),
        ("stackSize: 8", "&key stackSize: !!int &size 8"),
        ("stackSize: 8", "? stackSize\n  : 8"),
        ("- { reg: $edi }", "- &first { reg: !!str $edi }"),
        ("- { reg: $edi }", "- &first\n    reg: $edi"),
        ("body: |", "body: !mir |"),
        ("body: |", "body:\n  |"),
        (BODY, "body: 'bb.0:\n\n  INLINEASM\n  &\"é\", 1\n\n  INT3'\n"),
        (BODY, "body: >\n  bb.0:\n    INLINEASM &\"é\", 1\n\n    INT3\n"),
        ("--- |", "%YAML 1.2\n%TAG ! tag:example.org,2026: # why\n--- !ir |"),
        ("--- |", "--- >"),
        ("--- |", "---\n# why\n|"),
        ("---\n", "--- !mir\n"),
        ("INT3\n...\n", "INT3\n...\n!\n"),
        (&keys_and_body, flow),
        (&format!("---\n{keys_and_body}"), &format!("--- {flow}")),
        (", 1\n", ", 1 ; why\r"),
        ("\n", "\r"),
    ];
    edits.iter().map(|(usual, other)| plain().replace(usual, other)).collect()
}

#[test]
fn other_spellings_mean_the_same_and_keep_the_promises() {
    for text in spellings() {
        assert_ne!(text, plain());
        assert_eq!(module(&text), module(&plain()), "{text}");
        prove(&text, None).unwrap();
        let tidy = mirkit::format(&text, None).unwrap();
        assert_eq!(mirkit::format(&tidy, None).unwrap(), tidy);
        assert_eq!(tidy.contains("why"), text.contains("why"), "{text}");
        assert!(!Checker::new().with_target("x86_64").check(&text).has_errors(), "{text}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_reads_each_spelling_as_the_plain_one() {
    let reprint = |text: &str| {
        let flags = ["-mtriple=x86_64", "-x=mir", "-run-pass=none", "-o", "-"];
        llvm("llc", 22).args(flags).run_on(text).exits(0).stdout
    };
    let expected = reprint(&plain());
    spellings().iter().for_each(|text| assert_eq!(reprint(text), expected, "{text}"));
}

#[test]
fn each_spelling_can_be_edited_and_an_undone_edit_gets_it_back() {
    for text in spellings() {
        let mut edited = module(&text);
        let function = edited.function_mut("f").unwrap();
        let last = function.instructions().last().unwrap();
        let added = function.insert(Position::Before(last), Instruction::new("NOOP"));
        assert_eq!(module(&edited.to_string()), edited, "{text}");
        edited.function_mut("f").unwrap().remove(added);
        assert_eq!(edited.to_string(), text);
    }
}

#[test]
fn a_spelling_cut_or_broken_anywhere_prints_back() {
    for text in spellings() {
        for at in (0..text.len()).step_by(3).filter(|&at| text.is_char_boundary(at)) {
            let (head, tail) = text.split_at(at);
            for broken in [head.to_owned(), format!("{head}\n{tail}"), format!("{head}\r}}{tail}")]
            {
                assert_eq!(mirkit::parse(&broken).module.to_string(), broken);
            }
        }
    }
}

#[test]
fn a_mistake_in_a_quoted_body_has_its_own_place() {
    let text = r#"{ name: f, body: "bb.0:\n INLINEASM &\"é\", 1\n NOOOP\n JMP_1 %bb.0 7" }"#;
    let report = Checker::new().with_target("x86_64").check(text);
    let places = report.diagnostics().iter().map(|it| &text[it.span().range()]);
    assert_eq!(Vec::from_iter(places), ["NOOOP", "7"]);
}

#[test]
fn of_two_bodies_the_last_counts_in_the_releases_that_allow_it() {
    let text = "name: f\nbody: |\n  bb.0:\n    OLD ; why\nbody: |\n  bb.0:\n    NOOP\n";
    assert_eq!(module(text), module("name: f\nbody: |\n  bb.0:\n    NOOP\n"));
    prove(text, None).unwrap();
    let tidy = mirkit::format(text, LlvmVersion::new(16)).unwrap();
    assert!(tidy.contains("# body: |\n#   bb.0:\n#     OLD ; why\n"), "{tidy}");
    assert_eq!(mirkit::format(text, LlvmVersion::new(17)).unwrap_err()[0].code(), "repeated_key");
    let of_20 = format!("noPhis: true\n{text}");
    assert_eq!(mirkit::parse(&of_20).errors[0].code(), "repeated_key");
    for (text, llvm, is_error) in [(text, 16, false), (text, 19, true), (&of_20, 22, true)] {
        let report = Checker::new().with_llvm(LlvmVersion::new(llvm)).check(text);
        assert_eq!((report.diagnostics().len(), report.has_errors()), (1, is_error));
    }
}

#[test]
fn every_command_takes_two_bodies_as_its_release_does_and_upgrade_drops_repeats() {
    let text = "name: old\nname: f\nbody: |\nbody: |\n  bb.0:\n    KILL\n";
    for command in ["print", "fmt", "json", "roundtrip", "check", "simplify", "cfg", "opt -p count"]
    {
        for (llvm, status) in [("16", 0), ("19", 1)] {
            mirkit(command.split(' ')).args(["--llvm", llvm, "-"]).run_on(text).exits(status);
        }
    }
    let upgraded = mirkit(["upgrade", "--to", "19", "-"]).run_on(text).exits(0).stdout;
    assert!(upgraded.contains("# body: |") && !upgraded.contains("old"), "{upgraded}");
}
