//! A trace as text: only the passes that changed a function, and only what they changed.

use super::facts::NewError;
use super::waves::Waves;
use super::{AnalysisContext, QueuedChange, Report};
use crate::analysis::Usage;
use crate::driver::llc::{Error, PassInstance, Side};
use crate::driver::stages::Outline;
use crate::model::{DebugInfo, Function, InstId, Span};
use crate::report::counts::Counts;
use crate::report::diff;
use crate::support::demangle::demangled;

const CONTEXT_LINES: usize = 2;

/// The changes so far to each function.
#[derive(Default)]
pub(crate) struct Text(Vec<Vec<Change>>);

pub(crate) struct Change {
    function: usize,
    pass: (Side, PassInstance),
    counts: Counts,
    waves: Option<Waves>,
    /// The findings and the diff.
    details: String,
}

impl Report for Text {
    type Analysis = Option<Change>;
    type Cache = ();

    fn analyze(
        step: QueuedChange,
        cx: &AnalysisContext<'_>,
        _: &mut (),
    ) -> (Option<Change>, Option<Usage>) {
        let after = step.after.function();
        let unselected = Function::new(after.name());
        let before = step.before.as_ref().map_or(&unselected, |it| it.function());
        let comparison = cx.comparison.clone().showing_context(CONTEXT_LINES);
        let Some(diff) = comparison.functions(before, after) else { return (None, None) };
        let sides = [before, after].map(|it| Locator::new(it, &step.debug_info));
        let analyses = cx.analyses(after);
        let findings = cx.findings(&step, analyses.as_ref().ok());
        let mut details: String =
            findings.iter().map(|it| show(it, step.after.text(), &sides[1])).collect();
        for hunk in diff.hunks(CONTEXT_LINES) {
            details += "@@\n";
            for line in hunk {
                let side = &sides[usize::from(line.change != diff::Change::Removed)];
                details += &format!("{line}{}\n", side.comment(line.span));
            }
        }
        let mut counts = cx.counts(after, analyses.as_ref());
        let usage = cx.usage(analyses.as_ref().ok(), &mut counts);
        let pass = (step.side, step.pass.1.clone());
        (Some(Change { function: step.function, pass, counts, waves: None, details }), usage)
    }

    fn add(&mut self, changes: Vec<(Option<Change>, Option<Waves>)>) -> Result<(), Error> {
        for (change, waves) in changes {
            let Some(change) = change else { continue };
            self.0.resize_with(self.0.len().max(change.function + 1), Vec::new);
            self.0[change.function].push(Change { waves, ..change });
        }
        Ok(())
    }
}

/// Finds the source line of a place in a function's text.
struct Locator<'a> {
    function: &'a Function,
    debug_info: &'a DebugInfo,
    /// In the order of the text.
    instructions: Vec<(Span, InstId)>,
}

impl<'a> Locator<'a> {
    fn new(function: &'a Function, debug_info: &'a DebugInfo) -> Self {
        let instructions =
            function.instructions().filter_map(|id| Some((function[id].span()?, id)));
        Self { function, debug_info, instructions: instructions.collect() }
    }

    /// Such as `  ; main.c:3:7`, or nothing.
    fn comment(&self, span: Option<Span>) -> String {
        let location = span.map(Span::start).and_then(|start| {
            let next = self.instructions.partition_point(|(it, _)| it.end() <= start);
            let &(_, id) = self.instructions.get(next).filter(|(it, _)| it.start() <= start)?;
            self.debug_info.location(self.function, id)
        });
        location.map(|it| format!("  ; {it}")).unwrap_or_default()
    }
}

impl Text {
    pub(crate) fn finish(self, outline: &Outline) -> String {
        let mut text = String::new();
        for (changes, symbol) in self.0.into_iter().zip(&outline.functions) {
            let (name, mut old) = (demangled(symbol), None::<Counts>);
            for Change { pass: (side, pass), counts, waves, details, .. } in changes {
                let waves =
                    waves.map(|it| format!("; occupancy {}\n", it.text)).unwrap_or_default();
                text += &format!(
                    "# {} {side} {pass}: {} -> {} instructions\n; {}\n{waves}{details}\n",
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
fn show(finding: &NewError, text: &str, locator: &Locator<'_>) -> String {
    let line = finding.span.and_then(|span| {
        let start = text[..span.start()].rfind('\n').map_or(0, |at| at + 1);
        text[start..].lines().next()
    });
    let mark = if finding.is_doubt { '?' } else { '!' };
    let line = line.map_or(String::new(), |line| {
        format!("{mark}     {}{}\n", line.trim(), locator.comment(finding.span))
    });
    let input =
        finding.replay.as_ref().map(|it| format!("{mark}     input: {}\n", it.runs[1].input));
    format!("{mark} {}: {}\n{}{line}", finding.source, finding.message, input.unwrap_or_default())
}
