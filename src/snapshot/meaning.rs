//! What a snapshot keeps of an output, and when the two count as the same.

use std::time::Duration;

use similar::TextDiff;

use super::Output;

/// Past this, the diff is still right, though not the shortest.
const DIFF_TIME: Duration = Duration::from_secs(2);

/// The text to store for an output.
pub(super) fn shorten(output: &Output) -> String {
    output.text.clone()
}

/// How an output differs from what [`shorten`] once stored, if it does.
pub(super) fn difference(stored: &str, output: &Output) -> Option<String> {
    (stored != output.text).then(|| {
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(stored, &output.text);
        diff.unified_diff().header("snapshot", "output").to_string()
    })
}
