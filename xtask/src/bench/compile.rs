//! `compile`, with a pass that changes nothing.

use anyhow::{Result, ensure};
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

const FLAGS: [&str; 2] = ["-O2", "-filetype=obj"];

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let (ir, ours, llcs) = (bench.sqlite_ir()?, folder.join("compiled.o"), folder.join("whole.o"));
    let plan = Plan { runs: 3, ..Plan::ONCE };
    let compile = || cmd!(sh, "{mirkit} compile --llc llc-22 --at pre-reg-alloc=count");
    bench.build_bridge()?;

    let whole = bench.measure(plan, cmd!(sh, "llc-22 {FLAGS...} {ir} -o {llcs}"))?;
    whole.row("`llc-22`, SQLite", "");
    for (name, options) in [
        ("`compile`, `count` at one point", &[][..]),
        ("the same with `--function`", &["--function", "sqlite3_step"]),
    ] {
        let command = compile().args(options).arg(&ir).arg("-o").arg(&ours).arg("--").args(FLAGS);
        let measured = bench.measure(plan, command)?;
        ensure!(sh.read_binary_file(&ours)? == sh.read_binary_file(&llcs)?, "the object differs");
        measured.row(name, format!("{:.2} times llc", measured.seconds / whole.seconds));
    }
    Ok(())
}
