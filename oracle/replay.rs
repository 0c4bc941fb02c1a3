//! Holds the interpreter to the recorded answers, with no llc and no emulator.

use mirkit::execute::{Inst, Meanings};
use mirkit::model::{LlvmVersion, Name};
use mirkit::target::tables::TableSet;
use rayon::prelude::*;

use crate::answer;
use crate::instance::Instance;
use crate::interpreter::Interpreter;
use crate::recording::{Entry, Recording};
use crate::targets::{self, Target};

/// The quick test replays about this many opcodes of each recording.
const SAMPLE: usize = 150;
const REMEDY: &str = "mend the meanings, then run `cargo xtask oracle --record`";

/// Each recording. The newest release has one for every target.
fn recordings() -> Vec<(&'static Target, LlvmVersion, Recording)> {
    let all =
        targets::ALL.into_iter().flat_map(|target| LlvmVersion::all().map(move |it| (target, it)));
    let wanted = all.filter(|&(target, llvm)| {
        llvm == LlvmVersion::NEWEST || Recording::path(target, llvm).exists()
    });
    wanted
        .map(|(target, llvm)| {
            (target, llvm, Recording::read(&Recording::path(target, llvm)).unwrap())
        })
        .collect()
}

fn agrees(interpreter: &Interpreter<'_>, opcode: &str, entry: &Entry) -> bool {
    let Entry::Agrees { seeds, digest } = entry else { return true };
    let instances =
        seeds.iter().map(|&seed| Instance::new(interpreter, Name::from(opcode).as_str(), seed).0);
    answer::digest(interpreter.run_all(instances.collect()).iter().flatten()) == *digest
}

fn replay(sample: usize) {
    let (tables, meanings) = (TableSet::built_in(), Meanings::built_in());
    let mut wrong = Vec::new();
    for (target, llvm, recording) in recordings() {
        let interpreter = Interpreter::new(target, &tables, llvm, &meanings);
        let answered =
            Vec::from_iter(recording.0.iter().filter(|it| matches!(it.1, Entry::Agrees { .. })));
        assert!(!answered.is_empty(), "{} {llvm} has no answers", target.name);
        let chosen = answered.par_iter().step_by(answered.len().div_ceil(sample));
        let failed = chosen.filter(|(opcode, entry)| !agrees(&interpreter, opcode, entry));
        wrong.par_extend(failed.map(|(opcode, _)| format!("{} {llvm} {opcode}", target.name)));
    }
    assert!(wrong.is_empty(), "these no longer give the recorded answers; {REMEDY}: {wrong:#?}");
}

#[test]
fn a_sample_of_the_meanings_gives_the_recorded_answers() {
    replay(SAMPLE);
}

#[test]
#[ignore = "takes minutes"]
fn every_meaning_gives_the_recorded_answers() {
    replay(usize::MAX);
}

#[test]
fn every_meaning_has_an_answer_or_a_reason_for_none() {
    let (tables, meanings) = (TableSet::built_in(), Meanings::built_in());
    let unchecked = |(target, llvm, recording): (&'static Target, _, Recording)| {
        let interpreter = Interpreter::new(target, &tables, llvm, &meanings);
        let missing = interpreter.known_opcodes(|it| !recording.0.contains_key(it));
        missing.into_iter().map(move |it| format!("{} {llvm} {it}", target.name))
    };
    let unchecked: Vec<_> = recordings().into_par_iter().flat_map_iter(unchecked).collect();
    assert!(unchecked.is_empty(), "no processor has confirmed these; {REMEDY}: {unchecked:#?}");
}

type Meaning = for<'a> fn(Inst<'a>);

/// Each slip must fail, and the same meaning without it must pass.
#[test]
fn planted_errors_are_caught() {
    let plants: [(&str, &str, Meaning, Meaning); 6] = [
        (
            "riscv64",
            "ADDW",
            |it| it.write(0, (it.input(1, 32) + it.input(2, 32)).sext(64)),
            |it| it.write(0, (it.input(1, 32) + it.input(2, 32)).zext(64)),
        ),
        // Only equal operands show this one.
        (
            "riscv64",
            "SLTU",
            |it| it.write(0, it.read(1).ult(it.read(2)).zext(64)),
            |it| it.write(0, (!it.read(2).ult(it.read(1))).zext(64)),
        ),
        (
            "riscv32",
            "SH",
            |it| it.store(it.read(1) + it.input(2, 32), it.input(0, 16)),
            |it| it.store(it.read(1) + it.input(2, 32), it.input(0, 32)),
        ),
        // A meaning cannot pass by claiming less.
        ("x86_64", "NOT32r", |it| it.write(0, !it.read(1)), |it| it.write(0, it.undefined(32))),
        ("x86_64", "MOV16rr", |it| it.write(0, it.read(1)), |it| it.write_clearing(0, it.read(1))),
        (
            "aarch64",
            "MSUBXrrr",
            |it| it.write(0, it.read(3) - it.read(1) * it.read(2)),
            |it| it.write(0, it.read(1) * it.read(2) - it.read(3)),
        ),
    ];
    let tables = TableSet::built_in();
    for (name, opcode, right, wrong) in plants {
        let target = targets::ALL.into_iter().find(|it| it.name == name).unwrap();
        let recording = Recording::read(&Recording::path(target, LlvmVersion::NEWEST)).unwrap();
        let passes = |meaning: Meaning| {
            let mut meanings = Meanings::built_in();
            meanings.define(opcode, move |inst| {
                meaning(inst);
                Some(())
            });
            let interpreter = Interpreter::new(target, &tables, LlvmVersion::NEWEST, &meanings);
            agrees(&interpreter, opcode, &recording.0[opcode])
        };
        assert_eq!((passes(right), passes(wrong)), (true, false), "{name} {opcode}");
    }
}
