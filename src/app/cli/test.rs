//! `mirkit test`

use std::num::NonZero;
use std::path::PathBuf;

use super::run_lines::{RunOptions, each_until_interrupted};
use super::{Failure, Outcome, batch, io};
use crate::app::testing::suite::{self, Shard, SnapshotUpdate, Verdict};

/// Run each file's RUN lines, and judge it by its CHECK lines or by FILE.snap
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit test --llc build/bin/llc test/CodeGen/X86\n  \
    mirkit test --bless tests/fold.mir\n  \
    mirkit test --shard 1/4 --junit report.xml tests\n\n\
    CHECK lines go to the real FileCheck, as under lit. A test with none gets its missing \
    snapshot written, unless $CI is set: then it fails.")]
pub(super) struct Args {
    /// Tests, and folders to search for .mir tests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the snapshots that are missing or differ, for tests with CHECK lines too
    #[arg(long)]
    bless: bool,
    /// Run only tests whose path contains this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the Ith of N parts, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Run this many tests at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    /// Write a JUnit XML report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    run: RunOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let runner = args.run.runner()?;
    let files = batch::mir_files(&args.paths)?;
    let tests = suite::select(files, &args.paths, &args.filter, args.shard)
        .ok_or_else(|| Failure::environment("no test matches these paths and filters"))?;
    let writing =
        if args.bless { SnapshotUpdate::MissingOrDifferent } else { SnapshotUpdate::unasked() };
    let threads = args.jobs.map_or(0, |jobs| jobs.get().into());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let reports = (pool.map_err(Failure::environment)?)
        .install(|| each_until_interrupted(&tests, |path| suite::test(path, &runner, writing)))?;

    let outcome = match reports.iter().map(|report| report.verdict).max() {
        Some(Verdict::Broken) => Outcome::Incomplete,
        Some(Verdict::Failed | Verdict::Unrunnable) => Outcome::Findings,
        _ => Outcome::Clean,
    };
    if let Some(path) = &args.junit {
        io::write(path, suite::junit(&reports).map_err(Failure::environment)?)?;
    }
    let details: String = reports.iter().map(|report| report.details.as_str()).collect();
    let shown = details + &suite::summary(&reports);
    if args.junit.as_deref().is_some_and(io::is_standard) {
        io::note(shown);
        return Ok(outcome);
    }
    outcome.despite_closed_pipe(io::print(shown + "\n"))
}
