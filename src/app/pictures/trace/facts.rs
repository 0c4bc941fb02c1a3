//! What both formats say about a stage: its counts, and what is wrong with it.

use serde::Serialize;

use super::validation::Replay;
use super::{AnalysisContext, QueuedChange};
use crate::analysis::{Analyses, Spills, Unknown, Usage};
use crate::model::{Function, InstId, Span};
use crate::target::tables::OpcodeFlag;
use crate::verify::{self, Verifier};

#[derive(Clone, Default, Serialize)]
pub(super) struct Counts {
    /// Less those for debuggers, and the heads of bundles.
    pub instructions: usize,
    /// `COPY`, and the opcodes that the target marks as moves between registers.
    pub copies: usize,
    /// A dump does not say which stack objects are spill slots.
    pub spills: Option<usize>,
    pub reloads: Option<usize>,
    /// One for each main pressure set.
    pub peaks: Vec<Peak>,
    /// Why there are no peaks, if they are not known.
    pub unknown: Option<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Peak {
    pub set: &'static str,
    pub registers: u32,
    /// How many the allocator has, where that is certain.
    pub limit: Option<u32>,
}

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
        let is_real = |&id: &InstId| !function[id].is_debug() && function[id].opcode != "BUNDLE";
        let is_copy = |&id: &InstId| {
            function[id].opcode == "COPY"
                || analyses.is_ok_and(|it| it.view().opcode(id).is(OpcodeFlag::MoveRegister))
        };
        let spills = (!self.code_target.is_from_dumps).then(|| Spills::new(function));
        let peaks = analyses.map_err(Clone::clone).and_then(peaks);
        Counts {
            instructions: function.instructions().filter(is_real).count(),
            copies: function.instructions().filter(is_copy).count(),
            spills: spills.as_ref().map(|it| it.spills.len()),
            reloads: spills.as_ref().map(|it| it.reloads.len()),
            unknown: peaks.as_ref().err().map(ToString::to_string),
            peaks: peaks.unwrap_or_default(),
        }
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

    /// Each is given once, at the pass that brought it in.
    pub(super) fn findings(&self, step: &QueuedChange) -> Vec<NewError> {
        let Ok(machine) = self.machine else { return Vec::new() };
        let (verifier, after) = (Verifier::new(machine).in_compile(true), step.after.function());
        let before = step.before.as_ref().map(|it| it.function());
        let errors = verify::added(before, after, |function| verifier.verify(function));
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

fn peaks(analyses: &Analyses<'_>) -> Result<Vec<Peak>, Unknown> {
    let (pressure, machine) = (analyses.pressure()?, analyses.view().machine());
    let peak = |set| Peak {
        set: machine.pressure_set_name(set),
        registers: pressure.peak(set).map_or(0, |peak| peak.registers),
        limit: machine.pressure_limit(set),
    };
    Ok(pressure.main_sets().map(peak).collect())
}
