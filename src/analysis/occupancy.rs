//! How many waves of a GPU kernel can run at once, and what it would take to run more.
//!
//! A kernel is given the registers of the neediest function that it may call. So the answer comes in
//! two steps: each function's [`Usage`], which the target works out, and then the [`Occupancy`] of
//! a function together with its callees.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Serialize, Serializer};

use super::Analyses;
use crate::model::{Definitions, Ir, Name};
use crate::support::demangle::demangled;
use crate::support::diagnostic::quote;
use crate::target::machine::{Machine, PressureSet};

/// The waves that one SIMD can hold. It prints as `6 of 8 waves, limited by VGPRs`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occupancy {
    /// On final code, this is what llc prints as `; Occupancy:`.
    pub waves: u32,
    /// What the processor allows.
    pub max_waves: u32,
    /// The registers are not yet final, so the peaks of pressure stand in for them.
    #[serde(rename = "estimate")]
    pub is_estimate: bool,
    /// The resources and attributes that allow no more waves. There are none at `max_waves`.
    pub limited_by: Vec<&'static str>,
    /// What the function and its callees take of each resource.
    #[serde(serialize_with = "by_resource")]
    pub uses: Vec<Amount>,
    /// The next higher occupancy, unless the processor or an attribute forbids it.
    pub next: Option<NextOccupancy>,
    /// The processor and its modes, such as `gfx1100, wave32, WGP mode`.
    pub processor: String,
}

/// A higher occupancy. It prints as `shed 9 VGPRs for 7 waves`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NextOccupancy {
    /// Its waves.
    pub waves: u32,
    /// All of these must go.
    #[serde(serialize_with = "by_resource")]
    pub shed: Vec<Amount>,
}

/// Some of a resource. It prints as `9 VGPRs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Amount {
    /// Such as `VGPRs` or `LDS`.
    pub resource: &'static str,
    /// In registers or bytes.
    pub count: u32,
    /// The words for one, and for many.
    pub(crate) unit: [&'static str; 2],
}

/// What one function takes, apart from its callees.
pub struct Usage {
    function: Name,
    own: Result<OwnUsage, String>,
}

/// What a target tells of one function, or why it cannot.
pub(crate) type MeasureUsage = fn(&Analyses<'_>, &Definitions<'_>) -> Result<OwnUsage, String>;

/// Gives the occupancy from the `needs` of a function and its callees.
pub(crate) type FromNeeds = Box<dyn Fn(&[u32]) -> Occupancy + Send + Sync>;

pub(crate) struct OwnUsage {
    /// The hardware starts it, so nothing calls it.
    pub is_entry: bool,
    pub is_estimate: bool,
    /// `None` for a call that may go to any function of the module.
    pub callees: Vec<Option<Name>>,
    /// Counts that mean something to the target. Of each, a caller needs as much as any callee.
    pub needs: Vec<u32>,
    /// How many registers the allocator has in some pressure sets, given the function's attributes.
    pub limits: Vec<(&'static str, u32)>,
    pub occupancy: FromNeeds,
}

/// The occupancies of the functions of one module.
///
/// [`record`](Self::record) the [`usage`](Self::usage) of each function, and then ask [`of`](Self::of) any.
pub struct Occupancies<'a> {
    measure: MeasureUsage,
    definitions: Definitions<'a>,
    recorded: FxHashMap<Name, Result<OwnUsage, String>>,
}

impl<'a> Occupancies<'a> {
    /// Whether the target runs its code in waves.
    pub fn apply_to(machine: &Machine<'_>) -> bool {
        machine.tables().backend().occupancy.is_some()
    }

    /// `None` unless they [apply](Self::apply_to). `ir` has the functions' attributes.
    pub fn new(machine: &Machine<'_>, ir: Option<&'a Ir>) -> Option<Self> {
        let measure = machine.tables().backend().occupancy?;
        Some(Self { measure, definitions: Definitions::of_ir(ir), recorded: FxHashMap::default() })
    }

    /// Measures one function, on any thread.
    pub fn usage(&self, analyses: &Analyses<'_>) -> Usage {
        let function = analyses.view().function().name();
        Usage { function, own: (self.measure)(analyses, &self.definitions) }
    }

    /// Keeps `usage`, in place of any earlier one of the same function.
    pub fn record(&mut self, usage: Usage) {
        self.recorded.insert(usage.function, usage.own);
    }

    /// The occupancy of a function that has been recorded, or why it is not known.
    pub fn of(&self, function: Name) -> Result<Occupancy, String> {
        let own = self.recorded.get(&function).ok_or("its code was not analysed")?.as_ref()?;
        let (mut needs, mut is_estimate) = (own.needs.clone(), own.is_estimate);
        let (mut pending, mut seen) = (own.callees.clone(), FxHashSet::default());
        while let Some(callee) = pending.pop() {
            if !seen.insert(callee) {
                continue;
            }
            let Some(name) = callee else {
                let callable =
                    self.recorded.iter().filter(|(_, it)| !it.as_ref().is_ok_and(|it| it.is_entry));
                pending.extend(callable.map(|(&name, _)| Some(name)));
                continue;
            };
            let Some(Ok(callee)) = self.recorded.get(&name) else {
                let name = match name.is_empty() {
                    true => "a function without a name".to_owned(),
                    false => quote(&demangled(&name)),
                };
                return Err(format!("it may call {name}, whose registers are not known"));
            };
            needs.iter_mut().zip(&callee.needs).for_each(|(all, &one)| *all = one.max(*all));
            is_estimate |= callee.is_estimate;
            pending.extend(&callee.callees);
        }
        Ok(Occupancy { is_estimate, ..(own.occupancy)(&needs) })
    }
}

impl Usage {
    /// Whether the function's occupancy depends on other functions.
    pub fn has_calls(&self) -> bool {
        self.own.as_ref().is_ok_and(|it| !it.callees.is_empty())
    }

    /// As [`Machine::pressure_limit`], with what the function's attributes say.
    pub fn pressure_limit(&self, machine: &Machine<'_>, set: PressureSet) -> Option<u32> {
        let mut limits = self.own.iter().flat_map(|it| &it.limits);
        let own = limits.find(|it| it.0 == machine.pressure_set_name(set));
        own.map(|it| it.1).or_else(|| machine.pressure_limit(set))
    }
}

fn by_resource<S: Serializer>(amounts: &[Amount], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(amounts.iter().map(|it| (it.resource, it.count)))
}

impl fmt::Display for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} waves", self.waves, self.max_waves)?;
        match self.limited_by.is_empty() {
            true => Ok(()),
            false => write!(f, ", limited by {}", self.limited_by.join(" and ")),
        }
    }
}

impl fmt::Display for NextOccupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amounts = Vec::from_iter(self.shed.iter().map(Amount::to_string));
        write!(f, "shed {} for {} waves", amounts.join(" and "), self.waves)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.count, self.unit[usize::from(self.count != 1)])
    }
}
