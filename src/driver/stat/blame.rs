//! The pass at which a count parted: the one after which the two compiles never agree on it again.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::driver::llc::{ALLOCATORS, Error, Listener};
use crate::driver::stages::{Recording, Stages, asking_for};
use crate::model::yaml::Value;
use crate::model::{Entity, Function, InstructionFlag};
use crate::report::stat::{Figures, FunctionStat, Literals, Metric};
use crate::support::align;
use crate::support::demangle::demangled;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::TableSet;

/// Fills in the `passes` of each function whose counts differ.
pub(super) fn find_passes(
    pair: &mut [Stages; 2],
    functions: &mut [FunctionStat],
    old_symbols: &[String],
    tables: &TableSet,
    listener: &dyn Listener,
) -> Result<(), Error> {
    let changed = functions.iter().map(|it| {
        (
            it.symbol.clone(),
            Vec::from_iter(it.changed_metrics().into_iter().map(|own| (own, it.cause_of(own)))),
        )
    });
    let changed = FxHashMap::from_iter(changed.filter(|it| !it.1.is_empty()));
    if changed.is_empty() {
        return Ok(());
    }
    // A Rust symbol's hash may differ between the two.
    let name = |it: &String| {
        if old_symbols.contains(it) { it.clone() } else { demangled(it).into_owned() }
    };
    let wanted = Vec::from_iter(changed.keys().map(name));
    let machines =
        pair.each_ref().map(|it| it.compile().ok_or(NoMachine::NoTarget)?.machine(tables));
    let examine = |recordings: &[Recording; 2], indexes: [Option<usize>; 2]| {
        let [Some(old), Some(new)] = indexes else { return Ok((None, Vec::new())) };
        let symbol = &recordings[1].outline.functions[new];
        let mut histories = [(0, old), (1, new)].map(|(side, function)| History {
            recording: &recordings[side],
            machine: &machines[side],
            function,
            measured: FxHashMap::default(),
        });
        let (mut passes, mut blamed) = (BTreeMap::new(), Vec::new());
        for &(metric, cause) in changed.get(symbol).into_iter().flatten() {
            let Some((side, pass)) = blame(&mut histories, cause)? else { continue };
            passes.insert(metric, recordings[side].outline.pass_name(pass));
            blamed.push((side, recordings[side].outline.passes[pass].id.clone()));
        }
        Ok((Some((symbol.clone(), passes)), blamed))
    };
    let mut found = FxHashMap::default();
    Stages::examine(pair, asking_for(&wanted), listener, examine, |passes| {
        found.extend(passes);
        Ok::<_, Error>(())
    })?;
    for function in functions {
        function.passes = found.remove(&function.symbol).unwrap_or_default();
    }
    Ok(())
}

/// What can be followed from pass to pass.
#[derive(Clone, Copy)]
enum Quantity {
    Metric(Metric),
    /// The sizes of the stack objects, added up.
    StackObjects,
    Code,
}

/// The compile and the index of the pass. A metric that no pass shows is blamed on the code.
fn blame(
    histories: &mut [History<'_>; 2],
    metric: Metric,
) -> Result<Option<(usize, usize)>, Error> {
    let own = if metric == Metric::FrameBytes {
        Quantity::StackObjects
    } else {
        Quantity::Metric(metric)
    };
    parting(histories, own)?.map_or_else(|| parting(histories, Quantity::Code), |it| Ok(Some(it)))
}

/// Walks back through the passes that both compiles have, to the last at which they agree.
fn parting(
    histories: &mut [History<'_>; 2],
    quantity: Quantity,
) -> Result<Option<(usize, usize)>, Error> {
    let passes = histories.each_ref().map(|it| {
        let is_pressure = matches!(quantity, Quantity::Metric(Metric::Pressure(_)));
        let ids = it.recording.outline.passes.iter().map(|it| (&*it.id.name, it.id.instance));
        Vec::from_iter(ids.take_while(|it| !(is_pressure && ALLOCATORS.contains(&it.0))))
    });
    let ends = passes.each_ref().map(Vec::len);
    let shared = align::longest([&passes[0], &passes[1]], (0..ends[0], 0..ends[1]));
    // Each point is how many passes have run in each compile.
    let mut points =
        Vec::from_iter([[0, 0]].into_iter().chain(shared.map(|(old, new)| [old + 1, new + 1])));
    points.push(ends);
    let mut later = None;
    for point in points.into_iter().rev() {
        let values = [histories[0].at(point[0], quantity)?, histories[1].at(point[1], quantity)?];
        if values[0] != values[1] {
            later = Some(point);
            continue;
        }
        let Some(later) = later else { break };
        // A new compiler is the likelier to be asked about.
        for side in [1, 0] {
            for pass in point[side]..later[side] {
                if histories[side].at(pass + 1, quantity)? != values[side] {
                    return Ok(Some((side, pass)));
                }
            }
        }
    }
    Ok(None)
}

/// One function in one compile.
struct History<'a> {
    recording: &'a Recording,
    machine: &'a Result<Machine<'a>, NoMachine>,
    function: usize,
    /// By the change, and by whether pressure was asked for. Each has the size of its stack objects.
    measured: FxHashMap<(usize, bool), (Figures, u64)>,
}

impl History<'_> {
    /// The quantity once so many passes have run, as bits that can be compared.
    fn at(&mut self, passes: usize, quantity: Quantity) -> Result<u64, Error> {
        let Some(change) = self.recording.last_change(self.function, passes) else { return Ok(0) };
        let is_pressure = matches!(quantity, Quantity::Metric(Metric::Pressure(_)));
        let (figures, stack) = match self.measured.entry((change, is_pressure)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut function = self.recording.stage(self.function, change)?;
                if self.recording.outline.is_from_dumps && function.stack_objects().next().is_some()
                {
                    mark_spill_slots(&mut function, &self.recording.stage(self.function, 0)?);
                }
                let machine = self.machine.as_ref().map_err(Clone::clone);
                let figures = match is_pressure {
                    true => Figures::of_pressure(&function, machine),
                    false => Figures::of(&function, machine, &Literals::default()),
                };
                let objects = function.stack_objects().chain(function.fixed_stack_objects());
                let stack = objects.fold(0, |sum: u64, it| sum.wrapping_add(it.size));
                unknown.insert((figures, stack))
            }
        };
        Ok(match quantity {
            Quantity::Metric(metric) => figures.get(metric).unwrap_or(0.0).to_bits(),
            Quantity::StackObjects => *stack,
            Quantity::Code => figures.code,
        })
    }
}

/// A dump does not say which stack objects are spill slots. They are those that instruction selection
/// did not make, and that the prologue does not use.
fn mark_spill_slots(function: &mut Function, selected: &Function) {
    let prologue = function.instructions().map(|id| &function[id]);
    let saves = prologue.filter(|it| it.flags.contains(InstructionFlag::FrameSetup));
    let saves = saves.flat_map(|it| &it.memory).filter_map(|it| it.source?.entity());
    let others: FxHashSet<_> =
        selected.stack_objects().map(|it| Entity::Stack(it.id)).chain(saves).collect();
    let objects = function.properties_mut().get_mut("stack").and_then(Value::as_list_mut);
    for object in objects.into_iter().flat_map(|it| it.iter_mut()).filter_map(Value::as_map_mut) {
        if object.int("id").is_some_and(|id| !others.contains(&Entity::Stack(id))) {
            object.set("type", "spill-slot");
        }
    }
}
