//! `-p` and `--stat` on zlib, `--stat` on SQLite, and `diff --compiles` by dumps.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::{Measured, Plan};

const SAME: Plan = Plan { cores: 2, ..Plan::ONCE };
const DIFFERENT: Plan = Plan { exit_code: 1, ..SAME };

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    let row = |name: &str, run: Measured, compiles: f64| {
        run.row(name, format!("{:.1} times the CPU of its compiles", run.cpu_seconds / compiles));
    };
    let (zlib, build) = (bench.vendored("libz-sys/src/zlib")?, sh.create_dir(folder.join("zlib"))?);
    let mut sources: Vec<PathBuf> = sh.read_dir(&zlib)?;
    sources.retain(|it| it.extension().is_some_and(|it| it == "c"));
    let flags = ["-O2", "-DHAVE_UNISTD_H", "-c"];
    let entries = sources.iter().map(|file| {
        let arguments = [&["clang-22"], &flags[..], &[&*file.to_string_lossy()]].concat().join(" ");
        format!(r#"{{"directory": ".", "file": {file:?}, "command": {arguments:?}}}"#)
    });
    let database = format!("[{}]", Vec::from_iter(entries).join(","));
    sh.write_file(build.join("compile_commands.json"), database)?;
    let _inside = sh.push_dir(&build);
    // This builds the bridge, if need be. It also tells whether every change is cleared.
    let validate = || cmd!(sh, "{mirkit} validate -p .");
    let exit_code = if validate().ignore_status().output()?.status.success() { 0 } else { 3 };

    let clang = bench.measure(SAME, cmd!(sh, "clang-22 {flags...}").args(&sources))?;
    clang.row("`clang-22 -O2`, zlib", format!("{:.1} s of CPU", clang.cpu_seconds));
    let (once, change) = (clang.cpu_seconds, "-fno-omit-frame-pointer");
    let launched = cmd!(sh, "{mirkit} compile -- clang-22 {flags...}").args(&sources);
    row("`compile` as CC, zlib", bench.measure(SAME, launched)?, once);
    row("`pressure -p`, zlib", bench.measure(SAME, cmd!(sh, "{mirkit} pressure -p ."))?, once);
    for options in ["--compiles", "--compiles --stat"] {
        let diff =
            cmd!(sh, "{mirkit} diff").args(options.split(' ')).args(["-p", ".", "--", change]);
        row(&format!("`diff {options} -p`, zlib"), bench.measure(DIFFERENT, diff)?, 2.0 * once);
    }
    row("`validate -p`, zlib", bench.measure(Plan { exit_code, ..SAME }, validate())?, once);

    let deflate = zlib.join("deflate.c");
    cmd!(sh, "clang-22 {flags...} -g -emit-llvm {deflate} -o deflate.bc").quiet().run()?;
    let both = ["--", "-O2", "--", "-O2", "-frame-pointer=all", "-enable-misched=0"];
    for (name, ir, option) in [
        (
            "`diff --compiles` by dumps, deflate.c with `-g`",
            build.join("deflate.bc"),
            "--no-bridge",
        ),
        ("`diff --compiles --stat`, SQLite", bench.sqlite_ir()?, "--stat"),
    ] {
        let llc = bench.measure(SAME, cmd!(sh, "llc-22 -O2 {ir} -o -"))?;
        let diff = cmd!(sh, "{mirkit} diff --compiles {option} --llc llc-22 {ir} {both...}");
        row(name, bench.measure(DIFFERENT, diff)?, 2.0 * llc.cpu_seconds);
    }
    Ok(())
}
