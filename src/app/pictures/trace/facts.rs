//! What both formats say about a stage: its counts, and what is wrong with it.

use super::validation::Replay;
use super::{AnalysisContext, QueuedChange};
use crate::analysis::{Analyses, Unknown, Usage};
use crate::model::{Function, Span};
use crate::report::counts::Counts;
use crate::verify::{self, Verifier};

/// Something wrong that a pass has brought in.
pub(super) struct NewError {
    pub source: &'static str,
    pub message: String,
    /// In the text after the pass.
    pub span: Option<Span>,
    /// The check could not tell.
    pub is_doubt: bool,
    /// Both versions, run on an input that shows the difference.
    pub replay: Option<Replay>,
}

impl AnalysisContext<'_> {
    pub(super) fn analyses<'f>(&'f self, function: &'f Function) -> Result<Analyses<'f>, Unknown> {
        Analyses::new(function, self.machine.map_err(Clone::clone)?)
    }

    pub(super) fn counts(
        &self,
        function: &Function,
        analyses: Result<&Analyses<'_>, &Unknown>,
    ) -> Counts {
        Counts::of(function, analyses, self.code_target.is_from_dumps)
    }

    /// What a GPU function takes. Its attributes also decide the limits of `counts`.
    pub(super) fn usage(
        &self,
        analyses: Option<&Analyses<'_>>,
        counts: &mut Counts,
    ) -> Option<Usage> {
        let (usage, machine) = (self.occupancies.as_ref()?.usage(analyses?), self.machine.ok()?);
        for peak in &mut counts.peaks {
            peak.limit = usage.pressure_limit(machine, machine.pressure_set(peak.set)?);
        }
        Some(usage)
    }

    /// Each is given once, at the pass that brought it in. `analyses` are of its result.
    pub(super) fn findings(
        &self,
        step: &QueuedChange,
        analyses: Option<&Analyses<'_>>,
    ) -> Vec<NewError> {
        let Ok(machine) = self.machine else { return Vec::new() };
        let (verifier, after) = (Verifier::new(machine).in_compile(true), step.after.function());
        let before = step.before.as_ref().map(|it| it.function());
        let errors = verify::added(before, after, |function| match analyses {
            Some(it) if std::ptr::eq(function, after) => verifier.verify_view(it.view()),
            _ => verifier.verify(function),
        });
        let finding = |error: verify::Finding| NewError {
            source: "verifier",
            message: error.message().to_owned(),
            span: error.place().span(after),
            is_doubt: false,
            replay: None,
        };
        let verdict = step.validation.as_ref().and_then(|job| job.finding(&step.after, self));
        errors.into_iter().map(finding).chain(verdict).collect()
    }
}
