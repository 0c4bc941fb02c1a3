//! `mirkit test`: which tests run, how each is judged, and what is reported.

mod checks;
mod junit;
mod select;
mod summary;
mod test;

use std::path::PathBuf;
use std::time::Duration;

pub(crate) use junit::junit;
pub(crate) use select::{Shard, select};
pub(crate) use summary::summary;
pub(crate) use test::test;

/// Which snapshots a run may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SnapshotUpdate {
    Nothing,
    /// That of a test with no CHECK lines.
    Missing,
    MissingOrDifferent,
}

impl SnapshotUpdate {
    /// Without `--bless`. Under CI, a snapshot that was never committed must fail its test.
    pub(crate) fn unasked() -> Self {
        let ci = std::env::var_os("CI").unwrap_or_default();
        if ["", "0", "false"].iter().any(|no| ci == *no) { Self::Missing } else { Self::Nothing }
    }
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Passed,
    /// Its snapshot was written, so nothing was compared.
    Written,
    /// Its `REQUIRES:` or `UNSUPPORTED:` line rules this llc out.
    Skipped,
    /// It failed, as its `XFAIL:` line says that it does.
    FailedAsExpected,
    Failed,
    /// A line or the snapshot is beyond what mirkit can run or read.
    Unrunnable,
    /// The machine is at fault: a program is missing, or a file cannot be read or written.
    Broken,
}

#[derive(Debug)]
pub(crate) struct Report {
    pub path: PathBuf,
    pub verdict: Verdict,
    /// The reasons for any verdict but a pass, each with its place.
    pub details: String,
    pub time: Duration,
}
