//! Tests that `split-file` cuts into several files, at lines such as `;--- wide.mir`.

use std::ops::Range;

use super::line_end;
use crate::support::text::bom_length;

/// One of the files, or the preamble above the first.
pub(crate) struct Part<'t> {
    /// Empty for the preamble.
    pub name: &'t str,
    /// Where its separator line starts.
    pub start: usize,
    /// The text below that line.
    pub content: Range<usize>,
    pub is_mir: bool,
}

/// The file that `line` starts. `split-file` takes any one character, or `//`, before the dashes.
fn separator(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("//").or_else(|| line.get(1..))?;
    Some(rest.strip_prefix("--- ")?.trim_ascii()).filter(|name| !name.is_empty())
}

/// The preamble and the files of `text`. Empty if `text` is not written for `split-file`.
pub(crate) fn parts(text: &str) -> Vec<Part<'_>> {
    let first = bom_length(text);
    let (mut has_run_line, mut calls_split_file) = (false, false);
    let is_split = text[first..]
        .lines()
        .take_while(|line| !line.starts_with("---") && !line.starts_with("name:"))
        .any(|line| {
            has_run_line |= line.contains("RUN:");
            calls_split_file |= line.contains("split-file");
            // Other RUN lines give llc the whole text, and `#--- foo` alone is an ordinary comment.
            separator(line).is_some()
                && (calls_split_file || !has_run_line && line.starts_with([';', '/']))
        });
    if !is_split {
        return Vec::new();
    }

    let mut parts = vec![Part { name: "", start: first, content: first..first, is_mir: false }];
    let mut start = first;
    while start < text.len() {
        let end = line_end(text, start);
        match (separator(&text[start..end]), parts.last_mut()) {
            (Some(name), _) => parts.push(Part { name, start, content: end..end, is_mir: false }),
            (None, Some(part)) => part.content.end = end,
            (None, None) => unreachable!("the preamble comes first"),
        }
        start = end;
    }
    for part in &mut parts {
        let mut lines = text[part.content.clone()].lines();
        part.is_mir = match part.name {
            "" => lines.all(|line| line.trim_ascii().is_empty() || line.starts_with('#')),
            name => name.ends_with(".mir") || lines.any(|line| line.starts_with("body:")),
        };
    }
    parts
}

/// The parts of `text` that are MIR files.
pub(crate) fn mir_parts(text: &str) -> Vec<Part<'_>> {
    parts(text).into_iter().filter(|part| part.is_mir && !part.name.is_empty()).collect()
}

impl Part<'_> {
    /// The part as a file of its own, with the offsets and line numbers that it has in `text`.
    ///
    /// The lines above it become blank, but for the RUN lines that name the part. So its target is
    /// that of its own llc command.
    pub(crate) fn isolate(&self, text: &str) -> String {
        let mut isolated = text[..bom_length(text)].to_owned();
        let mut command = Vec::new();
        for line in text[isolated.len()..self.content.start].split_inclusive('\n') {
            command.push(line);
            if line.contains("RUN:") && line.trim_ascii_end().ends_with('\\') {
                continue;
            }
            let is_own = command.iter().any(|line| self.is_run_by(line));
            for line in command.drain(..) {
                let (words, end) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
                match words.get(1..).filter(|_| is_own) {
                    Some(rest) => isolated.extend(["#", rest, end]),
                    None => isolated.extend([&" ".repeat(words.len()), end]),
                }
            }
        }
        isolated + &text[self.content.clone()]
    }

    fn is_run_by(&self, line: &str) -> bool {
        let is_own_path = |word: &str| {
            word.strip_suffix(self.name).is_some_and(|dir| dir.is_empty() || dir.ends_with('/'))
        };
        line.contains("RUN:")
            && line.split([' ', '\t', '\r', '\n', '<', '"', '\'']).any(is_own_path)
    }
}
