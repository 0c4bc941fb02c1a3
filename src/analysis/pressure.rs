//! How many registers of each pressure set are taken at each point.
//!
//! Before allocation this counts virtual registers, and leaves out the few physical ones around
//! calls, as LLVM's `amdgpu-print-rp` does. Where the allocator follows lanes, only the live ones
//! count. A set that is through allocation has its physical registers counted instead. Some targets
//! allocate one set at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{LiveRange, Liveness, Moment, Point, Reg, Unknown, View};
use crate::model::InstId;
use crate::target::machine::{Holds, PressureSet};

/// The register pressure of a function, in whole registers.
#[derive(Clone, Debug)]
pub struct Pressure {
    /// A count for each point.
    sets: BTreeMap<PressureSet, Vec<u32>>,
    main: BTreeSet<PressureSet>,
    /// The main sets in which physical registers were counted.
    physical: BTreeSet<PressureSet>,
    is_allocated: bool,
}

/// The most registers of one set that are taken at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peak {
    /// How many.
    pub registers: u32,
    /// The first place where so many are.
    pub point: Point,
}

impl Pressure {
    /// Counts the live values. Every virtual register that the code names needs a class.
    pub fn new(view: &View<'_>, liveness: &Liveness) -> Result<Self, Unknown> {
        let is_used = |&it: &_| liveness.of_virtual(it).segments().next().is_some();
        let used: Vec<_> = view.virtual_registers().filter(is_used).collect();
        let (machine, mut weights) = (view.machine(), Weights::new(view));
        let mut classes = BTreeSet::new();
        for &register in &used {
            let class =
                view.class(register).ok_or(Unknown::NoClass(view.name(Reg::Virtual(register))))?;
            classes.insert(class);
            for (segment, lanes) in liveness.of_virtual(register).segments() {
                for (set, weight) in machine.weights(class, lanes) {
                    weights.add(set, machine.spans_files(class), &segment, weight);
                }
            }
        }
        let mut main: BTreeSet<_> =
            classes.into_iter().filter_map(|it| machine.main_set(it)).collect();
        let (finished, mut physical) = (sets_handed_out(view), BTreeSet::new());
        for ((set, _), segments) in whole_registers(view, liveness) {
            if used.is_empty() || finished.contains(&set) && !main.contains(&set) {
                physical.insert(set);
                let weight = machine.whole_weight(set);
                segments.iter().for_each(|it| weights.add(set, false, it, weight));
            }
        }
        main.extend(&physical);
        let in_registers = |(set, weights): (_, Vec<u32>)| {
            let whole = machine.whole_weight(set);
            (set, weights.into_iter().map(|weight| weight.div_ceil(whole)).collect())
        };
        let sets = weights.totals().into_iter().map(in_registers).collect();
        Ok(Self { sets, main, physical, is_allocated: used.is_empty() })
    }

    /// Whether physical registers were counted, since the code names no virtual one.
    pub fn is_allocated(&self) -> bool {
        self.is_allocated
    }

    /// Whether physical registers were counted in `set`, since the allocator is done with it.
    pub fn counts_physical(&self, set: PressureSet) -> bool {
        self.is_allocated || self.physical.contains(&set)
    }

    /// The pressure sets that the function's registers count towards.
    pub fn sets(&self) -> impl Iterator<Item = PressureSet> {
        self.sets.keys().copied()
    }

    /// The widest pressure set of each register. The remaining sets are subsets of these.
    pub fn main_sets(&self) -> impl Iterator<Item = PressureSet> {
        self.main.iter().copied()
    }

    /// How many registers of `set` are taken at `point`.
    pub fn at(&self, set: PressureSet, point: Point) -> u32 {
        self.sets.get(&set).map_or(0, |counts| counts[point.index()])
    }

    /// The most that the instruction `id` needs while it runs. A result may reuse a dying input.
    pub fn during(&self, view: &View<'_>, set: PressureSet, id: InstId) -> u32 {
        let at = |moment| self.at(set, view.points().of(id, moment));
        at(Moment::Reading).max(at(Moment::Writing))
    }

    /// The peak of `set`, if any value counts in it.
    pub fn peak(&self, set: PressureSet) -> Option<Peak> {
        let counts = self.sets.get(&set)?.iter().enumerate().rev();
        let (index, &registers) = counts.max_by_key(|&(_, count)| count)?;
        Some(Peak { registers, point: Point::new(index) })
    }

    /// The values that take the registers of `set` at `point`, each with how many it takes.
    pub fn values(
        &self,
        view: &View<'_>,
        liveness: &Liveness,
        set: PressureSet,
        point: Point,
    ) -> Vec<(Reg, u32)> {
        let machine = view.machine();
        if self.counts_physical(set) {
            let wholes = whole_registers(view, liveness).into_iter();
            let live = wholes.filter(|(key, segments)| {
                key.0 == set && segments.iter().any(|it| it.contains(&point))
            });
            return live.map(|((_, register), _)| (register, 1)).collect();
        }
        let taken = |register| {
            let (class, lanes) = (view.class(register)?, liveness.of_virtual(register).at(point)?);
            let (_, weight) =
                machine.weights(class, lanes).find(|&(it, weight)| it == set && weight > 0)?;
            Some((Reg::Virtual(register), weight.div_ceil(machine.whole_weight(set))))
        };
        view.virtual_registers().filter_map(taken).collect()
    }
}

/// How the live weight changes from point to point, in each set. Values that could also go to
/// another register file are kept apart.
struct Weights {
    changes: BTreeMap<(PressureSet, bool), Vec<i32>>,
    points: usize,
}

impl Weights {
    fn new(view: &View<'_>) -> Self {
        Self { changes: BTreeMap::new(), points: view.points().count() + 1 }
    }

    fn add(&mut self, set: PressureSet, spans_files: bool, live: &Range<Point>, weight: u32) {
        let changes =
            self.changes.entry((set, spans_files)).or_insert_with(|| vec![0; self.points]);
        changes[live.start.index()] += weight as i32;
        changes[live.end.index()] -= weight as i32;
    }

    fn totals(self) -> BTreeMap<PressureSet, Vec<u32>> {
        let mut totals = BTreeMap::<_, Vec<u32>>::new();
        for ((set, _), changes) in self.changes {
            let sums = changes.into_iter().scan(0, |sum, change| {
                *sum += change;
                Some(*sum as u32)
            });
            let own: Vec<_> = sums.collect();
            let total = match totals.remove(&set) {
                Some(other) => (0..own.len()).map(|at| together(&own, &other, at)).collect(),
                None => own,
            };
            totals.insert(set, total);
        }
        totals
    }
}

/// As in LLVM, a result of one kind is not trusted to reuse a dying input of the other.
fn together(one: &[u32], other: &[u32], at: usize) -> u32 {
    let reading = Point::new(at).at(Moment::Reading).index();
    match at == reading + 1 && one[reading].cmp(&one[at]) == other[at].cmp(&other[reading]) {
        true => one[reading].max(one[at]) + other[reading].max(other[at]),
        false => one[at] + other[at],
    }
}

/// Each whole physical register that the allocator may have, with where any unit of it is live.
fn whole_registers(
    view: &View<'_>,
    liveness: &Liveness,
) -> BTreeMap<(PressureSet, Reg), Vec<Range<Point>>> {
    let mut wholes = BTreeMap::<_, Vec<_>>::new();
    for (unit, range) in liveness.units().filter(|(_, range)| range.segments().next().is_some()) {
        let whole = view.machine().whole_register(unit);
        if let Some((set, register)) =
            whole.filter(|&(_, it)| view.is_reserved(it) != Holds::Always)
        {
            wholes.entry((set, Reg::Physical(register))).or_default().push(range);
        }
    }
    wholes.into_iter().map(|(register, ranges)| (register, LiveRange::union(ranges))).collect()
}

/// The widest sets from which the allocator has handed out a register.
fn sets_handed_out(view: &View<'_>) -> BTreeSet<PressureSet> {
    let machine = view.machine();
    let units = view.handed_out().flat_map(|register| machine.units(register));
    units.filter_map(|(unit, _)| Some(machine.whole_register(unit)?.0)).collect()
}
