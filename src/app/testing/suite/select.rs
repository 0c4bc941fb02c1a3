//! Choosing the tests of one run.

use std::path::PathBuf;
use std::str::FromStr;

use crate::support::sort;

/// One of several parts of a suite, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        (shard.filter(|shard| (1..=shard.count).contains(&shard.index)))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

/// The shard's part of the tests found under the `named` paths: of those whose path contains one of
/// `filters`, or of all if there are no filters. `None` if nothing is left to share out.
pub(crate) fn select(
    mut tests: Vec<PathBuf>,
    named: &[PathBuf],
    filters: &[String],
    shard: Shard,
) -> Option<Vec<PathBuf>> {
    // By lit's convention, `Inputs` holds the files that tests read.
    tests.retain(|test| {
        let mut below = named.iter().filter_map(|path| test.strip_prefix(path).ok());
        below.any(|rest| rest.iter().all(|name| name != "Inputs"))
    });
    // Every machine must deal from the same order, however it lists the paths.
    sort::ascending(&mut tests);
    tests.dedup();
    if !filters.is_empty() {
        tests.retain(|test| filters.iter().any(|text| test.to_string_lossy().contains(text)));
    }
    (!tests.is_empty())
        .then(|| tests.into_iter().skip(shard.index - 1).step_by(shard.count).collect())
}
