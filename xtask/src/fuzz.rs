//! Running the targets in `fuzz/`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::packages;

/// Each with the length of its longest input. Short ones run faster, and a parser needs no more.
const TARGETS: [(&str, usize); 9] = [
    ("container", 64),
    ("body", 64),
    ("check", 2048),
    ("dump", 4096),
    ("verify", 4096),
    ("validate", 8192),
    ("json", 4096),
    ("pipeline", 4096),
    ("checkpoint", 4096),
];

/// The counters that guide libFuzzer. What is fuzzed has no `unsafe`, and so needs no sanitizer.
const RUSTFLAGS: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table";

#[derive(clap::Args)]
pub struct Args {
    /// The targets to run; all by default
    #[arg(value_parser = TARGETS.map(|(name, _)| name))]
    targets: Vec<String>,
    /// How long each target runs at most, by the clock
    #[arg(long, value_name = "N", default_value_t = 10)]
    minutes: u32,
    /// More arguments for libFuzzer
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

pub fn run(sh: &Shell, Args { targets, minutes, flags }: &Args) -> Result<()> {
    packages::install(sh, packages::FOR_TESTS)?;
    share_versions(sh)?;
    let _inside = sh.push_dir("fuzz");
    // To libFuzzer, 0 means for ever.
    let seconds = (u64::from(*minutes) * 60).max(1).to_string();
    let is_chosen = |name| targets.is_empty() || targets.iter().any(|it| it == name);
    for (name, max_length) in TARGETS.into_iter().filter(|(name, _)| is_chosen(*name)) {
        let features = (name == "checkpoint").then_some("--features=checkpoint");
        let (corpus, artifacts) = (format!("corpus/{name}"), format!("artifacts/{name}/"));
        sh.create_dir(&artifacts)?;
        cmd!(sh, "cargo run {PLACES...} {features...} --bin {name} -- {corpus}")
            .args(["-dict=words.dict", "-timeout=20", "-print_funcs=0", "-len_control=0"])
            // These cost more than a short run itself.
            .args(["-entropic=0", "-reduce_inputs=0", "-reload=0"])
            .args([format!("-max_len={max_length}"), format!("-max_total_time={seconds}")])
            .arg(format!("-artifact_prefix={artifacts}"))
            .args(flags)
            .env("RUSTFLAGS", RUSTFLAGS)
            .run()?;
    }
    Ok(())
}

/// With a target named, `RUSTFLAGS` spares the build scripts, which the workspace has built.
const PLACES: [&str; 4] = ["--target", "host-tuple", "--target-dir", "../target"];

pub fn lint(sh: &Shell) -> Result<()> {
    share_versions(sh)?;
    let _inside = sh.push_dir("fuzz");
    cmd!(sh, "cargo fmt --check").run()?;
    cmd!(sh, "cargo clippy --no-default-features --features checkpoint {PLACES...} -- -D warnings")
        .env("RUSTFLAGS", "--cfg fuzzing")
        .run()?;
    Ok(())
}

/// Has the targets use the versions of the dependencies that the product uses.
fn share_versions(sh: &Shell) -> Result<()> {
    Ok(sh.copy_file("Cargo.lock", "fuzz/Cargo.lock")?)
}
