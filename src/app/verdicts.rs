//! Showing the validator's verdicts. Every command and tool that validates does it here.

use miette::{Diagnostic, GraphicalReportHandler, Report};
use serde_json::Value;

use super::excerpts::Excerpts;
use crate::report::validate::Verdicts;
use crate::report::verdict::{Excerpt, Judged, RunCommand, document};

/// The headline and, if there is a finding, its input and an excerpt of each version.
pub(super) fn rich(judged: Judged<'_>) -> String {
    let handler = GraphicalReportHandler::new().with_wrap_lines(false);
    let source = judged.source().map_or(String::new(), |it| format!("  source: {it}\n"));
    let mut shown = judged.headline() + "\n" + &source + &judged.witness().unwrap_or_default();
    for Excerpt { file, text, diagnostic } in judged.excerpts() {
        let report = Report::new(diagnostic).with_source_code(Excerpts::new(file, text));
        shown.push('\n');
        // The headline stands even if an excerpt cannot be drawn.
        let _ = handler.render_report(&mut shown, AsRef::<dyn Diagnostic>::as_ref(&report));
    }
    shown
}

/// The verdicts on two files, for a person. `commands` run each of the files.
pub(super) fn text(verdicts: &Verdicts<'_>, commands: Option<&[RunCommand; 2]>) -> String {
    let omission = verdicts.omission.iter().map(|it| format!("{it}\n"));
    verdicts.judged(commands).map(rich).chain(omission).collect()
}

/// The same as one document.
pub(super) fn json(verdicts: &Verdicts<'_>, commands: Option<&[RunCommand; 2]>) -> Value {
    document(verdicts.gravest(), verdicts.judged(commands).map(Judged::to_json).collect())
}
