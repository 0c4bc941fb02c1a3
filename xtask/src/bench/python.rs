//! The Python module, from a release wheel. `python/bench/measure.py` prints the rows.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use super::measure::{Plan, row};
use super::{Bench, SMALL_IR};
use crate::python;

const SCRIPT: &str = "python/bench/measure.py";

/// The two rows that the others are held to, and the Rust library's own.
pub fn parse_and_visit(bench: &Bench) -> Result<()> {
    measure(bench, &[]).map(drop)
}

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let small = folder.join("small.mir");
    cmd!(sh, "llc-22 -O2 -stop-after=finalize-isel {SMALL_IR} -o {small}").run()?;
    // All of SQLite would take each of the calls that compile a minute or more.
    let (ir, btree) = (bench.sqlite_ir()?, folder.join("btree.ll"));
    cmd!(sh, "llvm-extract-22 -S --rfunc=^sqlite3Btree {ir} -o {btree}").run()?;
    let bin = measure(bench, &[&small, &btree, SMALL_IR.as_ref()])?;

    let native = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} check {small}"))?;
    let hosted = bench.measure(Plan::REPEATED, cmd!(sh, "{bin}/mirkit check {small}"))?;
    let extra = 1000.0 * (hosted.seconds - native.seconds);
    hosted
        .row("the wheel's command, a small `check`", format!("{extra:.0} ms more than the binary"));
    Ok(())
}

/// Runs the script on SQLite and on `more` inputs. Returns the folder with the wheel's programs.
fn measure(bench: &Bench, more: &[&Path]) -> Result<PathBuf> {
    let Bench { sh, folder, .. } = bench;
    let (wheel, venv) = (python::wheel(sh, "release")?, folder.join("venv"));
    sh.remove_path(&venv)?;
    let bin = python::environment(sh, &venv, &[&wheel])?;
    cmd!(sh, "cargo build --release --package mirkit-python --example parse-time").run()?;

    let (large, parse) = (bench.sqlite_mir()?, "target/release/examples/parse-time");
    let rust = cmd!(sh, "taskset -c 0 {parse} {large} 9").read()?;
    let megabytes = bench.measure(Plan::ONCE, cmd!(sh, "{parse} {large} 1"))?.megabytes;
    row("`mirkit::parse` in Rust, SQLite", rust.parse()?, megabytes, "holds the whole module");
    cmd!(sh, "taskset -c 0 {bin}/python {SCRIPT} {rust} {large} {more...}").quiet().run()?;
    Ok(bin)
}
