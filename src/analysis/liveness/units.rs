//! The live ranges of the units of physical registers.

use std::collections::{BTreeMap, BTreeSet};

use super::range::LiveRange;
use super::solver::{Bits, Event, Solver};
use crate::analysis::{DefUse, Moment, View};
use crate::model::BlockId;
use crate::target::machine::{Holds, PhysReg, Unit};

#[derive(Clone, Debug, Default)]
pub(super) struct Units {
    pub ranges: BTreeMap<Unit, LiveRange>,
    /// The units that some path reads after a call has clobbered them, or before any def.
    pub undefined: BTreeSet<Unit>,
}

/// What happens to units that no operand shows.
struct ImplicitEffects {
    /// The units that the caller reads after a return. An outlined function's caller reads all.
    restored: BTreeSet<Unit>,
    is_outlined: bool,
    returns: Vec<BlockId>,
    /// The blocks on entry to which a unit has a value from the caller or the unwinder.
    arrivals: BTreeMap<Unit, Vec<BlockId>>,
}

impl ImplicitEffects {
    fn of(view: &View<'_>, entry: BlockId) -> Self {
        let function = view.function();
        let restored = view.restored_registers().flat_map(|register| units_of(view, register));
        let restored: BTreeSet<_> = restored.collect();
        let is_outlined = view.is_outlined();
        let reads_any = is_outlined || !restored.is_empty();
        let returns = function.blocks().filter(|&it| reads_any && view.returns(it));
        let mut arrivals: BTreeMap<_, _> = restored.iter().map(|&it| (it, vec![entry])).collect();
        for block in function.blocks().filter(|&it| it == entry || function[it].is_landing_pad()) {
            let units = function[block].live_ins.iter().flat_map(|it| view.units_of(it));
            units.for_each(|unit| arrivals.entry(unit).or_default().push(block));
        }
        Self { returns: returns.collect(), restored, is_outlined, arrivals }
    }
}

fn units_of<'a>(view: &View<'a>, register: PhysReg) -> impl Iterator<Item = Unit> + use<'a> {
    view.machine().units(register).map(|(unit, _)| unit)
}

impl Units {
    pub(super) fn new(view: &View<'_>, def_use: &DefUse, solver: &mut Solver<'_>) -> Self {
        let mut units = Self::default();
        let Some(entry) = view.graph().entry() else { return units };
        let (ImplicitEffects { restored, is_outlined, returns, arrivals }, points) =
            (ImplicitEffects::of(view, entry), view.points());
        let mut missing = BTreeSet::new();
        let mut solve = |unit: Unit, is_argument: bool, missing: &mut BTreeSet<_>| {
            solver.events.extend(
                def_use.of_unit(unit).iter().map(|&site| Event::of(view, site, Bits::UNIT)),
            );
            let clobbers = def_use.clobbers(view, unit).map(|id| points.of(id, Moment::Before));
            solver.events.extend(
                clobbers.map(|point| Event { ended: Bits::UNIT.whole(), ..Event::at(point) }),
            );
            let ends = returns.iter().filter(|_| is_outlined || restored.contains(&unit));
            solver.events.extend(
                ends.map(|&it| Event { read: Bits::UNIT.whole(), ..Event::at(points.end(it)) }),
            );

            let arrivals = arrivals.get(&unit).map_or(&[][..], Vec::as_slice);
            let is_missing = solver.spread_need() != 0 && !arrivals.contains(&entry);
            let mut range = LiveRange::default();
            let arrivals = arrivals.iter().copied().chain(is_argument.then_some(entry));
            for &(point, live) in solver.finish(arrivals.map(|block| (block, Bits::UNIT.whole()))) {
                range.push(point, (live != 0).then_some(Bits::UNIT.lanes_in(live)));
            }
            units.ranges.insert(unit, range);
            missing.extend(is_missing.then_some(unit));
            units.undefined.extend((is_missing || solver.reads_a_lost_value).then_some(unit));
        };
        let is_followed = |&unit: &Unit| {
            let mut named =
                def_use.of_unit(unit).iter().filter_map(|it| it.access.register.physical());
            named.any(|register| view.is_reserved(register) != Holds::Always)
        };
        for unit in def_use.units().filter(is_followed).chain(restored.iter().copied()) {
            solve(unit, false, &mut missing);
        }

        // A register that is read with none of it written or declared is an argument all the same.
        let sites = missing.iter().flat_map(|&unit| def_use.of_unit(unit));
        let read = sites
            .filter(|it| it.access.effect.reads())
            .filter_map(|it| it.access.register.physical());
        let arguments = read.filter(|&register| {
            view.is_reserved(register) == Holds::Never
                && units_of(view, register).all(|it| missing.contains(&it))
        });
        for unit in arguments.flat_map(|it| units_of(view, it)).collect::<BTreeSet<_>>() {
            solve(unit, true, &mut missing);
        }
        units
    }
}
