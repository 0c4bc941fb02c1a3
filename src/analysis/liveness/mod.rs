//! Where each register holds a value that may yet be read, before and after allocation.
//!
//! Virtual registers are followed by lane, and physical ones by unit. The answer comes from the
//! code, so it does not depend on kill flags. Of the `liveins:` lines, only those of the entry and
//! of landing pads count, since they name values from outside. Registers that are always reserved
//! are not followed, and neither are callee-saved ones that the function has not yet saved.

mod range;
mod solver;
mod units;
mod virtuals;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

pub use range::LiveRange;

use super::table::PerBlock;
use super::{Access, DefUse, Moment, Point, Reg, View, VirtReg};
use crate::model::{BlockId, InstId};
use crate::target::machine::{Holds, Lanes, Unit};
use solver::Solver;
use units::Units;

/// The live ranges of a function.
#[derive(Clone, Debug)]
pub struct Liveness {
    virtuals: Vec<LiveRange>,
    units: Units,
    undefined: Vec<VirtReg>,
    live_ins: OnceLock<PerBlock<LiveIns>>,
}

/// What is live on entry to a block. The results of its PHIs are not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveIns {
    /// The virtual registers, each with its live lanes.
    pub virtuals: Vec<(VirtReg, Lanes)>,
    /// The units of physical registers.
    pub units: Vec<Unit>,
}

impl Liveness {
    /// Computes every range.
    pub fn new(view: &View<'_>, def_use: &DefUse) -> Self {
        let mut solver = Solver::new(view);
        let (virtuals, undefined) = virtuals::solve(view, def_use, &mut solver);
        let units = Units::new(view, def_use, &mut solver);
        Self { virtuals, units, undefined, live_ins: OnceLock::new() }
    }

    /// Where a virtual register is live.
    pub fn of_virtual(&self, register: VirtReg) -> &LiveRange {
        &self.virtuals[register.index()]
    }

    /// Where a unit is live.
    pub fn of_unit(&self, unit: Unit) -> &LiveRange {
        self.units.ranges.get(&unit).unwrap_or(LiveRange::EMPTY)
    }

    /// The units that are followed, in order, each with its range.
    pub fn units(&self) -> impl Iterator<Item = (Unit, &LiveRange)> {
        self.units.ranges.iter().map(|(&unit, range)| (unit, range))
    }

    /// Whether any of `register` is live at `point`.
    pub fn is_live(&self, view: &View<'_>, register: Reg, point: Point) -> bool {
        match register {
            Reg::Virtual(register) => self.of_virtual(register).at(point).is_some(),
            Reg::Physical(register) => view
                .machine()
                .units(register)
                .any(|(unit, _)| self.of_unit(unit).at(point).is_some()),
        }
    }

    /// The virtual registers of which any lane is live at `point`, in order.
    pub fn virtuals_at(&self, view: &View<'_>, point: Point) -> Vec<VirtReg> {
        // Each was live on entry to the block, or else the block names it.
        let block = view.points().block(point);
        let entering = self.live_ins(view, block).virtuals.iter().map(|it| it.0);
        let accesses = view.function().instructions_in(block).flat_map(|id| view.accesses(id));
        let named = accesses.filter_map(|access| match access.register {
            Reg::Virtual(register) => Some(register),
            Reg::Physical(_) => None,
        });
        let live = entering.chain(named).filter(|&it| self.of_virtual(it).at(point).is_some());
        Vec::from_iter(BTreeSet::from_iter(live))
    }

    /// Whether it is certain that nothing reads what `write` leaves, an access of the instruction `id`.
    ///
    /// A register that may be reserved has readers that no operand shows.
    pub fn is_dead(&self, view: &View<'_>, id: InstId, write: Access) -> bool {
        let (function, after) = (view.function(), view.points().of(id, Moment::After));
        let is_bundled = function.is_bundled(id) || function.opens_bundle(id);
        let may_be_reserved =
            matches!(write.register, Reg::Physical(it) if view.is_reserved(it) != Holds::Never);
        !is_bundled && !may_be_reserved && !self.is_live(view, write.register, after)
    }

    /// What is live on entry to `block`.
    pub fn live_ins(&self, view: &View<'_>, block: BlockId) -> &LiveIns {
        &self.live_ins.get_or_init(|| self.all_live_ins(view))[block]
    }

    /// The virtual registers that some path from the entry reads before anything writes them.
    pub fn undefined(&self) -> &[VirtReg] {
        &self.undefined
    }

    /// The units that some path reads after a call has clobbered them, or before anything gives them
    /// a value. That is no mistake in itself: the half of a register may be read with the whole.
    pub fn undefined_units(&self) -> impl Iterator<Item = Unit> {
        self.units.undefined.iter().copied()
    }

    fn all_live_ins(&self, view: &View<'_>) -> PerBlock<LiveIns> {
        let (graph, points) = (view.graph(), view.points());
        let entered = |segment: Range<Point>| {
            let blocks = &graph.blocks()[graph.position(points.block(segment.start))..];
            let later = blocks.iter().skip_while(move |&&it| points.start(it) < segment.start);
            later.take_while(move |&&it| points.start(it) < segment.end).copied()
        };
        let mut all = graph.table::<LiveIns>();
        for register in view.virtual_registers() {
            for (segment, lanes) in self.of_virtual(register).segments() {
                entered(segment).for_each(|block| all[block].virtuals.push((register, lanes)));
            }
        }
        for (unit, range) in self.units() {
            let blocks = range.segments().flat_map(|(segment, _)| entered(segment));
            blocks.for_each(|block| all[block].units.push(unit));
        }
        all
    }
}
