//! How many registers of each pressure set are taken at each point.
//!
//! Before allocation this counts virtual registers, and leaves out the few physical ones around
//! calls, as LLVM's `amdgpu-print-rp` does. Where the allocator follows lanes, only the live ones
//! count. A function without virtual registers has its physical ones counted instead.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{LiveRange, Liveness, Moment, Point, Reg, Unknown, View};
use crate::model::InstId;
use crate::target::machine::{Holds, Lanes, PressureSet};

/// The register pressure of a function, in whole registers.
#[derive(Clone, Debug)]
pub struct Pressure {
    sets: BTreeMap<PressureSet, Profile>,
    is_allocated: bool,
}

#[derive(Clone, Debug, Default)]
struct Profile {
    /// For each point.
    counts: Vec<i32>,
    is_main: bool,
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
        let is_used = |it| liveness.of_virtual(it).segments().next().is_some();
        let used: Vec<_> = view.virtual_registers().filter(|&it| is_used(it)).collect();
        let mut pressure = Self { sets: BTreeMap::new(), is_allocated: used.is_empty() };
        let (machine, count) = (view.machine(), view.points().count());
        // At first, each count is the change from the point before.
        let mut add = |set, Range { start, end }: Range<Point>, weight: u32| {
            let blank = || Profile { counts: vec![0; count + 1], is_main: false };
            let counts = &mut pressure.sets.entry(set).or_insert_with(blank).counts;
            counts[start.index()] += weight as i32;
            counts[end.index()] -= weight as i32;
        };
        let mut main = Vec::new();
        let mut classes = Vec::new();
        for &register in &used {
            let class =
                view.class(register).ok_or(Unknown::NoClass(view.name(Reg::Virtual(register))))?;
            if !classes.contains(&class) {
                classes.push(class);
                main.extend(machine.main_set(class));
            }
            for (segment, lanes) in liveness.of_virtual(register).segments() {
                let lanes = if machine.tracks_lanes(class) { lanes } else { Lanes::ALL };
                machine
                    .weights(class, lanes)
                    .for_each(|(set, weight)| add(set, segment.clone(), weight));
            }
        }
        if used.is_empty() {
            for ((set, _), segments) in whole_registers(view, liveness) {
                main.push(set);
                segments
                    .into_iter()
                    .for_each(|segment| add(set, segment, machine.whole_weight(set)));
            }
        }
        for (&set, profile) in &mut pressure.sets {
            let (whole, mut sum) = (machine.whole_weight(set), 0);
            for count in &mut profile.counts {
                sum += *count;
                *count = (sum as u32).div_ceil(whole) as i32;
            }
            profile.is_main = main.contains(&set);
        }
        Ok(pressure)
    }

    /// Whether physical registers were counted, since the code names no virtual one.
    pub fn is_allocated(&self) -> bool {
        self.is_allocated
    }

    /// The sets that any value counts in.
    pub fn sets(&self) -> impl Iterator<Item = PressureSet> {
        self.sets.keys().copied()
    }

    /// Those that are the widest of some value. The others are parts of these.
    pub fn main_sets(&self) -> impl Iterator<Item = PressureSet> {
        self.sets.iter().filter(|(_, profile)| profile.is_main).map(|(&set, _)| set)
    }

    /// How many registers of `set` are taken at `point`.
    pub fn at(&self, set: PressureSet, point: Point) -> u32 {
        self.sets.get(&set).map_or(0, |profile| profile.counts[point.index()] as u32)
    }

    /// The most that the instruction `id` needs while it runs. A result may reuse a dying input.
    pub fn during(&self, view: &View<'_>, set: PressureSet, id: InstId) -> u32 {
        let at = |moment| self.at(set, view.points().of(id, moment));
        at(Moment::Reading).max(at(Moment::Writing))
    }

    /// The peak of `set`, if any value counts in it.
    pub fn peak(&self, set: PressureSet) -> Option<Peak> {
        let counts = self.sets.get(&set)?.counts.iter().enumerate().rev();
        let (index, &registers) = counts.max_by_key(|&(_, count)| count)?;
        Some(Peak { registers: registers as u32, point: Point::new(index) })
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
        if self.is_allocated {
            let wholes = whole_registers(view, liveness).into_iter();
            let live = wholes.filter(|(key, segments)| {
                key.0 == set && segments.iter().any(|it| it.contains(&point))
            });
            return live.map(|((_, register), _)| (register, 1)).collect();
        }
        let taken = |register| {
            let (class, lanes) = (view.class(register)?, liveness.of_virtual(register).at(point)?);
            let lanes = if machine.tracks_lanes(class) { lanes } else { Lanes::ALL };
            let (_, weight) =
                machine.weights(class, lanes).find(|&(it, weight)| it == set && weight > 0)?;
            Some((Reg::Virtual(register), weight.div_ceil(machine.whole_weight(set))))
        };
        view.virtual_registers().filter_map(taken).collect()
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
