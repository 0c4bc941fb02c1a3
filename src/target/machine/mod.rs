//! One target in one release, with numbers and bit sets in place of names.
//!
//! ```
//! use mirkit::model::LlvmVersion;
//! use mirkit::target::Target;
//! use mirkit::target::machine::{Holds, Machine};
//! use mirkit::target::tables::TableSet;
//!
//! let set = TableSet::built_in();
//! let x86 = Machine::new(&set, &Target::new("x86_64-linux"), LlvmVersion::NEWEST)?;
//! let register = |name| x86.register(name).unwrap();
//!
//! let low_byte = x86.sub_register(register("rax"), x86.sub_register_index("sub_8bit").unwrap());
//! assert_eq!(low_byte, Some(register("al")));
//! assert!(x86.mask("csr_64").unwrap().keeps(register("ebx")));
//! // Only a function with a frame pointer reserves it.
//! assert_eq!(x86.is_reserved(register("rbp")), Holds::Maybe);
//! # Ok::<(), mirkit::target::machine::NoMachine>(())
//! ```

mod features;
mod ids;
mod opcodes;
mod pressure;
mod registers;
mod rows;
mod samples;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock, PoisonError};

use fixedbitset::FixedBitSet;

pub(crate) use features::Features;
pub(crate) use ids::ids;
pub use ids::{ClassId, Lanes, PhysReg, PressureSet, SubRegIndex, Unit};
pub use opcodes::Unfolded;
pub(crate) use registers::RegisterFile;
pub use registers::RegisterMask;
pub use samples::Holds;
pub(crate) use samples::Subtarget;

use super::quirks::Quirks;
use super::tables::{NameKind, TableSet, Tables};
use super::{Platform, Stated, Target};
use crate::model::{LlvmVersion, Module, Name};
use crate::support::diagnostic::quote;
use samples::{Samples, Sizes};

/// Why there is no [`Machine`] for a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoMachine {
    /// Nothing says what the file is for.
    #[error("no target is known")]
    NoTarget,
    /// The tables lack the target with this triple.
    #[error("there are no tables for {}", quote(.0))]
    NoTables(String),
    /// The tables have this back end, but not in this release.
    #[error("there are no {0} tables for LLVM {1}")]
    NoRelease(String, LlvmVersion),
    /// The tables are of format 1.
    #[error(
        "these tables hold only names; `mirkit tables dump` writes ones that describe registers"
    )]
    OldTables,
}

/// One target in one release. Passing its ids to another machine may panic.
#[derive(Clone)]
pub struct Machine<'t> {
    tables: Tables<'t>,
    quirks: &'static Quirks,
    llvm: LlvmVersion,
    subtarget: Subtarget,
    file: &'t RegisterFile,
    samples: Samples,
    sizes: OnceLock<Sizes>,
    opcodes: Arc<opcodes::OpcodeCache>,
    /// For each pressure set.
    limits: Vec<OnceLock<Option<u32>>>,
    /// For each unit.
    wholes: Vec<OnceLock<Option<(PressureSet, PhysReg)>>>,
}

impl<'t> Machine<'t> {
    /// The machine of `target` in the release `llvm`.
    pub fn new(set: &'t TableSet, target: &Target, llvm: LlvmVersion) -> Result<Self, NoMachine> {
        let stated = Stated { target: Some(target.clone()), llvm: Some(llvm), ..Stated::default() };
        Platform::of(&Module::new(), &stated, set).machine().cloned()
    }

    /// The machine that `module` is for, decided as the commands decide it.
    pub fn of(module: &Module, set: &'t TableSet) -> Result<Self, NoMachine> {
        Platform::of(module, &Stated::default(), set).machine().cloned()
    }

    pub(crate) fn build(set: &'t TableSet, subtarget: Subtarget) -> Result<Self, NoMachine> {
        let Subtarget { triple, llvm, .. } = &subtarget;
        let llvm = LlvmVersion::new(*llvm).unwrap_or_default();
        let all = set.target(triple).ok_or_else(|| NoMachine::NoTables(triple.clone()))?;
        let tables = all.at(llvm).ok_or_else(|| NoMachine::NoRelease(all.name().into(), llvm))?;
        let read = || {
            let file =
                tables.register_file()?.get_or_init(|| RegisterFile::read(tables)).as_ref()?;
            Some((file, Samples::read(tables, file, &subtarget)?))
        };
        let (file, samples) = read().ok_or(NoMachine::OldTables)?;
        let limits = vec![OnceLock::new(); file.pressure_sets.len()];
        let wholes = vec![OnceLock::new(); file.unit_sets.len()];
        let (quirks, sizes) = (&tables.backend().quirks, OnceLock::new());
        Ok(Self {
            tables,
            quirks,
            llvm,
            subtarget,
            file,
            samples,
            sizes,
            opcodes: Arc::default(),
            limits,
            wholes,
        })
    }

    pub(crate) fn subtarget(&self) -> &Subtarget {
        &self.subtarget
    }

    /// Its names, in its release alone.
    pub fn tables(&self) -> Tables<'t> {
        self.tables
    }

    /// Its release.
    pub fn llvm(&self) -> LlvmVersion {
        self.llvm
    }

    /// Its architecture as a triple spells it, such as `x86_64`, unless only the back end is known.
    pub fn architecture(&self) -> Option<&str> {
        if let [only] = &self.samples.architectures[..] { Some(only) } else { None }
    }

    /// The size of a pointer into an address space, if the triple settles it.
    pub(crate) fn pointer_bits(&self, space: u32) -> Option<u32> {
        (self.quirks.pointer_bits)(self.architecture()?, &self.subtarget.triple, space)
    }

    /// Its CPU, if one is named.
    pub fn cpu(&self) -> Option<&str> {
        self.subtarget.cpu.as_deref()
    }

    /// The features that `-mattr` or any of the IR's attributes name, each with its `+` or `-`.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.subtarget.features.split(',').filter(|feature| !feature.is_empty())
    }

    /// The register with this name, which has no `$`.
    pub fn register(&self, name: &str) -> Option<PhysReg> {
        let number = self.tables.number_of(NameKind::Register, name)? as usize;
        (1..self.file.register_count()).contains(&number).then(|| PhysReg::new(number))
    }

    /// Its name, without the `$`.
    pub fn register_name(&self, register: PhysReg) -> &'t str {
        self.file.name(register, self.tables)
    }

    /// Every register.
    pub fn registers(&self) -> impl Iterator<Item = PhysReg> + use<> {
        (1..self.file.register_count()).map(PhysReg::new)
    }

    /// The units of `register` in order, each with the lanes of the register that it holds.
    pub fn units(
        &self,
        register: PhysReg,
    ) -> impl Iterator<Item = (Unit, Lanes)> + Clone + use<'t> {
        self.file.units(register)
    }

    /// Whether writing one changes the other.
    pub fn overlap(&self, one: PhysReg, other: PhysReg) -> bool {
        self.units(one).any(|(unit, _)| self.units(other).any(|(it, _)| it == unit))
    }

    /// Whether the allocator and liveness leave `register` alone.
    pub fn is_reserved(&self, register: PhysReg) -> Holds {
        match self.samples.reserved.holds(register) {
            Holds::Always if (self.quirks.budget_may_free)(self.register_name(register)) => {
                Holds::Maybe
            }
            holds => holds,
        }
    }

    /// Whether `register` reads the same whatever is written to it, as a zero register does.
    pub fn is_constant(&self, register: PhysReg) -> Holds {
        self.samples.constant.holds(register)
    }

    /// Whether the C calling convention lists `register`, and not just a wider one, as callee-saved.
    pub fn is_callee_saved(&self, register: PhysReg) -> Holds {
        self.samples.callee_saved.holds(register)
    }

    /// The mask with this name, such as `csr_64`.
    pub fn mask(&self, name: &str) -> Option<&'t RegisterMask> {
        self.masks().find(|&(own, _)| own == name).map(|(_, mask)| mask)
    }

    /// Every mask, with its name.
    pub fn masks(&self) -> impl Iterator<Item = (&'t str, &'t RegisterMask)> + use<'t> {
        self.file.masks.iter().map(|(name, mask)| (name.as_str(), mask))
    }

    /// The mask that `CustomRegMask` spells with these registers.
    pub fn custom_mask(&self, kept: impl IntoIterator<Item = PhysReg>) -> RegisterMask {
        let mut registers = FixedBitSet::with_capacity(self.file.register_count());
        registers.extend(kept.into_iter().map(PhysReg::index));
        self.file.mask_keeping(registers)
    }

    /// The sub-register index with this name.
    pub fn sub_register_index(&self, name: impl Into<Name>) -> Option<SubRegIndex> {
        self.file.index_ids.get(&name.into()).copied()
    }

    /// The sub-register index with this number, as `INSERT_SUBREG` and its like may spell one.
    pub fn sub_register_index_numbered(&self, number: usize) -> Option<SubRegIndex> {
        (1..self.file.indices.len()).contains(&number).then(|| SubRegIndex::new(number))
    }

    /// Its name.
    pub fn sub_register_index_name(&self, index: SubRegIndex) -> &'static str {
        self.file.indices[index.index()].0.as_str()
    }

    /// The lanes that `index` selects.
    pub fn lanes(&self, index: SubRegIndex) -> Lanes {
        self.file.indices[index.index()].1
    }

    /// The bits that `index` selects, if they are contiguous and the same on every possible subtarget.
    pub fn bits(&self, index: SubRegIndex) -> Option<Range<u32>> {
        let (offset, size) = (*self.sizes().indices.get(index.index().checked_sub(1)?)?)?;
        Some(offset..offset + size)
    }

    /// The index of the part `inner` of the part `outer`.
    pub fn compose(&self, outer: SubRegIndex, inner: SubRegIndex) -> Option<SubRegIndex> {
        self.file.compose(outer, inner, self.tables)
    }

    /// The parts of `register` at any depth, each with its index.
    pub fn sub_registers(
        &self,
        register: PhysReg,
    ) -> impl Iterator<Item = (SubRegIndex, PhysReg)> + use<'t> {
        self.file.sub_registers(register, self.tables)
    }

    /// The part `index` of `register`, if it has one.
    pub fn sub_register(&self, register: PhysReg, index: SubRegIndex) -> Option<PhysReg> {
        self.sub_registers(register).find(|&(it, _)| it == index).map(|(_, part)| part)
    }

    /// Whether `part` is `whole` or lies within it.
    pub fn is_part_of(&self, part: PhysReg, whole: PhysReg) -> bool {
        part == whole
            || self.overlap(part, whole) && self.sub_registers(whole).any(|(_, it)| it == part)
    }

    /// The class with this name, in lower case as MIR spells it.
    pub fn class(&self, name: impl Into<Name>) -> Option<ClassId> {
        self.file.class_ids.get(&name.into()).copied()
    }

    /// Every class. Each comes before its subclasses.
    pub fn classes(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.file.classes.len()).map(ClassId::new)
    }

    /// Its name.
    pub fn class_name(&self, class: ClassId) -> &'static str {
        self.file.classes[class.index()].name.as_str()
    }

    /// Whether a virtual register may have it.
    pub fn is_allocatable(&self, class: ClassId) -> bool {
        self.file.classes[class.index()].is_allocatable
    }

    /// The size of the class's registers, if all possible subtargets agree; the minimum if scalable.
    pub fn class_bits(&self, class: ClassId) -> Option<u32> {
        *self.sizes().classes.get(class.index())?
    }

    /// All the lanes of its registers.
    pub fn class_lanes(&self, class: ClassId) -> Lanes {
        self.file.classes[class.index()].lanes
    }

    /// Whether the allocator may hand out the dead lanes of a live register of `class`.
    pub fn tracks_lanes(&self, class: ClassId) -> bool {
        self.samples.tracks_lanes && self.file.classes[class.index()].has_disjoint_parts
    }

    /// Its registers.
    pub fn members(&self, class: ClassId) -> impl Iterator<Item = PhysReg> + use<'t> {
        self.file.contents(class, self.tables).members.ones().filter(|&it| it > 0).map(PhysReg::new)
    }

    /// Whether `register` is one of them.
    pub fn contains(&self, class: ClassId, register: PhysReg) -> bool {
        self.file.contents(class, self.tables).members.contains(register.index())
    }

    /// `class` and the classes that can stand in for it, the widest first.
    pub fn subclasses(&self, class: ClassId) -> impl Iterator<Item = ClassId> + use<'t> {
        self.file.contents(class, self.tables).subclasses.ones().map(ClassId::new)
    }

    /// Whether `narrow` is one of the [`subclasses`](Self::subclasses) of `wide`.
    pub fn is_subclass(&self, narrow: ClassId, wide: ClassId) -> bool {
        narrow == wide || self.file.contents(wide, self.tables).subclasses.contains(narrow.index())
    }

    /// Whether every register of `class` has the sub-register `part`, in the class `within` if given.
    pub(crate) fn has_part(
        &self,
        class: ClassId,
        part: SubRegIndex,
        within: Option<ClassId>,
    ) -> bool {
        let fits = |part| within.is_none_or(|within| self.contains(within, part));
        // A class of AMDGPU has hundreds of registers with hundreds of parts each.
        let mut known =
            self.file.classes[class.index()].parts.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry((part, within)).or_insert_with(|| {
            self.members(class).all(|member| self.sub_register(member, part).is_some_and(fits))
        })
    }

    /// The widest class that can stand in for both.
    pub fn common_subclass(&self, one: ClassId, other: ClassId) -> Option<ClassId> {
        self.subclasses(one).find(|&it| self.is_subclass(it, other))
    }

    fn sizes(&self) -> &Sizes {
        let read = || Sizes::read(self.tables, &self.samples.architectures).unwrap_or_default();
        self.sizes.get_or_init(read)
    }
}

impl fmt::Debug for Machine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Machine({}, {})", self.architecture().unwrap_or(self.tables.name()), self.llvm)
    }
}
