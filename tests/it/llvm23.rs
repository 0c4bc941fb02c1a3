//! LLVM 23, which no llc here can judge.

use mirkit::FixKind;
use mirkit::check::Checker;
use mirkit::model::LlvmVersion;
use mirkit::upgrade::Upgrader;

use crate::support::{Run, mirkit};

fn function(keys: &str, lines: &str) -> String {
    let (run, lines) = ("# RUN: llc -mtriple=x86_64 -o - %s", lines.replace('\n', "\n    "));
    format!(
        "{run}\n---\nname: f\n{keys}body: |\n  bb.0:\n    %0:gr32 = MOV32ri 1\n    {lines}\n...\n"
    )
}

const SPLIT: &str = "registers:\n  - { id: 0, class: gr32 }\n  \
    - { id: 1, class: gr32, split-from: '%0', assigned-phys: '$ecx' }\n";

/// A file for each piece of syntax that tells the release, with that piece.
fn samples() -> [(String, &'static str); 5] {
    [
        (function(SPLIT, "%1 = COPY %0"), "split-from: '%0', assigned-phys: '$ecx'"),
        (function("", "%1:gr32 = lr-split COPY %0"), "lr-split"),
        (function("", "%1:gr64 = SUBREG_TO_REG %0, %subreg.sub_32bit"), "SUBREG_TO_REG %0"),
        (function("", "%1:_(<2 x f32>) = G_IMPLICIT_DEF"), "f32"),
        (function("", "INLINEASM &\"\", sideeffect attdialect, reguse:GR32, %0"), "reguse:GR32"),
    ]
}

#[test]
fn its_syntax_tells_the_release_and_is_checked_with_the_tables_of_22() {
    for (text, piece) in samples() {
        let checked = mirkit(["check", "-"]).run_on(&text).exits(0);
        assert!(
            checked.stdout.is_empty() && checked.stderr.contains("those of LLVM 22"),
            "{checked:?}"
        );
        mirkit(["check", "--llvm", "22", "-"]).run_on(&text).exits(1);
        for command in ["fmt", "simplify"] {
            let printed = mirkit([command, "-"]).run_on(&text).exits(0).stdout;
            assert!(printed.replace(", \n      ", ", ").contains(piece), "{printed}");
        }
        assert_eq!(Upgrader::to(LlvmVersion::NEWEST_READ).upgrade(&text).unwrap().text, text);
    }
}

#[test]
fn mistakes_are_still_found_but_no_name_is_guessed() {
    let checker = Checker::new().with_llvm(LlvmVersion::NEWEST_READ);
    for (text, code) in [
        (function("", "NOOOP"), "unknown_opcode"),
        (function("", "%1:gr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32bit"), "operand_count"),
        (function("", "%1:gr32 = nonnull COPY %0"), "wrong_release"),
        (function(&SPLIT.replace("$ecx", "%0"), "%1 = COPY %0"), "bad_value"),
        (function(&SPLIT.replace("'%0'", "'%1'"), "%1 = COPY %0"), "bad_value"),
    ] {
        let report = checker.fix(&text, &[FixKind::Certain]).report;
        assert_eq!((report.text(), report.diagnostics()[0].code()), (&*text, code));
    }
}

#[test]
fn what_a_later_release_adds_survives_and_counts() {
    let keys = "brandNew: false\nregisters:\n  - { id: 0, class: gr32, brand-new: 0 }\n";
    let text = function(keys, "%1:gr32 = nonnull brand-new COPY %0");
    let json = mirkit(["json", "-"]).run_on(&text).exits(0).stdout;
    for (command, input) in [("fmt", &text), ("simplify", &text), ("from-json", &json)] {
        let printed = mirkit([command, "-"]).run_on(input).exits(0).stdout;
        for kept in ["brandNew:", "brand-new: 0", "nonnull brand-new COPY"] {
            assert!(printed.contains(kept), "{command}: {printed}");
        }
    }
    let other = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&other, text.replace("brand-new COPY", "COPY")).unwrap();
    mirkit(["diff", "-"]).arg(other.path()).run_on(&text).exits(1);
}

#[test]
fn unknown_block_attributes_and_cfi_directives_survive_and_count() {
    let lines = "CFI_INSTRUCTION brand_new $rbx, -8\nCFI_INSTRUCTION brand_newer \nRET64";
    let text = function("", lines).replace("bb.0:", "bb.0.entry (align 4, max-bytes 12, cold):");
    mirkit(["roundtrip", "-"]).run_on(&text).exits(0);
    let json = mirkit(["json", "-"]).run_on(&text).exits(0).stdout;
    for (command, input) in [("fmt", &text), ("simplify", &text), ("from-json", &json)] {
        let printed = mirkit([command, "-"]).run_on(input).exits(0).stdout;
        for kept in ["(align 4, max-bytes 12, cold):", "brand_new $rbx, -8\n", "brand_newer \n"] {
            assert!(printed.contains(kept), "{command}: {printed}");
        }
    }
    let other = tempfile::NamedTempFile::new().unwrap();
    for (old, new) in [("12", "13"), ("-8", "-16")] {
        std::fs::write(&other, text.replace(old, new)).unwrap();
        mirkit(["diff", "-"]).arg(other.path()).run_on(&text).exits(1);
    }
    let report = Checker::new().check(&text);
    let unknown = report.diagnostics().iter().map(|it| &text[it.span().range()]);
    assert_eq!(Vec::from_iter(unknown), ["max-bytes", "cold", "brand_new", "brand_newer"]);
    assert!(!Checker::new().with_llvm("trunk".parse().ok()).check(&text).has_errors());
}

#[test]
fn an_unknown_attribute_is_told_from_the_end_of_a_name() {
    let header = |module: &mirkit::model::Module| {
        let function = module.functions().next().unwrap();
        function[function.blocks().next().unwrap()].header.clone()
    };
    let parse =
        |label| mirkit::parse(format!("name: f\nbody: |\n  {label}\n")).into_result().unwrap();
    assert_eq!(header(&parse("bb.0.case (a):")).name.unwrap().name(), "case (a)");

    let mut named = header(&parse("bb.0 (cold):"));
    named.name = Some("case".into());
    assert_eq!(header(&parse(&named.to_string())), named);
}

#[test]
fn it_cannot_read_an_infinity_in_words() {
    let text = function("", "%1:_(f64) = G_FCONSTANT double -inf");
    assert_eq!(Checker::new().check(&text).diagnostics()[0].code(), "unreadable");
    let fixed = Checker::new().fix(&text, &[FixKind::Lossless]).report;
    assert_eq!(fixed.text(), text.replace("-inf", "0xFFF0000000000000"));
    assert!(!fixed.has_errors());
}

#[test]
fn upgrade_reaches_it_by_way_of_22() {
    let with_run = |pass: &str, lines| {
        function("", lines).replace("-o -", &format!("-run-pass=greedy,{pass} -o %t.prologepilog"))
    };
    let old = with_run(
        "prologepilog",
        "%1:gr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32bit ; why\n\
         INLINEASM &\"\", 1 /* sideeffect attdialect */, 4456457 /* reguse:GR64 */, %1, 13, 7\nRETQ",
    );
    let new = with_run(
        "prolog-epilog",
        "%1:gr64 = SUBREG_TO_REG %0, %subreg.sub_32bit ; why\n\
         INLINEASM &\"\", sideeffect attdialect, reguse:GR64, %1, imm, 7\nRET64",
    );
    let done = mirkit(["upgrade", "--llvm=13", "--to=23", "-"]).run_on(old.trim_end()).exits(0);
    assert_eq!(done.stdout, new);
    assert!(done.stderr.contains("no tables for LLVM 23"), "{done:?}");
    mirkit(["upgrade", "--to", "22", "-"]).run_on(&new).exits(1);
    mirkit(["upgrade", "--to", "24", "-"]).run_on(&new).exits(2);
}

#[test]
fn a_targets_new_key_tells_the_release_and_upgrade_drops_an_old_one() {
    let kernel = |keys: &str| {
        let run = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -o - %s";
        format!("{run}\n---\nname: f\n{keys}body: |\n  bb.0:\n    S_ENDPGM 0\n...\n")
    };
    for keys in
        ["machineFunctionInfo:\n  minNumAGPRs: 16\n", "prefetch-targets: [ 'bb_id 0, 0, 3' ]\n"]
    {
        assert_eq!(Checker::new().check(kernel(keys)).diagnostics(), []);
        assert!(Checker::new().with_llvm(LlvmVersion::NEWEST).check(kernel(keys)).has_errors());
    }
    let info = "machineFunctionInfo:\n  isEntryFunction: true\n";
    let old = kernel(&format!("{info}  noSignedZerosFPMath: false\n"));
    assert_eq!(Upgrader::to(LlvmVersion::NEWEST_READ).upgrade(&old).unwrap().text, kernel(info));
}
