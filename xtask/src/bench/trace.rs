//! `trace` of a small file and of SQLite, and the latter's page in Chromium.

use anyhow::{Result, bail};
use xshell::cmd;

use super::measure::Plan;
use super::{Bench, SMALL_IR};
use crate::packages;

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    packages::install_for_javascript(sh)?;
    let (ir, page) = (bench.sqlite_ir()?, folder.join("trace.html"));
    bench.build_bridge()?;
    for (name, ir) in [("a small file", SMALL_IR.as_ref()), ("SQLite", ir.as_path())] {
        let llc = bench.measure(Plan::REPEATED, cmd!(sh, "llc-22 -O2 {ir} -o -"))?;
        let trace = cmd!(sh, "{mirkit} trace --llc llc-22 {ir} -o {page} -- -O2");
        let traced = bench.measure(Plan::REPEATED, trace)?;
        let (ratio, size) = (traced.seconds / llc.seconds, page.metadata()?.len() as f64 / 1e6);
        traced.row(
            &format!("`trace`, {name}"),
            format!("{ratio:.1} times llc; a page of {size:.1} MB"),
        );
    }

    let chromium = cmd!(sh, "which chromium").quiet().read()?;
    let timing = cmd!(sh, "node tests/browser/timing.mjs {page} sqlite3VdbeExec");
    for line in timing.env("BROWSER", chromium).quiet().read()?.lines() {
        let [what, seconds, cpu] = Vec::from_iter(line.split('\t'))[..] else {
            bail!("timing.mjs printed `{line}`");
        };
        let (seconds, cpu) = (seconds.parse::<f64>()?, cpu.parse::<f64>()?);
        println!("| {what} | {seconds:.3} | | Chromium; {cpu:.3} s of CPU in the page's thread |");
    }
    Ok(())
}
