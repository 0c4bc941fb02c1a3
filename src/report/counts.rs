//! The counts of one function at one stage, which `trace` and `diff --stat` both give.

use serde::Serialize;

use crate::analysis::{Analyses, Spills, Unknown};
use crate::model::{Function, InstId};
use crate::target::tables::OpcodeFlag;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Counts {
    /// Less those for debuggers, and the heads of bundles.
    pub instructions: usize,
    /// `COPY`, and the target's moves between registers.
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
pub(crate) struct Peak {
    pub set: &'static str,
    pub registers: u32,
    /// How many the allocator has, where that is certain.
    pub limit: Option<u32>,
}

type MaybeAnalyses<'a> = Result<&'a Analyses<'a>, &'a Unknown>;

impl Counts {
    pub(crate) fn of(function: &Function, analyses: MaybeAnalyses<'_>, is_dump: bool) -> Self {
        let peaks = analyses.map_err(Clone::clone).and_then(peaks);
        Self {
            unknown: peaks.as_ref().err().map(ToString::to_string),
            peaks: peaks.unwrap_or_default(),
            ..Self::without_peaks(
                function,
                analyses,
                (!is_dump).then(|| Spills::new(function)).as_ref(),
            )
        }
    }

    /// Pressure costs more than all the rest.
    pub(crate) fn without_peaks(
        function: &Function,
        analyses: MaybeAnalyses<'_>,
        spills: Option<&Spills>,
    ) -> Self {
        let is_move = |id: InstId, analyses: &Analyses<'_>| {
            let quirks = &analyses.view().machine().tables().backend().quirks;
            analyses.view().opcode(id).is(OpcodeFlag::MoveRegister)
                || (quirks.is_copy)(&function[id])
        };
        let is_copy = |&id: &InstId| {
            function[id].opcode == "COPY" || analyses.is_ok_and(|it| is_move(id, it))
        };
        Self {
            instructions: instructions(function).count(),
            copies: instructions(function).filter(is_copy).count(),
            spills: spills.map(|it| it.spills.len()),
            reloads: spills.map(|it| it.reloads.len()),
            ..Self::default()
        }
    }
}

/// All but those for debuggers, and the heads of bundles.
pub(crate) fn instructions(function: &Function) -> impl Iterator<Item = InstId> {
    function
        .instructions()
        .filter(|&id| !function[id].is_debug() && function[id].opcode != "BUNDLE")
}

pub(crate) fn peaks(analyses: &Analyses<'_>) -> Result<Vec<Peak>, Unknown> {
    let (pressure, machine) = (analyses.pressure()?, analyses.view().machine());
    let peak = |set| Peak {
        set: machine.pressure_set_name(set),
        registers: pressure.peak(set).map_or(0, |peak| peak.registers),
        limit: machine.pressure_limit(set),
    };
    Ok(pressure.main_sets().map(peak).collect())
}
