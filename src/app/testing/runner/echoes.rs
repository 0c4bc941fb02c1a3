//! Keeping a test's own comments away from FileCheck.
//!
//! llc drops comments, but mirkit prints them back. `; CHECK: x` would then match its own echo.

use rustc_hash::FxHashSet;

use crate::syntax::lit::file_check;

/// `output` without the comment lines of `test`, and without any check that follows other text.
pub(super) fn remove(output: &str, test: &str, prefixes: &[&str]) -> String {
    const MARKS: [char; 2] = [';', '#'];
    let lines = test.trim_start_matches('\u{feff}').lines().map(str::trim);
    let comments: FxHashSet<_> = lines.filter(|line| line.starts_with(MARKS)).collect();
    let is_check = |comment: &str| {
        let first = file_check::directives(comment).next();
        first.is_some_and(|(it, _)| prefixes.contains(&it) && comment.trim_start().starts_with(it))
    };
    let mut kept = String::new();
    for line in output.trim_start_matches('\u{feff}').lines() {
        let check = line.match_indices(MARKS).find(|&(at, _)| is_check(&line[at + 1..]));
        if !comments.contains(line.trim()) {
            kept.extend([check.map_or(line, |(at, _)| line[..at].trim_end()), "\n"]);
        }
    }
    kept
}
