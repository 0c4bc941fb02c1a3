//! A trace as text: only the passes that changed a function, and only what they changed.

use super::facts::{Counts, NewError};
use super::{AnalysisContext, QueuedChange, Report};
use crate::driver::llc::{Error, PassInstance, Side};
use crate::driver::stages::Outline;
use crate::model::Function;
use crate::support::demangle::demangled;

const CONTEXT_LINES: usize = 2;

/// The changes so far to each function.
#[derive(Default)]
pub(crate) struct Text(Vec<Vec<Change>>);

pub(crate) struct Change {
    function: usize,
    pass: (Side, PassInstance),
    counts: Counts,
    /// The findings and the diff.
    details: String,
}

impl Report for Text {
    type Analysis = Option<Change>;

    fn study(step: QueuedChange, setting: &AnalysisContext<'_>) -> Option<Change> {
        let after = step.after.function();
        let unselected = Function::new(after.name());
        let before = step.before.as_ref().map_or(&unselected, |it| it.function());
        let comparison = setting.comparison.clone().showing_context(CONTEXT_LINES);
        let diff = comparison.functions(before, after)?;
        let findings = setting.findings(&step);
        let mut details: String = findings.iter().map(|it| show(it, step.after.text())).collect();
        for hunk in diff.hunks(CONTEXT_LINES) {
            details += "@@\n";
            details.extend(hunk.iter().map(|line| format!("{line}\n")));
        }
        let counts = setting.counts(after, setting.analyses(after).as_ref());
        Some(Change { function: step.function, pass: (step.side, step.pass.1), counts, details })
    }

    fn add(&mut self, changes: Vec<Option<Change>>) -> Result<(), Error> {
        for change in changes.into_iter().flatten() {
            self.0.resize_with(self.0.len().max(change.function + 1), Vec::new);
            self.0[change.function].push(change);
        }
        Ok(())
    }
}

impl Text {
    pub(crate) fn finish(self, outline: &Outline) -> String {
        let mut text = String::new();
        for (changes, symbol) in self.0.into_iter().zip(&outline.functions) {
            let (name, mut old) = (demangled(symbol), None::<Counts>);
            for Change { pass: (side, pass), counts, details, .. } in changes {
                text += &format!(
                    "# {} {side} {pass}: {} -> {} instructions\n; {}\n{details}\n",
                    name.escape_debug(),
                    old.as_ref().map_or(0, |it| it.instructions),
                    counts.instructions,
                    other_counts(old.as_ref().unwrap_or(&counts), &counts),
                );
                old = Some(counts);
            }
        }
        text
    }
}

/// Such as `GR16 pressure 7 -> 8, spills 0, reloads 0, copies 12`.
fn other_counts(old: &Counts, new: &Counts) -> String {
    let mut sets: Vec<_> = new.peaks.iter().chain(&old.peaks).map(|peak| peak.set).collect();
    sets.sort_unstable();
    sets.dedup();
    let peak = |counts: &Counts, set| {
        let own = counts.peaks.iter().find(|peak| peak.set == set);
        counts.unknown.is_none().then(|| own.map_or(0, |peak| peak.registers as usize))
    };
    let count = |name: &str, old: Option<usize>, new: Option<usize>| match (old, new) {
        (Some(old), Some(new)) if old != new => format!("{name} {old} -> {new}"),
        (_, Some(new)) => format!("{name} {new}"),
        (_, None) => format!("{name} unknown"),
    };
    let pressure = |set| count(&format!("{set} pressure"), peak(old, set), peak(new, set));
    let mut parts = match new.unknown {
        Some(_) => vec![count("pressure", None, None)],
        None => sets.into_iter().map(pressure).collect(),
    };
    parts.push(count("spills", old.spills, new.spills));
    parts.push(count("reloads", old.reloads, new.reloads));
    parts.push(count("copies", Some(old.copies), Some(new.copies)));
    parts.join(", ")
}

/// The finding, and the line of `text` that it is about.
fn show(finding: &NewError, text: &str) -> String {
    let line = finding.span.and_then(|span| {
        let start = text[..span.start()].rfind('\n').map_or(0, |at| at + 1);
        text[start..].lines().next()
    });
    let line = line.map_or(String::new(), |line| format!("!     {}\n", line.trim()));
    let mark = if finding.is_doubt { '?' } else { '!' };
    format!("{mark} {}: {}\n{line}", finding.source, finding.message)
}
