//! `import`, on a log that is far larger than what it keeps.

use std::fs::File;
use std::io::Write;

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let compile = cmd!(sh, "llc-22 -print-after-all fixtures/dumps/sample.ll -o /dev/null");
    let (one_compile, log) = (compile.read_stderr()? + "\n", folder.join("build.log"));
    for megabytes in [200, 2000] {
        let mut file = File::create(&log)?;
        for _ in 0..megabytes * 1_000_000 / one_compile.len() {
            file.write_all(one_compile.as_bytes())?;
        }
        let measured = bench.measure(Plan::ONCE, cmd!(sh, "{mirkit} import {log}"))?;
        let speed = format!("{:.0} MB a second", megabytes as f64 / measured.seconds);
        measured.row(&format!("`import`, a log of {megabytes} MB"), speed);
    }
    Ok(sh.remove_path(log)?)
}
