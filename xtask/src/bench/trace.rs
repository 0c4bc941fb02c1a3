//! `trace` of all of SQLite, and its page in Chromium.

use anyhow::{Result, bail};
use xshell::cmd;

use super::Bench;
use super::measure::Plan;
use crate::packages;

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    packages::install_for_javascript(sh)?;
    let (ir, page) = (bench.sqlite_ir()?, folder.join("trace.html"));
    let trace = || cmd!(sh, "{mirkit} trace --llc llc-22");
    // This builds the bridge, if need be.
    trace().arg("-").stdin("define void @f() {\nret void\n}").quiet().ignore_stdout().run()?;

    let plan = Plan { cores: 2, ..Plan::ONCE };
    let llc = bench.measure(plan, cmd!(sh, "llc-22 -O2 {ir} -o -"))?;
    llc.row("`llc-22`, SQLite", format!("{:.1} s of CPU", llc.cpu_seconds));
    let traced = bench.measure(plan, trace().arg(&ir).arg("-o").arg(&page).args(["--", "-O2"]))?;
    let note = format!(
        "{:.1} times llc, and {:.1} times its CPU; a page of {:.0} MB",
        traced.seconds / llc.seconds,
        traced.cpu_seconds / llc.cpu_seconds,
        page.metadata()?.len() as f64 / 1e6,
    );
    traced.row("`trace`, two cores", note);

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
