//! The headline figures, as one table.

use std::path::Path;

use anyhow::Result;
use xshell::cmd;

use super::measure::{Measured, Plan};
use super::scaling::{PASSES, RUN_LINE, Random, instructions, loops};
use super::{Bench, diff, lsp, pressure, resume, trace, validate};

pub fn run(bench: &Bench) -> Result<()> {
    let llc = bench.llc_reprints_sqlite()?;
    let format = format_and_check(bench, "SQLite", &bench.sqlite_mir()?, llc)?;
    diff::on_sqlite(bench)?;
    pressure::on_sqlite(bench, format)?;
    without_ir(bench)?;
    million_instructions(bench)?;
    lsp::run(bench)?;
    resume::run(bench)?;
    validate::on_x86(bench)?;
    trace::run(bench)
}

/// Returns the measurement of `fmt`.
fn format_and_check(bench: &Bench, name: &str, file: &Path, llc: Measured) -> Result<Measured> {
    let Bench { sh, mirkit, .. } = bench;
    let format = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} fmt {file}"))?;
    format.row(&format!("`fmt`, {name}"), format.beside(llc));
    let check = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} check {file}"))?;
    check.row(&format!("`check`, {name}"), check.beside(llc));
    Ok(format)
}

/// Much of llc's time on SQLite is owed to the IR, which mirkit keeps as text.
fn without_ir(bench: &Bench) -> Result<()> {
    let (sh, file) = (bench.sh, bench.folder.join("without-ir.mir"));
    let functions = (0..1600).map(|number| loops(&format!("f{number}"), 40));
    sh.write_file(&file, RUN_LINE.to_owned() + &functions.collect::<String>())?;
    let reprint = cmd!(sh, "llc-22 -mtriple=x86_64-- -run-pass=none {file} -o -");
    let llc = bench.measure(Plan::REPEATED, reprint)?;
    llc.row("`llc-22 -run-pass=none`, a file without IR", "1,600 made-up functions of 320 lines");
    format_and_check(bench, "without IR", &file, llc).map(drop)
}

/// They are one function, so nothing is gained by taking a function at a time.
fn million_instructions(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let _inside = sh.push_dir(folder);
    for (file, seed) in [("a.mir", 1), ("unrelated.mir", 2)] {
        sh.write_file(file, instructions(1_000_000, &mut Random(seed)))?;
    }
    let measure = |arguments: &str, exit_code| {
        // A virtual machine can be slow to hand out a gigabyte, in the first runs above all.
        let plan = Plan { runs: 7, exit_code, ..Plan::ONCE };
        bench.measure(plan, sh.cmd(mirkit).args(arguments.split(' ')))
    };
    let (print, check) = (measure("print a.mir", 0)?, measure("check a.mir", 0)?);
    print.row("`print`, a million instructions", "");
    check.row("`check`, the same", "");
    for (name, ours) in [
        ("`opt`, the same through seven passes", measure(PASSES, 0)?),
        ("`diff`, the same against unrelated code", measure("diff a.mir unrelated.mir", 1)?),
    ] {
        let (time, memory) = (ours.seconds / check.seconds, ours.megabytes / print.megabytes);
        ours.row(
            name,
            format!("{time:.1} times `check`'s time, {memory:.2} times `print`'s memory"),
        );
    }
    Ok(())
}
