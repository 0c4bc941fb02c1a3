//! What `--stat` measures, and how it does so in one function.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use super::code::{self, Literals};
use crate::analysis::{Analyses, Spills, Unknown};
use crate::model::{Function, InstId};
use crate::report::counts::{self, Counts};
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::OpcodeFlag;

/// The order is that of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Metric {
    /// Waves per SIMD. It is the one metric for which more is better.
    Occupancy,
    Bytes,
    Instructions,
    Spills,
    Reloads,
    /// Each counts as often as its block runs in one call.
    WeightedSpills,
    WeightedReloads,
    Copies,
    FrameBytes,
    /// The peak of that set, ahead of the allocator.
    Pressure(&'static str),
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Occupancy => "occupancy",
            Self::Bytes => "bytes",
            Self::Instructions => "instructions",
            Self::Spills => "spills",
            Self::Reloads => "reloads",
            Self::WeightedSpills => "weighted spills",
            Self::WeightedReloads => "weighted reloads",
            Self::Copies => "copies",
            Self::FrameBytes => "frame bytes",
            Self::Pressure(set) => return write!(f, "pressure {set}"),
        })
    }
}

impl Metric {
    /// Sets its field of `object`. Pressure has an object of its own, with a field for each set.
    pub(super) fn set_in(self, object: &mut Value, value: Value) {
        match self {
            Self::Pressure(set) => object["pressure"][set] = value,
            _ => object[self.to_string().replace(' ', "_")] = value,
        }
    }

    pub(super) fn is_weighted(self) -> bool {
        matches!(self, Self::WeightedSpills | Self::WeightedReloads)
    }

    pub(super) fn json(self, value: f64) -> Value {
        if self.is_weighted() { json!(rounded(value)) } else { json!(value as i64) }
    }
}

/// One function in one compile. A metric that is not known is absent.
#[derive(Clone, Default)]
pub(crate) struct Figures {
    pub values: BTreeMap<Metric, f64>,
    /// A hash of the instructions, with what they refer to.
    pub code: u64,
    /// Why some metrics are absent.
    pub unknown: Option<String>,
}

type MaybeMachine<'a> = Result<&'a Machine<'a>, NoMachine>;

impl Figures {
    /// All but bytes and pressure.
    pub(crate) fn of(function: &Function, machine: MaybeMachine<'_>, literals: &Literals) -> Self {
        let (analyses, spills) = (analyse(function, machine), Spills::new(function));
        let counts = Counts::without_peaks(function, analyses.as_ref(), Some(&spills));
        let mut figures = Self::default();
        figures.values.extend([
            (Metric::Spills, spills.spills.len() as f64),
            (Metric::Reloads, spills.reloads.len() as f64),
            (Metric::FrameBytes, function.frame_info().stack_size as f64),
        ]);
        // Labels, CFI and `KILL` become no code.
        let is_emitted = |&id: &InstId| {
            !analyses.as_ref().is_ok_and(|it| it.view().opcode(id).is(OpcodeFlag::Meta))
        };
        let emitted = || counts::instructions(function).filter(is_emitted);
        figures.code = code::hash(function, emitted(), literals);
        let analyses = match &analyses {
            Ok(analyses) => analyses,
            Err(why) => return Self { unknown: Some(why.to_string()), ..figures },
        };
        let weight = |ids: &[InstId]| {
            let blocks = ids.iter().filter_map(|&id| function.block_of(id));
            rounded(blocks.map(|block| analyses.frequencies().of(block)).sum())
        };
        figures.values.extend([
            (Metric::Instructions, emitted().count() as f64),
            (Metric::Copies, counts.copies as f64),
            (Metric::WeightedSpills, weight(&spills.spills)),
            (Metric::WeightedReloads, weight(&spills.reloads)),
        ]);
        figures
    }

    /// Only pressure. A set that the function does not use has a peak of zero.
    pub(crate) fn of_pressure(function: &Function, machine: MaybeMachine<'_>) -> Self {
        let measure = |analyses: Analyses<'_>| {
            let machine = analyses.view().machine();
            let all = machine
                .widest_pressure_sets()
                .into_iter()
                .map(|it| (machine.pressure_set_name(it), 0));
            let used = counts::peaks(&analyses)?.into_iter().map(|it| (it.set, it.registers));
            Ok(all.chain(used).map(|(set, peak)| (Metric::Pressure(set), peak.into())).collect())
        };
        match analyse(function, machine).and_then(measure) {
            Ok(values) => Self { values, ..Self::default() },
            Err(why) => Self { unknown: Some(why.to_string()), ..Self::default() },
        }
    }

    pub(crate) fn get(&self, metric: Metric) -> Option<f64> {
        self.values.get(&metric).copied()
    }
}

fn analyse<'a>(function: &'a Function, machine: MaybeMachine<'a>) -> Result<Analyses<'a>, Unknown> {
    Analyses::new(function, machine?)
}

/// To hundredths, and never `-0`. Probabilities are rounded differently from pass to pass.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}
