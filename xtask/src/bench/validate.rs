//! `validate` of a whole compile: of a small file, and of SQLite for each target that can be run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::measure::Plan;
use super::{Bench, SMALL_IR};
use crate::packages;

/// Keeps the verdicts in the file `$0`. "Cannot tell" is a result too.
const KEEP_VERDICTS: &str = r#""$@" > "$0"; test $? != 2"#;

pub fn run(bench: &Bench) -> Result<()> {
    bench.build_bridge()?;
    whole_compile(bench, "a small file", SMALL_IR.as_ref())?;
    whole_compile(bench, "SQLite for x86_64", &bench.sqlite_ir()?)?;
    for (arch, debian_arch) in [("aarch64", "arm64"), ("riscv64", "riscv64")] {
        let ir = cross_compiled_sqlite(bench, arch, debian_arch)?;
        whole_compile(bench, &format!("SQLite for {arch}"), &ir)?;
    }
    Ok(())
}

fn whole_compile(bench: &Bench, name: &str, ir: &Path) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let (plan, verdicts) =
        (Plan { cores: 2, ..Plan::REPEATED }, folder.join(format!("{name}.json")));
    let llc = bench.measure(plan, cmd!(sh, "llc-22 -O2 {ir} -o -"))?;
    llc.row(&format!("llc compiles {name}"), "");

    let validate = cmd!(sh, "sh -c {KEEP_VERDICTS} {verdicts} {mirkit} validate --llc llc-22");
    let ours = bench.measure(plan, validate.arg(ir).args(["--format", "json", "--", "-O2"]))?;
    let document: Value = serde_json::from_str(&sh.read_file(&verdicts)?)?;
    let count = |verdict| document["pairs"][verdict].as_f64().context("a count of pairs");
    let (cleared, untold) = (count("cleared")?, count("cannot_tell")?);
    ensure!(count("different")? == 0.0, "there are alarms in {}", verdicts.display());
    let is_selector = |it: &&Value| it["pass"].as_str().is_some_and(|it| it.ends_with("-isel"));
    let selector = document["judged"].as_array().into_iter().flatten().find(is_selector);
    let edges = |key| selector.and_then(|it| it["coverage"][key].as_f64()).context("edges");
    let note = format!(
        "{:.1} times llc; clears {:.1}% of {} changes, and covers {:.0}% of selection's edges",
        ours.seconds / llc.seconds,
        100.0 * cleared / (cleared + untold),
        cleared + untold,
        100.0 * edges("covered_edges")? / edges("edges")?,
    );
    ours.row("`validate`, the same, two cores", note);
    Ok(())
}

fn cross_compiled_sqlite(bench: &Bench, arch: &str, debian_arch: &str) -> Result<PathBuf> {
    let (sh, ir) = (bench.sh, bench.folder.join(format!("sqlite3.{arch}.ll")));
    if !ir.exists() {
        packages::install(sh, &[&format!("libc6-dev-{debian_arch}-cross")])?;
        let (source, triple) = (bench.sqlite_source()?, format!("{arch}-linux-gnu"));
        let clang = cmd!(sh, "clang-22 --target={triple} -isystem /usr/{triple}/include -O2 -S");
        clang.arg("-emit-llvm").arg(source).arg("-o").arg(&ir).run()?;
    }
    Ok(ir)
}
