//! What the new release would still refuse, placed on the lines of the old text.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::report::check::Checker;
use crate::support::align;
use crate::support::diagnostic::LineIndex;
use crate::support::sort;
use crate::transform::upgrade::problem;
use crate::{Diagnostic, Severity};

/// Adds the errors of `new` on lines that have no problem yet, and sorts them all.
pub(super) fn add(problems: &mut Vec<Diagnostic>, old: &str, new: &str, checker: &Checker) {
    let report = checker.check(new);
    if report.has_errors() {
        let (old_index, new_index) = (LineIndex::new(old), LineIndex::new(new));
        let reported: FxHashSet<_> =
            problems.iter().map(|it| old_index.line(it.span().start())).collect();
        let places = old_lines(old, new);
        for error in report.diagnostics().iter().filter(|it| it.severity() == Severity::Error) {
            let place = places
                .get(new_index.line(error.span().start()) - 1)
                .and_then(|&line| old_index.content(line + 1));
            if place.is_none_or(|place| !reported.contains(&old_index.line(place.start()))) {
                // A suggestion of a similar name would be another instruction, so none is passed on.
                problems.push(problem(place, error.message().to_owned()));
            }
        }
    }
    sort::by_key(problems, |problem| problem.span().start());
}

/// For each line of `new`, the line of `old` that it came from. Both count from 0.
fn old_lines(old: &str, new: &str) -> Vec<usize> {
    let keys = |text: &str| -> Vec<_> {
        text.split_inclusive('\n').map(|it| FxBuildHasher.hash_one(it)).collect()
    };
    let (old_keys, new_keys) = (keys(old), keys(new));
    let whole = (0..old_keys.len(), 0..new_keys.len());
    let pairs = align::common([&old_keys, &new_keys], whole.clone());
    let origins = align::gaps(&pairs, whole).enumerate().flat_map(|(index, (old, new))| {
        let edited =
            (old.start..).take(new.len()).map(move |line| line.min(old.end.saturating_sub(1)));
        edited.chain(pairs.get(index).map(|pair| pair.0))
    });
    origins.collect()
}
