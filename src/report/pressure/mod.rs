//! Why a function spills: where its pressure peaks, and which values are live there.
//!
//! The fields of these types are those of `pressure --format json`.

mod annotate;
mod form;
mod text;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Serialize, Serializer};

use annotate::annotated;
pub(crate) use form::Form;
use text::text;

use crate::analysis::{
    Analyses, Moment, NextUses, Occupancies, Occupancy, Point, Pressure, Reg, Site, Spills,
    Unknown, Usage, Variables,
};
use crate::model::{
    BlockId, DebugInfo, Function, InstId, Module, Name, Register, SourceLocation, SourceVariable,
};
use crate::support::diagnostic::LineIndex;
use crate::syntax::parse::stubs::for_each_loaded;
use crate::target::machine::{Machine, NoMachine, PressureSet};

/// Raised when a field changes its meaning or goes away. New fields may come without that.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Report {
    version: u32,
    functions: Vec<FunctionPressure>,
}

#[derive(Serialize)]
struct FunctionPressure {
    name: Name,
    /// In a build, its source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    /// Why there are no figures.
    unknown: Option<Reason>,
    /// Whether physical registers were counted, since there are no virtual ones.
    allocated: Option<bool>,
    sets: BTreeMap<&'static str, SetPressure>,
    spills: Vec<SpillsAtDepth>,
    /// Only on a target that runs waves.
    #[serde(skip_serializing_if = "Option::is_none")]
    occupancy: Option<FunctionOccupancy>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum FunctionOccupancy {
    Known(Occupancy),
    /// `waves` is there, as null, for a script that reads nothing else.
    Unknown {
        waves: (),
        unknown: String,
    },
}

#[derive(Serialize)]
struct Reason {
    message: String,
    line: Option<usize>,
}

#[derive(Default, Serialize)]
struct SetPressure {
    peak: u32,
    limit: Option<u32>,
    /// Whether it is the widest set of some value.
    main: bool,
    /// Whether physical registers were counted. Some targets allocate one set at a time.
    allocated: bool,
    at: Option<Location>,
    /// If that has no source line, the nearest in its block.
    #[serde(skip_serializing_if = "Option::is_none")]
    near: Option<SourceLocation>,
    /// The instruction there.
    #[serde(skip)]
    code: Option<String>,
    /// Those that are needed last come first.
    values: Vec<LiveValue>,
}

/// An instruction, or else the end of a block.
#[derive(Serialize)]
struct Location {
    line: Option<usize>,
    block: u32,
    loop_depth: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<SourceLocation>,
    #[serde(skip)]
    instruction: Option<InstId>,
}

#[derive(Serialize)]
struct LiveValue {
    #[serde(serialize_with = "spelt")]
    register: Register,
    class: Option<&'static str>,
    /// How many of the set's registers it takes.
    registers: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<SourceVariable>,
    /// That of the first def that may have given the value that is live.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<SourceLocation>,
    defs: Vec<Location>,
    next_use: Option<NextUse>,
}

#[derive(Serialize)]
struct NextUse {
    #[serde(flatten)]
    place: Location,
    /// In instructions, on the shortest path.
    distance: usize,
}

#[derive(Default, Serialize)]
struct SpillsAtDepth {
    loop_depth: u32,
    spills: usize,
    reloads: usize,
}

fn spelt<S: Serializer>(value: &impl std::fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Report {
    /// `module` is the one that has the functions.
    pub(crate) fn new(
        functions: &[&Function],
        machine: Result<&Machine<'_>, NoMachine>,
        module: &Module,
    ) -> Self {
        let lines = LineIndex::new(module.source().unwrap_or_default());
        let debug_info = DebugInfo::of(module);
        let pools =
            Vec::from_iter(machine.iter().flat_map(|machine| machine.widest_pressure_sets()));
        let occupancies = machine.iter().find_map(|it| Occupancies::new(it, module.ir()));
        let of_function = |function: &Function| {
            let mut usage = None;
            let measured = machine.clone().map_err(Unknown::from).and_then(|machine| {
                let analyses = Analyses::new(function, machine)?;
                usage = occupancies.as_ref().map(|it| it.usage(&analyses));
                Ok(Measure {
                    usage: usage.as_ref(),
                    analyses: &analyses,
                    pressure: analyses.pressure()?,
                    lines: &lines,
                    debug_info: &debug_info,
                    variables: Variables::new(&analyses, &debug_info),
                    pools: &pools,
                }
                .all())
            });
            let figures = measured.unwrap_or_else(|why| {
                let line = why.span().map(|span| lines.line(span.start()));
                let unknown = Some(Reason { message: why.to_string(), line });
                FunctionPressure {
                    name: function.name(),
                    file: None,
                    unknown,
                    allocated: None,
                    sets: BTreeMap::new(),
                    spills: Vec::new(),
                    occupancy: None,
                }
            });
            (figures, usage)
        };
        let mut all = Vec::new();
        for_each_loaded(functions, |function| of_function(&function), |it| all.push(it));
        let (functions, usages) = all.into_iter().unzip();
        let mut report = Self { version: VERSION, functions };
        if let Some((occupancies, machine)) = occupancies.zip(machine.ok()) {
            report.add_occupancies(occupancies, usages, machine, module);
        }
        report
    }

    fn add_occupancies(
        &mut self,
        mut occupancies: Occupancies<'_>,
        usages: Vec<Option<Usage>>,
        machine: &Machine<'_>,
        module: &Module,
    ) {
        let shown = FxHashSet::from_iter(self.functions.iter().map(|it| it.name));
        let others = module.functions().filter(|it| !shown.contains(&it.name()));
        record_with_callees(
            &mut occupancies,
            usages.into_iter().flatten().collect(),
            others,
            machine,
        );
        for function in &mut self.functions {
            let found = match &function.unknown {
                Some(reason) => Err(reason.message.clone()),
                None => occupancies.of(function.name),
            };
            let unknown = |unknown| FunctionOccupancy::Unknown { waves: (), unknown };
            function.occupancy = Some(found.map_or_else(unknown, FunctionOccupancy::Known));
        }
    }

    /// Whether every function has its figures.
    pub(crate) fn is_complete(&self) -> bool {
        self.functions.iter().all(|function| function.unknown.is_none())
    }

    pub(crate) fn json(&self) -> String {
        serde_json::to_string(self).expect("every map key is a string") + "\n"
    }
}

/// Records the `usages` of some functions and, if any of them calls, those of the module's `others`.
pub(crate) fn record_with_callees<'f>(
    occupancies: &mut Occupancies<'_>,
    mut usages: Vec<Usage>,
    others: impl Iterator<Item = &'f Function>,
    machine: &Machine<'_>,
) {
    if usages.iter().any(Usage::has_calls) {
        let usage =
            |function: &Function| Some(occupancies.usage(&Analyses::new(function, machine).ok()?));
        for_each_loaded(
            &Vec::from_iter(others),
            |function| usage(&function),
            |it| usages.extend(it),
        );
    }
    usages.into_iter().for_each(|usage| occupancies.record(usage));
}

/// How many registers of `set` the allocator has. On a GPU, the function's `usage` knows best.
pub(crate) fn limit(machine: &Machine<'_>, usage: Option<&Usage>, set: PressureSet) -> Option<u32> {
    usage.map_or_else(|| machine.pressure_limit(set), |it| it.pressure_limit(machine, set))
}

/// Joins the physical registers that the code names as one tuple, such as `$vgpr0_vgpr1`.
fn by_tuple(parts: impl Iterator<Item = LiveValue>) -> Vec<LiveValue> {
    let (mut values, mut positions) = (Vec::<LiveValue>::new(), FxHashMap::default());
    for part in parts {
        let position = *positions.entry(part.register).or_insert(values.len());
        let Some(tuple) = values.get_mut(position) else {
            values.push(part);
            continue;
        };
        tuple.registers += part.registers;
        let is_new = |def: &Location| tuple.defs.iter().all(|it| it.instruction != def.instruction);
        let defs: Vec<_> = part.defs.into_iter().filter(is_new).collect();
        tuple.defs.extend(defs);
        let uses = tuple.next_use.take().into_iter().chain(part.next_use);
        tuple.next_use = uses.min_by_key(|it| it.distance);
    }
    values
}

struct Measure<'x> {
    analyses: &'x Analyses<'x>,
    pressure: &'x Pressure,
    lines: &'x LineIndex<'x>,
    debug_info: &'x DebugInfo,
    variables: Variables<'x>,
    usage: Option<&'x Usage>,
    /// These are listed even where nothing counts in them, so that a script finds them.
    pools: &'x [PressureSet],
}

impl Measure<'_> {
    fn all(&self) -> FunctionPressure {
        let (function, machine) = (self.analyses.view().function(), self.analyses.view().machine());
        let mut sets: Vec<_> = self.pressure.sets().chain(self.pools.iter().copied()).collect();
        sets.sort();
        sets.dedup();
        FunctionPressure {
            name: function.name(),
            file: None,
            unknown: None,
            allocated: Some(self.pressure.is_allocated()),
            sets: sets
                .into_iter()
                .map(|set| (machine.pressure_set_name(set), self.set(set)))
                .collect(),
            spills: self.spills(function),
            occupancy: None,
        }
    }

    fn set(&self, set: PressureSet) -> SetPressure {
        let view = self.analyses.view();
        let limit = limit(view.machine(), self.usage, set);
        let allocated = self.pressure.counts_physical(set);
        let Some(peak) = self.pressure.peak(set) else {
            return SetPressure { limit, allocated, ..SetPressure::default() };
        };
        let main = self.pressure.main_sets().any(|it| it == set);
        let mut values = Vec::new();
        if main || limit.is_some_and(|limit| peak.registers > limit) {
            let next_uses = NextUses::new(self.analyses, peak.point);
            let live = self.pressure.values(view, self.analyses.liveness(), set, peak.point);
            let live = live.into_iter();
            values =
                by_tuple(live.map(|(it, count)| self.value(it, count, peak.point, &next_uses)));
            let variables = self.variables.at(peak.point);
            for value in &mut values {
                value.variables =
                    view.register(value.register).map_or(Vec::new(), |it| variables.of(it));
            }
            values.sort_by_key(|value| {
                std::cmp::Reverse(value.next_use.as_ref().map(|it| it.distance))
            });
        }
        // A debug instruction changes nothing, so the peak lasts until the next real one.
        let (function, first) = (view.function(), view.points().instruction(peak.point));
        let mut rest = std::iter::successors(first, |&id| function.next_instruction(id));
        let instruction = rest.find(|&id| !function[id].is_debug());
        let at = self.place(view.points().block(peak.point), instruction);
        let code =
            instruction.filter(|_| !values.is_empty()).map(|id| view.function()[id].to_string());
        let near = at.source.is_none().then(|| self.source_near(peak.point)).flatten();
        let (peak, at) = (peak.registers, Some(at));
        SetPressure { peak, limit, main, allocated, at, near, code, values }
    }

    /// Pressure often peaks among the copies that end a loop, and those have no line.
    fn source_near(&self, point: Point) -> Option<SourceLocation> {
        let (function, points) = (self.analyses.view().function(), self.analyses.view().points());
        let (above, below): (Vec<_>, Vec<_>) = (function.instructions_in(points.block(point)))
            .partition(|&id| points.of(id, Moment::Before) < point);
        above.into_iter().rev().chain(below).find_map(|id| self.debug_info.location(function, id))
    }

    fn value(
        &self,
        register: Reg,
        registers: u32,
        point: Point,
        next_uses: &NextUses<'_>,
    ) -> LiveValue {
        let (view, def_use) = (self.analyses.view(), self.analyses.def_use());
        let defs = match register {
            Reg::Virtual(_) => def_use.defs(view, register),
            // The allocator puts many values in one register.
            Reg::Physical(_) => def_use.reaching_point(view, register, point).writes,
        };
        let source_of = |site: &Site| self.debug_info.location(view.function(), site.instruction);
        let mut source = defs.iter().find_map(source_of);
        if source.is_some() && defs.len() > 1 {
            source =
                def_use.reaching_point(view, register, point).writes.iter().find_map(source_of);
        }
        let next_use = next_uses.of(register);
        // The set's own name for `$rax` is `$ax`, so take the one that the code gives it.
        let reads = next_use.into_iter().flat_map(|(id, _)| view.accesses(id));
        let overlaps = |it: &Reg| {
            it.physical()
                .zip(register.physical())
                .is_some_and(|(a, b)| view.machine().overlap(a, b))
        };
        let mut names = defs.iter().map(|site| &site.access).chain(reads).map(|it| it.register);
        let named = names.find(overlaps).unwrap_or(register);
        let mut defs: Vec<_> = defs.into_iter().map(|site| site.instruction).collect();
        defs.dedup();
        let class = if let Reg::Virtual(it) = register { view.class(it) } else { None };
        LiveValue {
            register: view.name(named),
            class: class.map(|class| view.machine().class_name(class)),
            registers,
            variables: Vec::new(),
            source,
            defs: defs.into_iter().filter_map(|id| self.place_of(id)).collect(),
            next_use: next_use
                .and_then(|(id, distance)| Some(NextUse { place: self.place_of(id)?, distance })),
        }
    }

    fn spills(&self, function: &Function) -> Vec<SpillsAtDepth> {
        let (Spills { spills, reloads }, mut depths) = (Spills::new(function), BTreeMap::new());
        let all = spills.iter().map(|&id| (id, true)).chain(reloads.iter().map(|&id| (id, false)));
        for (block, is_spill) in
            all.filter_map(|(id, is_spill)| Some((function.block_of(id)?, is_spill)))
        {
            let loop_depth = self.analyses.cycles().depth(block);
            let counts = depths
                .entry(loop_depth)
                .or_insert(SpillsAtDepth { loop_depth, ..Default::default() });
            *if is_spill { &mut counts.spills } else { &mut counts.reloads } += 1;
        }
        depths.into_values().collect()
    }

    fn place_of(&self, id: InstId) -> Option<Location> {
        Some(self.place(self.analyses.view().function().block_of(id)?, Some(id)))
    }

    fn place(&self, block: BlockId, instruction: Option<InstId>) -> Location {
        let function = self.analyses.view().function();
        let span = instruction.map_or(function[block].header.span(), |id| function[id].span());
        Location {
            line: span.map(|span| self.lines.line(span.start())),
            block: function[block].header.number,
            loop_depth: self.analyses.cycles().depth(block),
            source: instruction.and_then(|id| self.debug_info.location(function, id)),
            instruction,
        }
    }
}
