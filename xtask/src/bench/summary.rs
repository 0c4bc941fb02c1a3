//! The headline figures, as one table.

use std::path::Path;

use anyhow::Result;
use xshell::cmd;

use super::measure::{Measured, Plan};
use super::scaling::{PASSES, RUN_LINE, Random, instructions, loops};
use super::{Bench, bisect, diff, lsp, pressure, project, python, resume, trace, validate};

const OTHER_COMMANDS: [&str; 6] =
    ["print", "roundtrip", "json", "cfg", "simplify", "opt --passes renumber,strip-kill-flags"];

pub fn run(bench: &Bench) -> Result<()> {
    for pass in ["finalize-isel", "prologepilog"] {
        let name = format!("SQLite after `{pass}`");
        check(bench, &name, &bench.sqlite_after(pass)?, pass, &[])?;
    }
    let format = format(bench, "SQLite", &bench.sqlite_mir()?, bench.llc_reprints_sqlite()?)?;
    diff::on_sqlite(bench)?;
    pressure::on_sqlite(bench, format)?;
    for command in OTHER_COMMANDS {
        let command_line =
            bench.sh.cmd(&bench.mirkit).args(command.split(' ')).arg(bench.sqlite_mir()?);
        bench.measure(Plan::REPEATED, command_line)?.row(&format!("`{command}`, SQLite"), "");
    }
    without_ir(bench)?;
    million_instructions(bench)?;
    lsp::run(bench)?;
    resume::run(bench)?;
    super::run::run(bench)?;
    validate::run(bench)?;
    trace::run(bench)?;
    bisect::run(bench)?;
    project::run(bench)?;
    python::parse_and_visit(bench)
}

fn check(bench: &Bench, name: &str, file: &Path, pass: &str, llc_flags: &[&str]) -> Result<()> {
    let (Bench { sh, mirkit, .. }, llc) = (bench, bench.llc_loads(file, pass, llc_flags)?);
    llc.row(&format!("llc loads and verifies {name}"), "");
    let check = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} check {file}"))?;
    check.row("`check`, the same", check.beside(llc));
    Ok(())
}

fn format(bench: &Bench, name: &str, file: &Path, llc: Measured) -> Result<Measured> {
    let Bench { sh, mirkit, .. } = bench;
    let format = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} fmt {file}"))?;
    format.row(&format!("`fmt`, {name}"), format.beside(llc));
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
    format(bench, "without IR", &file, llc)?;
    check(bench, "the file without IR", &file, "finalize-isel", &["-mtriple=x86_64--"])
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
