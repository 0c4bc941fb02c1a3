//! Removing and inserting whole lines, while every other byte stays.

use std::collections::BTreeMap;

use crate::support::text::newline;

/// Changes to a text's lines, by their indices before any change.
pub(super) struct Edits<'a> {
    /// Each has its line end.
    lines: &'a [&'a str],
    removed: Vec<bool>,
    inserted: BTreeMap<usize, Vec<String>>,
}

impl<'a> Edits<'a> {
    pub(super) fn new(lines: &'a [&'a str]) -> Self {
        Self { lines, removed: vec![false; lines.len()], inserted: BTreeMap::new() }
    }

    pub(super) fn remove(&mut self, indices: impl IntoIterator<Item = usize>) {
        indices.into_iter().for_each(|index| self.removed[index] = true);
    }

    pub(super) fn is_removed(&self, index: usize) -> bool {
        self.removed[index]
    }

    pub(super) fn insert(&mut self, before: usize, lines: impl IntoIterator<Item = String>) {
        self.inserted.entry(before).or_default().extend(lines);
    }

    /// The changed text. New lines end as its first does.
    pub(super) fn apply(&self) -> String {
        let line_end = newline(self.lines.first().unwrap_or(&""));
        let mut text = String::new();
        for index in 0..=self.lines.len() {
            for line in self.inserted.get(&index).into_iter().flatten() {
                if !text.is_empty() && !text.ends_with('\n') {
                    text.push_str(line_end);
                }
                text.extend([line, line_end]);
            }
            text.extend(self.lines.get(index).filter(|_| !self.removed[index]).copied());
        }
        text
    }
}
