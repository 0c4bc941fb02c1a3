//! The Python module, from a release wheel. `python/bench/measure.py` prints the rows.

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::Plan;
use crate::python;

const SMALL: &str = "fixtures/compile/program.ll";

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let (wheel, venv) = (python::wheel(sh, "release")?, folder.join("venv"));
    sh.remove_path(&venv)?;
    let bin = python::environment(sh, &venv, &[&wheel])?;
    cmd!(sh, "cargo build --release --package mirkit-python --example parse-time").run()?;

    let (large, small) = (bench.sqlite_mir()?, folder.join("small.mir"));
    cmd!(sh, "llc-22 -O2 -stop-after=finalize-isel {SMALL} -o {small}").run()?;
    // All of SQLite would take each of the calls that compile a minute or more.
    let (ir, btree) = (bench.sqlite_ir()?, folder.join("btree.ll"));
    cmd!(sh, "llvm-extract-22 -S --rfunc=^sqlite3Btree {ir} -o {btree}").run()?;
    let rust = cmd!(sh, "taskset -c 0 target/release/examples/parse-time {large}").read()?;
    let script = "python/bench/measure.py";
    cmd!(sh, "taskset -c 0 {bin}/python {script} {rust} {large} {small} {btree} {SMALL}")
        .quiet()
        .run()?;

    let native = bench.measure(Plan::REPEATED, cmd!(sh, "{mirkit} check {small}"))?;
    let hosted = bench.measure(Plan::REPEATED, cmd!(sh, "{bin}/mirkit check {small}"))?;
    let extra = 1000.0 * (hosted.seconds - native.seconds);
    hosted
        .row("the wheel's command, a small `check`", format!("{extra:.0} ms more than the binary"));
    Ok(())
}
