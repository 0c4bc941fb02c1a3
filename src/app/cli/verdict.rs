//! Showing the validator's verdicts. Every command that validates does it here.

use miette::{Diagnostic, GraphicalReportHandler, Report};

use super::Outcome;
use super::excerpts::Excerpts;
use crate::report::verdict::{Excerpt, Judged};
use crate::verify::validate::Verdict;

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

/// The same on standard error, for a command whose output is something else.
pub(super) fn note(judged: Judged<'_>) {
    super::io::note(rich(judged));
}

/// How a command ends whose gravest verdict is this one.
pub(super) fn outcome(gravest: Option<&Verdict>) -> Outcome {
    match gravest {
        Some(Verdict::NoDifference(_)) => Outcome::Clean,
        Some(Verdict::Different(_)) => Outcome::Findings,
        Some(Verdict::CannotTell(_)) | None => Outcome::CannotTell,
    }
}
