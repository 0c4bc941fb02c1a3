//! `pressure`, which computes liveness for every register.

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::{Measured, Plan};

/// A name, the smaller count, and the body with that many.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 2] = [("blocks", 20_000, blocks), ("live registers", 20_000, registers)];

pub fn on_sqlite(bench: &Bench, format: Measured) -> Result<()> {
    let (Bench { sh, mirkit, .. }, mir) = (bench, bench.sqlite_mir()?);
    let sqlite = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} pressure {mir}"))?;
    sqlite.row("`pressure`, SQLite", format!("{:.1} times `fmt`", sqlite.seconds / format.seconds));
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    let (Bench { sh, mirkit, .. }, mir) = (bench, bench.sqlite_mir()?);
    on_sqlite(bench, bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} fmt {mir}"))?)?;

    let measure = |file| bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} pressure {file}"));
    let file = bench.folder.join("pressure.mir");
    for (name, count, body) in SHAPES {
        let with = |count| {
            let head = "# RUN: llc -mtriple=x86_64\nname: f\nbody: |\n  bb.0:\n";
            sh.write_file(&file, head.to_owned() + &body(count))?;
            measure(file.clone())
        };
        let (fewer, more) = (with(count)?, with(10 * count)?);
        let growth = format!("{:.1} times as long as a tenth", more.seconds / fewer.seconds);
        more.row(&format!("`pressure`, {} {name}", 10 * count), growth);
    }
    Ok(())
}

/// Small loops in a row. Each makes a value for the next, and eight values outlive them all.
fn blocks(count: usize) -> String {
    let block = |n| {
        format!(
            "  bb.{n}:\n    %{}:gr32 = ADD32rr %{}, %{}, implicit-def $eflags\n    \
             JCC_1 %bb.{n}, 5, implicit $eflags\n",
            n + 8,
            n + 7,
            n % 8
        )
    };
    defs(9) + &(1..count).map(block).collect::<String>()
}

/// Values that are all live at once.
fn registers(count: usize) -> String {
    defs(count) + &(0..count).map(|n| format!("    $eax = COPY %{n}\n")).collect::<String>()
}

fn defs(count: usize) -> String {
    (0..count).map(|n| format!("    %{n}:gr32 = MOV32ri {n}\n")).collect()
}
