//! Running the targets in `fuzz/`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::packages;

const TARGETS: [&str; 5] = ["container", "body", "json", "pipeline", "checkpoint"];

#[derive(clap::Args)]
pub struct Args {
    /// The targets to run; all by default
    #[arg(value_parser = TARGETS, default_values = TARGETS, hide_default_value = true)]
    targets: Vec<String>,
    /// How long each target runs, by the clock
    #[arg(long, value_name = "N", default_value_t = 10)]
    minutes: u32,
    /// More arguments for libFuzzer
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

pub fn run(sh: &Shell, Args { targets, minutes, flags }: &Args) -> Result<()> {
    packages::install(sh, &["g++"])?;
    if cmd!(sh, "cargo fuzz --version").quiet().ignore_stderr().read().is_err() {
        cmd!(sh, "cargo install cargo-fuzz --locked --debug").run()?;
    }
    share_versions(sh)?;
    // To libFuzzer, 0 means for ever.
    let seconds = (u64::from(*minutes) * 60).max(1).to_string();
    for target in targets {
        // The parsers have no `unsafe`, and without a sanitizer, stable Rust will do.
        cmd!(sh, "cargo fuzz run --dev --sanitizer none --target-dir target {target} --")
            .args(["-dict=fuzz/words.dict", "-max_len=4096", "-timeout=20", "-print_funcs=0"])
            .arg(format!("-max_total_time={seconds}"))
            .args(flags)
            .run()?;
    }
    Ok(())
}

pub fn lint(sh: &Shell) -> Result<()> {
    share_versions(sh)?;
    let _inside = sh.push_dir("fuzz");
    cmd!(sh, "cargo fmt --check").run()?;
    // With a target named, the flag spares the build scripts, which the workspace has built.
    cmd!(sh, "cargo clippy --no-default-features --target host-tuple --target-dir ../target")
        .args(["--", "-D", "warnings"])
        .env("RUSTFLAGS", "--cfg fuzzing")
        .run()?;
    Ok(())
}

/// Has the targets use the versions of the dependencies that the product uses.
fn share_versions(sh: &Shell) -> Result<()> {
    Ok(sh.copy_file("Cargo.lock", "fuzz/Cargo.lock")?)
}
