//! Which operands write and read each register, and which writes a read may see.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Access, Effect, Moment, Point, Reg, View, VirtReg};
use crate::model::{BlockId, InstId};
use crate::support::sort;
use crate::target::machine::{Lanes, Unit};

/// One access, and its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The instruction.
    pub instruction: InstId,
    /// What it does.
    pub access: Access,
}

/// The def-use chains of a function. Physical registers count wherever they overlap.
#[derive(Clone, Debug)]
pub struct DefUse {
    virtuals: Vec<Vec<Site>>,
    units: FxHashMap<Unit, Vec<Site>>,
    with_masks: Vec<InstId>,
}

/// What may have last written something.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reaching {
    /// The operands that write it, in layout order.
    pub writes: Vec<Site>,
    /// The instructions that leave some of it undefined, by a mask or an `undef` def.
    pub clobbers: Vec<InstId>,
    /// Whether some of it is not written at all on a path from the entry.
    pub from_entry: bool,
}

impl DefUse {
    /// Finds every access.
    pub fn new(view: &View<'_>) -> Self {
        let mut virtuals = vec![Vec::new(); view.virtual_registers().len()];
        let (mut units, mut with_masks) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        let (function, quirks) = (view.function(), &view.machine().tables().backend().quirks);
        let counts = |&id: &InstId| !quirks.harmless_writers.contains(&&*function[id].opcode);
        for instruction in function.instructions().filter(counts) {
            with_masks.extend(view.masks(instruction).next().map(|_| instruction));
            for &access in view.accesses(instruction) {
                let site = Site { instruction, access };
                match access.register {
                    Reg::Virtual(register) => virtuals[register.index()].push(site),
                    Reg::Physical(register) => (view.machine().units(register))
                        .for_each(|(unit, _)| units.entry(unit).or_default().push(site)),
                }
            }
        }
        Self { virtuals, units, with_masks }
    }

    /// The accesses that write some of `register`, in layout order.
    pub fn defs(&self, view: &View<'_>, register: Reg) -> Vec<Site> {
        self.sites(view, register, Effect::writes)
    }

    /// The accesses that read any part of `register`. A sub-register def without `undef` counts as
    /// a read.
    pub fn uses(&self, view: &View<'_>, register: Reg) -> Vec<Site> {
        self.sites(view, register, |effect| effect.reads() || effect == Effect::ReadInBundle)
    }

    /// What may have last written any of `register` at `point`.
    pub fn reaching_point(&self, view: &View<'_>, register: Reg, point: Point) -> Reaching {
        let is_written = point == point.at(Moment::Writing);
        let from = point.at(if is_written { Moment::Writing } else { Moment::Before });
        self.search(view, register, (from, view.lanes(register)))
    }

    fn search(&self, view: &View<'_>, register: Reg, start: (Point, Lanes)) -> Reaching {
        let mut found = Reaching::default();
        match register {
            Reg::Virtual(register) => {
                let sites = &self.virtuals[register.index()];
                search_back(view, start, sites, &[], &mut found);
            }
            Reg::Physical(register) => {
                for (unit, _) in view.machine().units(register) {
                    let clobbers = Vec::from_iter(self.clobbers(view, unit));
                    search_back(view, start, self.of_unit(unit), &clobbers, &mut found);
                }
            }
        }
        put_in_order(view, &mut found.writes);
        sort::by_key(&mut found.clobbers, |&id| view.points().of(id, Moment::Before));
        found.clobbers.dedup();
        found
    }

    pub(super) fn of_virtual(&self, register: VirtReg) -> &[Site] {
        &self.virtuals[register.index()]
    }

    pub(crate) fn of_unit(&self, unit: Unit) -> &[Site] {
        self.units.get(&unit).map_or(&[], Vec::as_slice)
    }

    /// The units that any operand touches.
    pub(super) fn units(&self) -> impl Iterator<Item = Unit> {
        self.units.keys().copied()
    }

    /// The instructions whose masks do not keep `unit`, in layout order.
    pub(super) fn clobbers(&self, view: &View<'_>, unit: Unit) -> impl Iterator<Item = InstId> {
        let loses_it = move |&id: &InstId| view.masks(id).any(|mask| !mask.keeps_unit(unit));
        self.with_masks.iter().copied().filter(loses_it)
    }

    fn sites(&self, view: &View<'_>, register: Reg, is_wanted: fn(Effect) -> bool) -> Vec<Site> {
        let mut sites = match register {
            Reg::Virtual(register) => self.of_virtual(register).to_vec(),
            Reg::Physical(register) => {
                let units = view.machine().units(register);
                units.flat_map(|(unit, _)| self.of_unit(unit)).copied().collect()
            }
        };
        sites.retain(|site| is_wanted(site.access.effect));
        put_in_order(view, &mut sites);
        sites
    }
}

fn put_in_order(view: &View<'_>, sites: &mut Vec<Site>) {
    let place = |it: &Site| {
        (view.points().of(it.instruction, Moment::Before), it.instruction, it.access.operand)
    };
    sort::by_key(sites, place);
    sites.dedup();
}

fn search_back(
    view: &View<'_>,
    start: (Point, Lanes),
    sites: &[Site],
    clobbers: &[InstId],
    found: &mut Reaching,
) {
    let (points, graph) = (view.points(), view.graph());
    let at = |id| points.of(id, Moment::Before);
    let (mut pending, mut seen) = (vec![start], FxHashSet::<(BlockId, Lanes)>::default());
    while let Some((end, mut lanes)) = pending.pop() {
        let block = points.block(end);
        let clobber = clobbers[..clobbers.partition_point(|&id| at(id) < end)].last();
        let clobber = clobber.filter(|&&id| at(id) >= points.start(block));
        let first = clobber.map_or(points.start(block), |&id| at(id));
        let earlier =
            sites[..sites.partition_point(|site| at(site.instruction) < end)].iter().rev();
        for &site in earlier.take_while(|site| at(site.instruction) >= first) {
            match site.access.effect {
                _ if !site.access.lanes.overlaps(lanes) => continue,
                Effect::Discard => found.clobbers.push(site.instruction),
                effect if effect.writes() => found.writes.push(site),
                _ => continue,
            }
            lanes = lanes & !site.access.lanes;
        }
        match clobber {
            _ if lanes.is_empty() => {}
            Some(&id) => found.clobbers.push(id),
            None => {
                found.from_entry |= graph.entry() == Some(block);
                let new =
                    graph.predecessors(block).iter().filter(|&&from| seen.insert((from, lanes)));
                pending.extend(new.map(|&from| (points.end(from), lanes)));
            }
        }
    }
}
