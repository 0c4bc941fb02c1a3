//! Large files are read with fewer models in memory, and must give what small ones do.

use std::fs;

use mirkit::analysis::{Analyses, Reg};
use mirkit::check::Checker;
use mirkit::model::yaml::{Member, Value};
use mirkit::model::{Block, Function, Instruction, MemoryOperand, Name, Operand};
use mirkit::pass::{Options, PassBuilder};
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;

use crate::support::{Run, fixture, mirkit, read};

/// A model is mostly these, so a field that is added to one costs memory in every command.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_main_types_stay_small() {
    macro_rules! sizes {
        ($($ty:ty: $limit:literal,)*) => { [$((stringify!($ty), size_of::<$ty>(), $limit)),*] };
    }
    let sizes = sizes! {
        Option<Name>: 4,
        Operand: 32,
        MemoryOperand: 184,
        Instruction: 64,
        Block: 168,
        Value: 16,
        Member: 32,
        Function: 320,
    };
    assert!(sizes.iter().all(|(_, size, limit)| size <= limit), "{sizes:?}");
}

/// `text` and then a comment, which can make it large enough to be read a function at a time.
fn padded(text: &str, is_large: bool) -> String {
    format!("{text}\n...\n#{}\n", "-".repeat(if is_large { 1 << 20 } else { 1 }))
}

#[test]
fn check_finds_the_same_in_a_large_file() {
    let folders = ["check", "invalid", "verify"].map(|it| fixture(it).read_dir().unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "mir")) {
        let [small, large] = [false, true].map(|it| Checker::new().check(padded(&read(&path), it)));
        assert_eq!(large.diagnostics(), small.diagnostics(), "{}", path.display());
        assert_eq!(large.unchecked(), small.unchecked(), "{}", path.display());
        count += small.diagnostics().len();
    }
    assert!(count > 100);
}

/// In a large file, `check` first guesses that all functions parse, and are for the first one's release.
#[test]
fn check_takes_back_a_wrong_guess_about_later_functions() {
    let function = |name: &str, keys: &str, line: &str| {
        format!("---\nname: {name}\n{keys}body: |\n  bb.0:\n    {line}\n...\n")
    };
    let run_line = "# RUN: llc -mtriple=x86_64\n";
    let first = function("f", "frameInfo:\n  savePoint: []\n", "$eax = COPY $nowhere");
    let later = [
        function("g", "", "RET64"),
        function("g", "", "RET64 ("),
        function("g", "name: f\n", "RET64"),
        function("g", "", "%0:_(i32) = G_IMPLICIT_DEF"),
        function("g", "hasEHCatchret: false\n", "RET64"),
        "---\nname: g\nbody:\n  bb.0:\n...\n".to_owned(),
        "---\nname: g\nbody: \"bb.0:\\n  $EAX = MOV32ri 1\"\n...\n".to_owned(),
    ];
    for later in later {
        let text = format!("{run_line}{first}{later}");
        let [small, large] = [false, true].map(|it| Checker::new().check(padded(&text, it)));
        assert!(small.has_errors());
        assert_eq!(large.diagnostics(), small.diagnostics(), "{later}");
    }
}

#[test]
fn each_command_gives_the_same_for_a_large_file() {
    let commands = [
        "print -",
        "json -",
        "json --analyses -",
        "pressure -",
        "pressure --annotate -",
        "cfg -",
        "simplify -",
        "opt --no-verify --passes renumber,strip-kill-flags -",
    ];
    let (text, filler) = (read(fixture("verify/flow.mir")), "-".repeat(1 << 20));
    for command in commands {
        let [small, large] = [false, true].map(|is_large| {
            let finished = mirkit(command.split(' ')).run_on(padded(&text, is_large));
            (finished.code, finished.stdout.replace(&filler, "-"))
        });
        assert!(small.1.contains("after_return"), "{command}");
        assert_eq!(large, small, "{command}");
    }
    let respaced = padded(&text.replace(" = ", "  =  "), true);
    assert!(!mirkit::roundtrip::prove(respaced, None).unwrap().is_in_llc_layout);
}

/// Liveness and the verifier take registers 128 at a time.
#[test]
fn each_of_many_registers_has_its_own_range() {
    const COUNT: usize = 300;
    let lines = |line: &dyn Fn(usize) -> String| String::from_iter((0..COUNT).map(line));
    let defs = lines(&|n| format!("    %{n}:gr32 = MOV32ri {n}\n"));
    let early =
        lines(&|n| format!("    $eax = COPY {}%{n}\n", if n % 100 == 99 { "killed " } else { "" }));
    let late = lines(&|n| match n % 3 {
        0 => format!("    $al = COPY %{n}.sub_8bit\n"),
        1 => format!("    $eax = COPY %{n}\n"),
        _ => String::new(),
    });
    let text = format!(
        "# RUN: llc -mtriple=x86_64\nname: f\ntracksRegLiveness: true\nbody: |\n  \
         bb.0:\n{defs}  bb.1:\n{early}  bb.2:\n  bb.3:\n{late}    RET 0\n"
    );
    let report = Checker::new().check(&text);
    let messages = Vec::from_iter(report.diagnostics().iter().map(|it| it.message()));
    assert_eq!(messages, [99, 199].map(|n| format!("`%{n}` is read after it is `killed`")));

    let (module, set) = (mirkit::parse(text).module, TableSet::built_in());
    let (function, machine) = (module.function("f").unwrap(), Machine::of(&module, &set).unwrap());
    let analyses = Analyses::new(function, &machine).unwrap();
    let (view, block) = (analyses.view(), function.block_numbered(2).unwrap());
    let live = analyses.liveness().live_ins(view, block).virtuals.iter();
    let is_whole = live.map(|&(it, lanes)| (it.index(), lanes == view.lanes(Reg::Virtual(it))));
    assert!(is_whole.eq((0..COUNT).filter(|n| n % 3 != 2).map(|n| (n, n % 3 == 1))));
}

#[test]
fn diff_shows_the_same_for_large_files() {
    let (folder, text) = (tempfile::tempdir().unwrap(), read(fixture("verify/flow.mir")));
    let edited = text.replacen("gr32", "gr64", 3).replace("name: after_return", "name: other");
    let shown = |new: &str, sizes: [bool; 2]| {
        let old = folder.path().join("old.mir");
        fs::write(&old, padded(&text, sizes[0])).unwrap();
        let finished = mirkit(["diff", old.to_str().unwrap(), "-"]).run_on(padded(new, sizes[1]));
        (finished.code, finished.stdout)
    };
    let expected = shown(&edited, [false, false]);
    assert!(["(added)", "(removed)", "gr64"].iter().all(|it| expected.1.contains(it)));
    for sizes in [[true, true], [true, false], [false, true]] {
        assert_eq!(shown(&edited, sizes), expected);
        assert_eq!(shown(&text, sizes), (0, String::new()));
    }
}

#[test]
fn a_function_that_is_most_of_a_large_file_is_checked_and_compared() {
    let text = |value: &str| {
        let filler = format!("    ;{}\n", "-".repeat(1 << 20));
        let head = "# RUN: llc -mtriple=x86_64\nname: f\nbody: |\n  bb.0:\n";
        format!("{head}{filler}    $eax = MOV32ri {value}\n    RET64 $eax\n")
    };
    let report = Checker::new().check(text("$edi"));
    assert_eq!(Vec::from_iter(report.diagnostics().iter().map(|it| it.code())), ["operand_kind"]);

    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old.mir");
    fs::write(&old, text("1")).unwrap();
    let shown = mirkit(["diff", old.to_str().unwrap(), "-"]).run_on(text("2")).exits(1).stdout;
    assert!(shown.contains("-    $eax = MOV32ri 1\n+    $eax = MOV32ri 2\n"), "{shown}");
}

#[test]
fn opt_keeps_the_spelling_of_a_huge_function() {
    const PASSES: &str = "strip-kill-flags,verify,renumber";
    let filler = "    ;\r\n".repeat(100_000);
    let text = format!(
        "# RUN: llc -mtriple=x86_64\r\nname:  f\r\nbody: |\r\n  bb.3:\r\n{filler}    \
         $eax = COPY killed $edi\r\n    RET64   $eax ; last"
    );
    let mut module = mirkit::parse(&text).module;
    PassBuilder::new().parse(PASSES).unwrap().run(&mut module, &Options::default()).unwrap();
    let expected = text.replace("bb.3", "bb.0").replace("killed ", "");
    assert!(module.to_string() == expected);
    assert!(mirkit(["opt", "-", "--passes", PASSES]).run_on(&text).exits(0).stdout == expected);
}
