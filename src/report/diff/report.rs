//! The differences as data, and as text.

use std::fmt;
use std::ops::Range;

use super::rows::Rows;
use super::side::Side;
use crate::model::{Name, Span};
use crate::support::align::{self, Pair};
use crate::support::text::printable;

/// How two modules differ. `Display` shows it with three lines of context.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diff {
    /// The parts that differ: the IR first, then the functions.
    pub sections: Vec<Section>,
    /// Whether no tables were found for the target, so that some differences may be of spelling.
    pub lacks_tables: bool,
}

/// One part of a module that differs. `Display` shows it with three lines of context.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// Which part it is.
    pub subject: Subject,
    /// Whether it was added, removed or changed.
    pub change: Change,
    /// All of its lines, unchanged ones included.
    pub lines: Vec<Line>,
}

/// A part of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The IR document.
    Ir,
    /// The machine function of that name.
    Function(Name),
    /// Text outside the documents that did not parse.
    Unparsed,
}

/// What became of a section or a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// A line that means the same on both sides.
    Same,
    /// Only the old side has it.
    Removed,
    /// Only the new side has it.
    Added,
    /// A section that both sides have. A line that changed is one removed and one added.
    Changed,
}

/// An instruction, a block's header or list, a key, or a line of IR.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Which sides have it.
    pub change: Change,
    /// Its indented text, respelt. Numbers are the old side's if it was removed, else the new's.
    pub text: String,
    /// Its line in the old file, from 1, if it was parsed from there.
    pub old_line: Option<usize>,
    /// Its line in the new file.
    pub new_line: Option<usize>,
    /// Where it is in the text of the side that it is shown from.
    pub(crate) span: Option<Span>,
}

const DEFAULT_CONTEXT: usize = 3;

impl Diff {
    /// Whether the two modules mean the same.
    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }
}

impl Section {
    /// Its lines that were added or removed.
    pub fn changes(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.change != Change::Same)
    }

    /// The runs of changed lines, each with up to `context` unchanged ones on either side.
    pub fn hunks(&self, context: usize) -> impl Iterator<Item = &[Line]> {
        hunks(&self.lines, context).into_iter().map(|hunk| &self.lines[hunk])
    }

    /// The lines of its text, each starting with `@`, `-`, `+` or a space.
    pub(crate) fn unified(&self, context: usize) -> impl Iterator<Item = String> {
        let mut hunks: Vec<_> = self.hunks(context).collect();
        if hunks.is_empty() {
            hunks.push(&[]);
        }
        hunks.into_iter().flat_map(|hunk| {
            std::iter::once(self.heading(hunk)).chain(hunk.iter().map(Line::signed))
        })
    }

    fn heading(&self, hunk: &[Line]) -> String {
        let place =
            |sign, first: Option<usize>| first.map_or(String::new(), |n| format!("{sign}{n} "));
        let old = place('-', hunk.iter().find_map(|line| line.old_line));
        let new = place('+', hunk.iter().find_map(|line| line.new_line));
        let subject = match self.subject {
            Subject::Ir => "IR".to_owned(),
            Subject::Function(name) => format!("function {}", printable(&name)),
            Subject::Unparsed => "text that does not parse".to_owned(),
        };
        let change = match self.change {
            Change::Added => " (added)",
            Change::Removed => " (removed)",
            _ => "",
        };
        format!("@@ {old}{new}@@ {subject}{change}")
    }
}

fn hunks(lines: &[Line], context: usize) -> Vec<Range<usize>> {
    let mut hunks = Vec::<Range<usize>>::new();
    for (at, _) in lines.iter().enumerate().filter(|(_, it)| it.change != Change::Same) {
        let start = at.saturating_sub(context);
        let end = lines.len().min(context.saturating_add(at + 1));
        match hunks.last_mut().filter(|last| last.end >= start) {
            Some(last) => last.end = end,
            None => hunks.push(start..end),
        }
    }
    hunks
}

impl Line {
    fn signed(&self) -> String {
        let sign = match self.change {
            Change::Removed => "-",
            Change::Added => "+",
            _ => " ",
        };
        [sign, &printable(&self.text)].concat()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.signed())
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unified(DEFAULT_CONTEXT).try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sections.iter().try_for_each(|section| section.fmt(f))
    }
}

/// Interleaves the rows of the two sides. Unchanged lines that will not be shown are left blank.
pub(super) fn lines(sides: &[Side<'_>; 2], rows: &[Rows; 2], pairs: &[Pair]) -> Vec<Line> {
    let mut places = Vec::with_capacity(rows[0].len() + rows[1].len() - pairs.len());
    for (index, (old, new)) in align::gaps(pairs, (0..rows[0].len(), 0..rows[1].len())).enumerate()
    {
        places.extend(old.map(|at| (Change::Removed, Some(at), None)));
        places.extend(new.map(|at| (Change::Added, None, Some(at))));
        places.extend(pairs.get(index).map(|&(old, new)| (Change::Same, Some(old), Some(new))));
    }
    let blank = |&(change, ..): &(Change, _, _)| Line {
        change,
        text: String::new(),
        old_line: None,
        new_line: None,
        span: None,
    };
    let mut lines: Vec<_> = places.iter().map(blank).collect();
    let number = |side: usize, at: Option<usize>| (sides[side].line_of)(rows[side].all[at?].span?);
    for index in hunks(&lines, sides[0].context).into_iter().flatten() {
        let (change, old, new) = places[index];
        let shown = new.map(|at| rows[1].shown(at)).or_else(|| Some(rows[0].shown(old?)));
        lines[index] = Line {
            change,
            text: shown.unwrap_or_default().to_owned(),
            old_line: number(0, old),
            new_line: number(1, new),
            span: new.map_or_else(|| rows[0].all[old?].span, |at| rows[1].all[at].span),
        };
    }
    lines
}
