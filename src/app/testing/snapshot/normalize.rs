//! Removing from text what changes between runs, machines and editors.

/// Whole lines with no trailing space, and no empty one at the end.
pub(super) fn whitespace<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut text: String = lines.into_iter().flat_map(|line| [line.trim_end(), "\n"]).collect();
    text.truncate(text.trim_end().len());
    if text.is_empty() { text } else { text + "\n" }
}

/// A program's output up to any crash report, without the addresses that llc prints.
pub(super) fn output(text: &str) -> String {
    const CRASH_REPORT: [&str; 2] = ["PLEASE submit a bug report", "Stack dump"];
    let is_report = |line: &str| CRASH_REPORT.iter().any(|start| line.starts_with(start));
    let text = crate::app::testing::runner::replace_addresses(text, "0");
    whitespace(text.lines().take_while(|line| !is_report(line)).map(without_block_address))
}

/// The verifier names a block as `- basic block: %bb.0 entry (0x55f14281a260)`.
fn without_block_address(line: &str) -> &str {
    let split = line.rsplit_once("(0x").filter(|_| line.starts_with("- basic block:"));
    split.map_or(line, |(name, _)| name)
}
