//! Applying fixes to a text.

use std::collections::BTreeMap;

use super::checker::Checker;
use super::report::Report;
use crate::support::diagnostic::LineIndex;
use crate::support::sort;
use crate::support::text::splice;
use crate::{Edit, FixKind};

/// A fix can uncover another, as a comma does the rest of its line. No real chain is this long.
const MAX_ROUNDS: usize = 8;

/// A text after its fixes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The new text, with what is still wrong in it.
    pub report: Report,
    /// The fixes that were applied, by line.
    pub repairs: Vec<Repair>,
}

/// A fix that was applied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The line of the diagnostic, from 1.
    pub line: usize,
    /// The code of the diagnostic.
    pub code: &'static str,
    /// The kind of the fix.
    pub kind: FixKind,
    /// What was done and, for a lossy fix, what was lost.
    pub description: String,
}

impl Checker {
    /// Applies every fix of these kinds, and changes no other byte.
    pub fn fix(&self, text: impl Into<String>, kinds: &[FixKind]) -> Fixed {
        let mut fixed = Fixed { report: self.check(text), repairs: Vec::new() };
        for _ in 0..MAX_ROUNDS {
            let Some(text) = apply(&fixed.report, kinds, &mut fixed.repairs) else { break };
            fixed.report = self.check(text);
        }
        sort::by_key(&mut fixed.repairs, |repair| repair.line);
        fixed
    }
}

/// The text with the fixes that do not touch an earlier one, unless there is none.
fn apply(report: &Report, kinds: &[FixKind], repairs: &mut Vec<Repair>) -> Option<String> {
    let wanted = report.diagnostics().iter().filter_map(|diagnostic| {
        Some((diagnostic, diagnostic.fix().filter(|fix| kinds.contains(&fix.kind()))?))
    });
    let mut wanted = wanted.peekable();
    wanted.peek()?;
    let (text, lines) = (report.text(), LineIndex::new(report.text()));
    let mut taken = BTreeMap::<usize, &Edit>::new();
    for (diagnostic, fix) in wanted {
        let is_free = |edit: &Edit| {
            let last = taken.range(..=edit.span.end()).next_back();
            last.is_none_or(|(_, other)| other.span.end() < edit.span.start())
        };
        if fix.edits().iter().all(is_free) {
            taken.extend(fix.edits().iter().map(|edit| (edit.span.start(), edit)));
            repairs.push(Repair {
                line: lines.line(diagnostic.span().start()),
                code: diagnostic.code(),
                kind: fix.kind(),
                description: fix.description().to_owned(),
            });
        }
    }
    Some(splice(text, taken.values().map(|edit| (edit.span.range(), &edit.text))))
}

impl Fixed {
    /// A line for each repair of the file `name`, and for the fixes beyond the `applied` kinds.
    pub(crate) fn notes(&self, name: &str, applied: &[FixKind]) -> String {
        let mut notes = String::new();
        for repair in &self.repairs {
            let verb = if repair.kind == FixKind::Lossy { "fixed with a loss" } else { "fixed" };
            notes += &format!("{name}:{}: {verb}: {}\n", repair.line, repair.description);
        }
        let offers = [
            ("--fix", &[FixKind::Lossless, FixKind::Certain][..]),
            ("--fix --lossy", &[FixKind::Lossy]),
        ];
        for (flags, kinds) in offers.into_iter().filter(|(_, kinds)| !applied.contains(&kinds[0])) {
            let fixes = self.report.diagnostics().iter().filter_map(|it| it.fix());
            if let count @ 1.. = fixes.filter(|fix| kinds.contains(&fix.kind())).count() {
                notes += &format!("{name}: note: `{flags}` can mend {count} of these\n");
            }
        }
        notes
    }
}
