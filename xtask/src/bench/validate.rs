//! `validate` of a whole compile of SQLite, for x86-64 and AArch64.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::Bench;
use super::measure::Plan;
use crate::packages;

/// Keeps the verdicts in the file `$0`. "Cannot tell" is a result too.
const KEEP_VERDICTS: &str = r#""$@" > "$0"; test $? != 2"#;

pub fn run(bench: &Bench) -> Result<()> {
    on_x86(bench)?;
    whole_compile(bench, "AArch64", &sqlite_for_aarch64(bench)?)
}

pub fn on_x86(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, .. } = bench;
    // This builds the bridge, if need be.
    let warm_up = cmd!(sh, "{mirkit} trace --llc llc-22 - -- -O2").quiet().ignore_stdout();
    warm_up.stdin("define i32 @f(i32 %x) {\nret i32 %x\n}").run()?;
    whole_compile(bench, "x86-64", &bench.sqlite_ir()?)
}

fn whole_compile(bench: &Bench, target: &str, ir: &Path) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let (plan, verdicts) = (Plan { cores: 2, ..Plan::ONCE }, folder.join(format!("{target}.json")));
    let llc = bench.measure(plan, cmd!(sh, "llc-22 -O2 {ir} -o -"))?;
    llc.row(&format!("`llc-22`, SQLite for {target}"), format!("{:.1} s of CPU", llc.cpu_seconds));

    let validate = cmd!(sh, "sh -c {KEEP_VERDICTS} {verdicts} {mirkit} validate --llc llc-22");
    let ours = bench.measure(plan, validate.arg(ir).args(["--format", "json", "--", "-O2"]))?;
    let document: Value = serde_json::from_str(&sh.read_file(&verdicts)?)?;
    let count = |verdict| document["pairs"][verdict].as_f64().context("a count of pairs");
    let (cleared, untold) = (count("cleared")?, count("cannot_tell")?);
    ensure!(count("different")? == 0.0, "there are alarms in {}", verdicts.display());
    let note = format!(
        "{:.1} times llc, and {:.1} times its CPU; no alarm, {cleared} of {} pairs cleared ({:.1}%)",
        ours.seconds / llc.seconds,
        ours.cpu_seconds / llc.cpu_seconds,
        cleared + untold,
        100.0 * cleared / (cleared + untold),
    );
    ours.row("`validate`, two cores", note);
    Ok(())
}

fn sqlite_for_aarch64(bench: &Bench) -> Result<PathBuf> {
    let (sh, ir) = (bench.sh, bench.folder.join("sqlite3.aarch64.ll"));
    if !ir.exists() {
        packages::install(sh, &["libc6-dev-arm64-cross"])?;
        let source = bench.sqlite_source()?;
        let target = ["--target=aarch64-linux-gnu", "-isystem", "/usr/aarch64-linux-gnu/include"];
        cmd!(sh, "clang-22 {target...} -O2 -S -emit-llvm {source} -o {ir}").run()?;
    }
    Ok(ir)
}
