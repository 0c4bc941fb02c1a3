//! How much of each pressure set a value takes, in whole registers.
//!
//! LLVM counts in register units, of which x86's `$eax` has two. Here the measure of a set is one
//! register of the class that the set is named after.

use rustc_hash::FxHashSet;

use super::{ClassId, Holds, Lanes, Machine, PhysReg, PressureSet, RegisterMask, Unit};
use crate::support::sort;

/// The register pressure that one value of a class adds.
#[derive(Default)]
pub(super) struct Footprint {
    /// The lanes of each whole register within it.
    pieces: Vec<Lanes>,
    /// The class's weight in each of its pressure sets.
    weights: Vec<(PressureSet, u32)>,
}

impl<'t> Machine<'t> {
    /// The pressure set with this name.
    pub fn pressure_set(&self, name: &str) -> Option<PressureSet> {
        self.file.pressure_sets.iter().position(|&it| it == name).map(PressureSet::new)
    }

    /// LLVM's name for a pressure set, such as `VGPR_32`.
    pub fn pressure_set_name(&self, set: PressureSet) -> &'static str {
        self.file.pressure_sets[set.index()].as_str()
    }

    /// How many registers of the set the allocator has in a function without a frame pointer.
    ///
    /// `None` if the limit depends on something that the file does not say, or no class matches the set.
    pub fn pressure_limit(&self, set: PressureSet) -> Option<u32> {
        *self.limits[set.index()].get_or_init(|| self.count_free(set))
    }

    fn count_free(&self, set: PressureSet) -> Option<u32> {
        let class = self.class_of_set(set).filter(|_| !self.subtarget.has_budget)?;
        let is_free = |register| match self.samples.reserved_at_least.holds(register) {
            Holds::Maybe => None,
            holds => Some(u32::from(holds == Holds::Never)),
        };
        self.members(class).map(is_free).sum()
    }

    /// The most registers of the set that can hold a value across a call with this mask.
    pub(crate) fn preserved_count(&self, set: PressureSet, mask: &RegisterMask) -> Option<u32> {
        let is_kept = |&it: &PhysReg| mask.keeps(it) && self.is_reserved(it) != Holds::Always;
        Some(self.members(self.class_of_set(set)?).filter(is_kept).count() as u32)
    }

    /// The sets that are no part of another.
    pub fn widest_pressure_sets(&self) -> Vec<PressureSet> {
        let distinct: FxHashSet<_> = self.file.unit_sets.iter().collect();
        let mut widest: Vec<_> =
            distinct.into_iter().filter_map(|sets| self.widest(sets)).collect();
        sort::ascending(&mut widest);
        widest.dedup();
        widest
    }

    /// The weight of one whole register of the set.
    pub(crate) fn whole_weight(&self, set: PressureSet) -> u32 {
        self.class_of_set(set).map_or(1, |class| self.file.classes[class.index()].weight.max(1))
    }

    /// The weight that a value of `class` has in each of its sets while `lanes` are live.
    pub(crate) fn weights(
        &self,
        class: ClassId,
        lanes: Lanes,
    ) -> impl Iterator<Item = (PressureSet, u32)> + use<'t> {
        let footprint = &self.file.classes[class.index()].footprint;
        let Footprint { pieces, weights } = footprint.get_or_init(|| self.footprint(class));
        let lanes = if self.tracks_lanes(class) { lanes } else { Lanes::ALL };
        let live = pieces.iter().filter(|piece| piece.overlaps(lanes)).count() as u32;
        let all = pieces.len() as u32;
        weights.iter().map(move |&(set, weight)| (set, (weight * live).div_ceil(all)))
    }

    /// Whether `class` has the registers of several files, as AMDGPU's `av_32` does.
    pub(crate) fn spans_files(&self, class: ClassId) -> bool {
        self.file.classes[class.index()].pressure_sets.is_empty()
    }

    /// The widest set that values of `class` compete in.
    pub(crate) fn main_set(&self, class: ClassId) -> Option<PressureSet> {
        self.widest(&Vec::from_iter(self.weights(class, Lanes::ALL).map(|(set, _)| set)))
    }

    /// The widest set that `unit` counts in, and the whole register there that holds it.
    pub(crate) fn whole_register(&self, unit: Unit) -> Option<(PressureSet, PhysReg)> {
        *self.wholes[unit.index()].get_or_init(|| {
            let set = self.widest(&self.file.unit_sets[unit.index()])?;
            let holds_it = |&register: &PhysReg| self.units(register).any(|(it, _)| it == unit);
            Some((set, self.members(self.class_of_set(set)?).find(holds_it)?))
        })
    }

    fn widest(&self, sets: &[PressureSet]) -> Option<PressureSet> {
        let width = |&set: &PressureSet| {
            let is_free = |&register: &PhysReg| self.is_reserved(register) != Holds::Always;
            let members = self.class_of_set(set).map(|class| self.members(class).filter(is_free));
            members.map_or(0, |members| members.count() as u32 * self.whole_weight(set))
        };
        sets.iter().rev().copied().max_by_key(width)
    }

    /// The class that gives the set its name, unless its registers are tuples that overlap.
    fn class_of_set(&self, set: PressureSet) -> Option<ClassId> {
        let find = || {
            let class = self.class(&*self.pressure_set_name(set).to_ascii_lowercase())?;
            let mut seen = FxHashSet::default();
            let mut units = self.members(class).flat_map(|register| self.units(register));
            units.all(|(unit, _)| seen.insert(unit)).then_some(class)
        };
        *self.file.set_classes[set.index()].get_or_init(find)
    }

    fn footprint(&self, class: ClassId) -> Footprint {
        // A class that spans files is in no set. It counts as the subclass that is tried first.
        let Some(class) = self.subclasses(class).find(|&it| !self.spans_files(it)) else {
            return Footprint::default();
        };
        let own = &self.file.classes[class.index()];
        let weight = |set| match self.whole_weight(set) {
            whole if own.weight < whole && !self.packs(class, set) => whole,
            _ => own.weight,
        };
        let weights = own.pressure_sets.iter().map(|&set| (set, weight(set))).collect();
        let whole = self.widest(&own.pressure_sets).and_then(|set| self.class_of_set(set));
        let parts = self.members(class).take(1).flat_map(|first| self.sub_registers(first));
        let wholes = parts.filter(|&(_, part)| whole.is_some_and(|it| self.contains(it, part)));
        let mut pieces: Vec<_> = wholes.map(|(index, _)| self.lanes(index)).collect();
        if pieces.len() < 2 {
            pieces = vec![Lanes::ALL];
        }
        Footprint { pieces, weights }
    }

    /// Whether small values can share whole registers, as ARM's `spr` can and x86's `gr8` hardly can.
    fn packs(&self, class: ClassId, set: PressureSet) -> bool {
        let is_touched = |&whole: &PhysReg| self.members(class).any(|it| self.overlap(it, whole));
        let wholes = self.class_of_set(set).into_iter().flat_map(|it| self.members(it));
        let room = wholes.filter(is_touched).count() as u32 * self.whole_weight(set);
        self.members(class).count() as u32 * self.file.classes[class.index()].weight >= room
    }
}
