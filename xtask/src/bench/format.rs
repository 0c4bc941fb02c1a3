//! `fmt` and `roundtrip`.

use anyhow::{Result, ensure};
use xshell::cmd;

use super::Bench;
use super::measure::{Measured, Plan};

const TURNS: usize = 31;

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, .. } = bench;
    let mir = bench.sqlite_mir()?;
    let formatted = cmd!(sh, "{mirkit} fmt {mir}").output()?.stdout;
    ensure!(formatted == sh.read_binary_file(&mir)?, "`fmt` changed what llc wrote");

    let llc = bench.llc_reprints_sqlite()?;
    // A shared machine changes speed from second to second, so one core and two take turns.
    let on = |cores| bench.measure(Plan { cores, ..Plan::ONCE }, cmd!(sh, "{mirkit} fmt {mir}"));
    let turns: Result<(Vec<_>, Vec<_>)> = (0..TURNS).map(|_| Ok((on(1)?, on(2)?))).collect();
    let (one, two) = turns.map(|(one, two)| (Measured::median(one), Measured::median(two)))?;
    one.row("`fmt`, one core", one.beside(llc));
    two.row("`fmt`, two cores", format!("{:.2} times one core", one.seconds / two.seconds));
    let cat = bench.measure(Plan::REPEATED, cmd!(sh, "cat {mir}"))?;
    cat.row("`cat`", format!("`fmt` takes {:.0} times as long", one.seconds / cat.seconds));

    if let Some(corpus) = &bench.corpus {
        let sizes = cmd!(sh, "find {corpus} -name '*.mir' -printf '%s\n'").read()?;
        let bytes = sizes.lines().map(str::parse::<f64>).sum::<Result<f64, _>>()?;
        // Real test suites hold files that are wrong on purpose.
        let status = cmd!(sh, "{mirkit} roundtrip {corpus}").ignore_status().output()?.status;
        let plan = Plan { runs: 3, exit_code: status.code().unwrap_or(0).min(1), ..Plan::ONCE };
        let all = bench.measure(plan, cmd!(sh, "{mirkit} roundtrip {corpus}"))?;
        all.row("`roundtrip`, corpus, one core", format!("{:.0} MB/s", bytes / 1e6 / all.seconds));
    }
    Ok(())
}
