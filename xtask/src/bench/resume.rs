//! `stop` and `resume`.

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

const PASS: &str = "machine-scheduler";
const FLAGS: [&str; 2] = ["-O2", "-filetype=obj"];
/// The edit: this instruction goes before the last return in the file.
const MARKER: &str = r#"INLINEASM &".ascii \22edited by the benchmark\22", 1"#;

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let (ir, checkpoint, object) =
        (bench.sqlite_ir()?, folder.join("stop.mir"), folder.join("resumed.o"));
    let plan = Plan { runs: 3, ..Plan::ONCE };
    bench.build_bridge()?;

    let own_stop =
        bench.measure(Plan::ONCE, cmd!(sh, "llc-22 {FLAGS...} -stop-after={PASS} {ir} -o -"))?;
    own_stop.row("`llc-22 -stop-after`, SQLite", "");
    let stop =
        cmd!(sh, "{mirkit} stop --llc llc-22 --after {PASS} {ir} -o {checkpoint} -- {FLAGS...}");
    let stop = bench.measure(plan, stop)?;
    stop.row("`stop`", format!("{:.2} times llc's -stop-after", stop.seconds / own_stop.seconds));

    let mut text = sh.read_file(&checkpoint)?;
    let at = text.rfind("    RET ").context("the checkpoint has no return")?;
    text.insert_str(at, &format!("    {MARKER}\n"));
    sh.write_file(&checkpoint, text)?;
    let whole = bench.measure(plan, cmd!(sh, "llc-22 {FLAGS...} {ir} -o -"))?;
    whole.row("`llc-22`, uninterrupted", "");
    let resume =
        bench.measure(plan, cmd!(sh, "{mirkit} resume --llc llc-22 {checkpoint} -o {object}"))?;
    let has_edit =
        String::from_utf8_lossy(&sh.read_binary_file(&object)?).contains("edited by the benchmark");
    ensure!(has_edit, "`resume` lost the edit");
    resume.row(
        "`resume`, one function edited",
        format!("{:.2} times llc", resume.seconds / whole.seconds),
    );
    Ok(())
}
