//! `diff`, on SQLite and on functions that are hard to align.

use std::fmt::Write;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::Bench;
use super::measure::Plan;
use super::scaling::Random;

const SAME: Plan = Plan { runs: 3, ..Plan::ONCE };
const DIFFERENT: Plan = Plan { exit_code: 1, ..SAME };

pub fn on_sqlite(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let mir = bench.sqlite_mir()?;
    let text = sh.read_file(&mir)?;
    let edited = folder.join("sqlite3-edited.mir");
    sh.write_file(&edited, with_insertions(&text))?;
    let shown = cmd!(sh, "{mirkit} diff -U0 {mir} {edited}").ignore_status().read()?;
    let changed = shown.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).count();
    ensure!(changed == text.matches(RETURN).count(), "{changed} lines show as changed");

    let same = bench.measure(SAME, cmd!(sh, "{mirkit} diff {mir} {mir}"))?;
    same.row("`diff`, SQLite against itself", "");
    let different = bench.measure(DIFFERENT, cmd!(sh, "{mirkit} diff {mir} {edited}"))?;
    different
        .row("`diff`, SQLite against a renumbered copy", format!("finds {changed} insertions"));
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    on_sqlite(bench)?;
    for length in [50_000, 100_000, 200_000] {
        let [old, new] = [1, 2].map(|seed| folder.join(format!("unrelated-{seed}.mir")));
        sh.write_file(&old, random_function(length, 1)?)?;
        sh.write_file(&new, random_function(length, 2)?)?;
        let measured = bench.measure(DIFFERENT, cmd!(sh, "{mirkit} diff {old} {new}"))?;
        let note = format!("{:.1} µs an instruction", measured.seconds * 1e6 / length as f64);
        measured.row(&format!("`diff`, two unrelated functions of {length} instructions"), note);
    }
    Ok(())
}

const RETURN: &str = "\n    RET ";

/// An instruction ahead of each return, and other numbers for all virtual registers.
fn with_insertions(text: &str) -> String {
    let (ir, functions) = text.split_once("\n...\n").unwrap_or(("", text));
    let mut edited = format!("{ir}\n...\n");
    for document in functions.split_inclusive("\n...\n") {
        let (registers, rest) = document.split_at(document.find("\nliveins:").unwrap_or(0));
        let renumbered = registers.replace("{ id: ", "{ id: 1") + rest;
        for (index, piece) in
            renumbered.replace(RETURN, "\n    NOOP\n    RET ").split('%').enumerate()
        {
            let is_register = piece.starts_with(|c: char| c.is_ascii_digit());
            edited.extend([
                if index == 0 {
                    ""
                } else if is_register {
                    "%1"
                } else {
                    "%"
                },
                piece,
            ]);
        }
    }
    edited
}

/// Few opcodes and many registers, so that almost every line resembles many others.
fn random_function(length: usize, seed: u64) -> Result<String> {
    let mut random = Random(seed);
    let mut text = String::from("name: f\nbody: |\n  bb.0:\n    %0:gr32 = MOV32ri 0\n");
    for def in 1..length {
        let opcode = random.opcode();
        let (left, right) = (random.below(def), random.below(def));
        writeln!(text, "    %{def}:gr32 = {opcode} %{left}, %{right}, implicit-def $eflags")?;
    }
    Ok(text)
}
