//! Blocks or instructions that were cut from a dump, without its `# Machine code` line.

use std::collections::BTreeSet;

use super::START;
use super::report::{self, leading_number};
use super::respell::without_slot_index;
use crate::model::Function;

/// The name that a fragment's function gets.
pub(super) const NAME: &str = "f";

const HEADINGS: [&str; 4] =
    ["Frame Objects:", "Constant Pool:", "Jump Tables:", "Function Live Ins:"];

/// Whether `text` has what only a dump has, but no function's header.
pub(super) fn is_fragment(text: &str) -> bool {
    let is_of_dump = |line: &str| {
        let (line, code) = (line.trim_ascii_start(), without_slot_index(line));
        code.len() < line.len() && is_code(code)
            || line.starts_with("; predecessors: %bb.")
            || line.starts_with("successors: ") && line.contains("%)")
            || !line.starts_with([';', '#']) && line.contains("<regmask ")
            || HEADINGS.iter().any(|heading| line.starts_with(heading))
    };
    !text.contains(START) && !text.contains("define ") && text.lines().any(is_of_dump)
}

fn is_code(line: &str) -> bool {
    line.starts_with("bb.") || line.contains(['$', '%'])
}

/// Whether a fragment can start with `line`, which is then no prose around it.
pub(super) fn starts_at(line: &str) -> bool {
    let code = without_slot_index(line);
    code.starts_with(['$', '%'])
        || code.starts_with("bb.")
        || code.len() < line.len() && is_code(code) && !code.starts_with('-')
        || HEADINGS.iter().any(|heading| code.starts_with(heading))
}

/// Whether `line` is the first below a fragment.
pub(super) fn ends_at(line: &str) -> bool {
    line.contains(report::MARKER)
        || ["```", "~~~", "# "].iter().any(|it| line.trim_ascii_start().starts_with(it))
}

/// Whether `line` stands for lines that were left out.
pub(super) fn is_ellipsis(line: &str) -> bool {
    matches!(line.trim_ascii(), "..." | "[...]" | "…")
}

/// Each `N` of a `%stack.N` or the like in `text`.
pub(super) fn numbers_after(prefix: &str, text: &str) -> BTreeSet<u32> {
    text.split(prefix).skip(1).filter_map(leading_number).collect()
}

/// Adds a block, under a number that `text` does not use, for instructions above the first label.
pub(super) fn add_leading_block(function: &mut Function, text: &str) {
    let (used, block) = (numbers_after("bb.", text), function.add_block());
    function[block].header.number = (0..).find(|it| !used.contains(it)).unwrap_or_default();
}

/// Adds an empty block for each that `text` names and does not hold.
pub(super) fn add_missing_blocks(function: &mut Function, text: &str) {
    let (held, code) =
        (function.blocks_by_number(), text.lines().filter(|it| !it.contains("; predecessors")));
    let named: BTreeSet<_> = code.flat_map(|line| numbers_after("%bb.", line)).collect();
    for number in named.into_iter().filter(|number| !held.contains_key(number)) {
        let block = function.add_block();
        function[block].header.number = number;
    }
}
