//! A target's registers in one release, as src/driver/llc/tables/registers.h prints them.
//!
//! AMDGPU has thousands of registers and most files name few, so the large parts are read on first use.

use std::sync::{Mutex, OnceLock};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::pressure::Footprint;
use super::rows::{below, lanes, list, pairs, runs};
use super::{ClassId, Lanes, PhysReg, PressureSet, SubRegIndex, Unit};
use crate::model::Name;
use crate::target::tables::{NameKind, Tables, fields};

pub(crate) struct RegisterFile {
    /// For `$noreg` and each register, its first unit and one of `unit_shapes`.
    units: Vec<(usize, usize)>,
    /// Units as distances from the first, each with the lanes that it holds.
    unit_shapes: Vec<Vec<(usize, Lanes)>>,
    pub(super) unit_sets: Vec<Vec<PressureSet>>,
    /// The first entry stands for no index.
    pub(super) indices: Vec<(Name, Lanes)>,
    pub(super) index_ids: FxHashMap<Name, SubRegIndex>,
    pub(super) classes: Vec<Class>,
    pub(super) class_ids: FxHashMap<Name, ClassId>,
    pub(super) masks: Vec<(Name, RegisterMask)>,
    pub(super) pressure_sets: Vec<Name>,
    pub(super) set_classes: Vec<OnceLock<Option<ClassId>>>,
    names: OnceLock<Vec<Box<str>>>,
    sub_registers: OnceLock<SubRegisters>,
    compositions: OnceLock<Vec<Vec<(usize, usize)>>>,
}

pub(super) struct Class {
    pub name: Name,
    pub is_allocatable: bool,
    /// Its registers have parts that can be live apart.
    pub has_disjoint_parts: bool,
    pub lanes: Lanes,
    pub weight: u32,
    pub pressure_sets: Vec<PressureSet>,
    pub footprint: OnceLock<Footprint>,
    /// The answers of [`Machine::has_part`](super::Machine::has_part) so far.
    pub parts: Mutex<FxHashMap<(SubRegIndex, Option<ClassId>), bool>>,
    contents: OnceLock<Contents>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub members: FixedBitSet,
    /// The class itself is one.
    pub subclasses: FixedBitSet,
}

/// What a call leaves alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterMask {
    registers: FixedBitSet,
    units: FixedBitSet,
}

impl RegisterMask {
    /// Whether all of `register` survives.
    pub fn keeps(&self, register: PhysReg) -> bool {
        self.registers.contains(register.index())
    }

    /// Whether `unit` belongs to a register that survives. A wider register on it may not.
    pub fn keeps_unit(&self, unit: Unit) -> bool {
        self.units.contains(unit.index())
    }
}

#[derive(Default)]
struct SubRegisters {
    /// For each register from the first, one of `shapes`.
    shape_of: Vec<usize>,
    /// Indices in order, each with the distance in numbers to its sub-register.
    shapes: Vec<Vec<(usize, isize)>>,
}

/// The distances to the lowest and the highest register of a shape. `None` if an index is unknown.
fn reach(shape: &[(usize, isize)], indices: usize) -> Option<[isize; 2]> {
    shape.iter().try_fold([0, 0], |[low, high], &(index, distance)| {
        (index < indices).then(|| [distance.min(low), distance.max(high)])
    })
}

impl RegisterFile {
    pub(super) fn read(tables: Tables<'_>) -> Option<Self> {
        let row = |name| tables.numbered("registers", name);
        let pressure_sets = list(row("pressure-sets")?, ' ', |name| Some(Name::new(name)))?;
        let sets =
            |text| list(text, ',', |it| below(it, pressure_sets.len()).map(PressureSet::new));
        let unit_sets = list(row("unit-pressure")?, ' ', |unit| sets(unit.split_once(';')?.1))?;
        let classes = list(row("classes")?, ' ', |class| {
            let [name, flags, mask, weight, in_sets] = fields(class, ';')?;
            Some(Class {
                name: name.into(),
                is_allocatable: flags.contains('a'),
                has_disjoint_parts: flags.contains('d'),
                lanes: lanes(mask)?,
                weight: weight.parse::<u16>().ok()?.into(),
                pressure_sets: sets(in_sets)?,
                footprint: OnceLock::new(),
                parts: Mutex::default(),
                contents: OnceLock::new(),
            })
        })?;
        let mut indices = vec![(Name::new(""), Lanes::ALL)];
        indices.extend(list(row("indices")?, ' ', |index| {
            index.split_once(';').and_then(|(name, mask)| Some((name.into(), lanes(mask)?)))
        })?);
        let unit_shapes = read_unit_shapes(row("unit-shapes")?, unit_sets.len())?;
        let units = read_units(row("units")?, &unit_shapes, unit_sets.len())?;
        let numbered_indices = indices.iter().enumerate().skip(1);
        let mut file = Self {
            index_ids: numbered_indices.map(|(at, it)| (it.0, SubRegIndex::new(at))).collect(),
            // Where two names differ only in case, llc also takes the first.
            class_ids: (classes.iter().enumerate().rev())
                .map(|(at, class)| (class.name, ClassId::new(at)))
                .collect(),
            units,
            set_classes: vec![OnceLock::new(); pressure_sets.len()],
            names: OnceLock::new(),
            unit_shapes,
            unit_sets,
            indices,
            classes,
            masks: Vec::new(),
            pressure_sets,
            sub_registers: OnceLock::new(),
            compositions: OnceLock::new(),
        };
        file.masks = list(row("masks")?, ' ', |mask| {
            let (name, kept) = mask.split_once(';')?;
            Some((name.into(), file.mask_keeping(runs(kept, file.register_count())?)))
        })?;
        Some(file)
    }

    /// One more than the highest number.
    pub(super) fn register_count(&self) -> usize {
        self.units.len()
    }

    pub(super) fn name(&self, register: PhysReg, tables: Tables<'_>) -> &str {
        let read = || {
            let mut names = vec![Box::default(); self.register_count()];
            for name in tables.names(NameKind::Register) {
                let number = tables.number_of(NameKind::Register, name);
                if let Some(place) = number.and_then(|number| names.get_mut(number as usize)) {
                    *place = name.into();
                }
            }
            names
        };
        &self.names.get_or_init(read)[register.index()]
    }

    pub(super) fn units(&self, register: PhysReg) -> impl Iterator<Item = (Unit, Lanes)> + Clone {
        let (first, shape) = self.units[register.index()];
        self.unit_shapes[shape].iter().map(move |&(step, lanes)| (Unit::new(first + step), lanes))
    }

    pub(super) fn mask_keeping(&self, registers: FixedBitSet) -> RegisterMask {
        let mut units = FixedBitSet::with_capacity(self.unit_sets.len());
        let kept = registers.ones().flat_map(|register| self.units(PhysReg::new(register)));
        units.extend(kept.map(|(unit, _)| unit.index()));
        RegisterMask { registers, units }
    }

    // From here on, the file's checksum has caught any damage, so only a forged row reads as empty.

    pub(super) fn contents(&self, class: ClassId, tables: Tables<'_>) -> &Contents {
        let read = || {
            let row = tables.numbered("class-contents", &class.index().to_string())?;
            let (members, subclasses) = row.split_once(';')?;
            let members = runs(members, self.register_count())?;
            Some(Contents { members, subclasses: runs(subclasses, self.classes.len())? })
        };
        self.classes[class.index()].contents.get_or_init(|| read().unwrap_or_default())
    }

    pub(super) fn sub_registers(
        &self,
        register: PhysReg,
        tables: Tables<'_>,
    ) -> impl Iterator<Item = (SubRegIndex, PhysReg)> + use<'_> {
        let read = || {
            let shapes = tables.numbered("sub-registers", "shapes")?.split(' ');
            let shapes: Vec<_> = shapes.map(pairs).collect::<Option<_>>()?;
            let numbers = tables.numbered("sub-registers", "of")?;
            let shape_of = list(numbers, ' ', |it| below(it, shapes.len()))?;
            // The tables may be a user's file, so each part is checked here, once.
            let reaches: Vec<_> =
                shapes.iter().map(|it| reach(it, self.indices.len())).collect::<Option<_>>()?;
            let exists = |register: usize, distance| {
                register
                    .checked_add_signed(distance)
                    .is_some_and(|it| (1..self.register_count()).contains(&it))
            };
            let is_sound = (1..)
                .zip(&shape_of)
                .all(|(register, &shape)| reaches[shape].iter().all(|&it| exists(register, it)));
            is_sound.then_some(SubRegisters { shape_of, shapes })
        };
        let all = self.sub_registers.get_or_init(|| read().unwrap_or_default());
        let shape = all.shape_of.get(register.index() - 1).map_or(&[][..], |&it| &all.shapes[it]);
        shape.iter().map(move |&(index, distance)| {
            (SubRegIndex::new(index), PhysReg::new(register.index().wrapping_add_signed(distance)))
        })
    }

    pub(super) fn compose(
        &self,
        outer: SubRegIndex,
        inner: SubRegIndex,
        tables: Tables<'_>,
    ) -> Option<SubRegIndex> {
        let read = || list(tables.numbered("compositions", "of")?, ' ', pairs);
        let all = self.compositions.get_or_init(|| read().unwrap_or_default());
        let within = all.get(outer.index().checked_sub(1)?)?;
        let &(_, composed) = within.iter().find(|&&(index, _)| index == inner.index())?;
        (1..self.indices.len()).contains(&composed).then(|| SubRegIndex::new(composed))
    }
}

fn read_unit_shapes(row: &str, count: usize) -> Option<Vec<Vec<(usize, Lanes)>>> {
    let unit = |text: &str| {
        let (step, mask) = text.split_once(':')?;
        below(step, count).zip(lanes(mask))
    };
    row.split(' ').map(|shape| list(shape, ',', unit)).collect()
}

fn read_units(
    row: &str,
    shapes: &[Vec<(usize, Lanes)>],
    count: usize,
) -> Option<Vec<(usize, usize)>> {
    let reach = |shape: &Vec<(usize, _)>| shape.iter().map(|&(step, _)| step).max().unwrap_or(0);
    let reaches: Vec<_> = shapes.iter().map(reach).collect();
    let mut units = vec![(0usize, 0)];
    for register in row.split(' ') {
        let (distance, shape) = register.split_once(';')?;
        let first = units.last()?.0.checked_add_signed(distance.parse().ok()?)?;
        let shape = below(shape, shapes.len())?;
        units.push((first.checked_add(reaches[shape])? < count).then_some((first, shape))?);
    }
    Some(units)
}
