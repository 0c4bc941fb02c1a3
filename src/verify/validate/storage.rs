//! What two versions share: the cells of the physical registers, and which stack objects are private.
//!
//! A stack object is private if only spills and reloads touch it. It is then a row of cells like a
//! register, and not memory.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Atom, Layouts};
use super::overlap::spill_slots;
use super::program::{Cells, Row};
use super::{is_laid_out, is_transfer};
use crate::analysis::{Reg, View};
use crate::model::{Function, InstId, InstructionFlag};
use crate::target::machine::{Holds, PhysReg, RegisterMask};
use crate::target::semantics::TargetSemantics;

pub(super) struct Storage<'a> {
    pub layouts: &'a Layouts<'a>,
    pub target: &'a dyn TargetSemantics,
    atoms: FxHashMap<Atom, Cells>,
    rows: FxHashMap<PhysReg, Row>,
    /// The cells of physical registers come first, and end here.
    pub end: u32,
    pub zeros: Vec<Cells>,
    pub stack_pointers: Vec<PhysReg>,
    /// What the caller finds in these matters at a return, though no operand says so.
    pub restored: Vec<PhysReg>,
    /// The atoms that a call may change, in order.
    volatile: Vec<(PhysReg, Cells)>,
    /// The stack objects that the first version has and that are not private.
    pub public_objects: FxHashSet<u32>,
    /// Whether it is settled which register holds each argument and result.
    pub has_convention: bool,
}

impl<'a> Storage<'a> {
    pub(super) fn new(
        views: &[View<'_>; 2],
        layouts: &'a Layouts<'a>,
        target: &'a dyn TargetSemantics,
    ) -> Self {
        let machine = layouts.machine;
        let named =
            |names: &[&str]| Vec::from_iter(names.iter().filter_map(|it| machine.register(it)));
        let (stack_pointers, restored) = (named(target.stack_pointers()), restored(views));
        let mut used = FxHashSet::from_iter([&stack_pointers[..], &restored].concat());
        used.extend(views.iter().flat_map(View::physical_registers));
        let mut used = Vec::from_iter(used);
        // The widest go first, so that most registers are one run of cells.
        used.sort_by_key(|&it| (Reverse(layouts.bytes(it)), it));

        let (mut atoms, mut rows, mut end) = (FxHashMap::default(), FxHashMap::default(), 0);
        let (mut volatile, mut kept) = (Vec::new(), FxHashSet::default());
        for &register in &used {
            let mut row = Row::default();
            for &atom in layouts.atoms(register) {
                row.push(*atoms.entry(atom).or_insert_with(|| {
                    let cells = Cells { start: end, len: atom.bytes };
                    end += atom.bytes;
                    volatile.push((atom.owner, cells));
                    cells
                }));
                if machine.is_reserved(register) == Holds::Always
                    || stack_pointers.contains(&register)
                {
                    kept.insert(atom.owner);
                }
            }
            rows.insert(register, row);
        }
        volatile.retain(|(owner, _)| !kept.contains(owner));
        let public_objects = public_objects(views);
        let mut storage = Self {
            layouts,
            target,
            atoms,
            rows,
            end,
            zeros: Vec::new(),
            stack_pointers,
            restored,
            volatile,
            public_objects,
            has_convention: !passes_virtual_registers(&views[0]),
        };
        storage.zeros = named(target.zero_registers())
            .into_iter()
            .flat_map(|it| storage.cells_within(it))
            .collect();
        storage
    }

    /// The cells of `register`, if it or one that holds it is in use.
    pub(super) fn row(&self, register: PhysReg) -> Option<Row> {
        let assemble =
            || self.layouts.atoms(register).iter().map(|it| self.atoms.get(it).copied()).collect();
        self.rows.get(&register).cloned().or_else(assemble)
    }

    /// Those cells of `register` that are in use.
    pub(super) fn cells_within(&self, register: PhysReg) -> Vec<Cells> {
        self.layouts.atoms(register).iter().filter_map(|it| self.atoms.get(it).copied()).collect()
    }

    /// The registers in use that hold `register` as their low part, the widest first.
    pub(super) fn wider(&self, register: PhysReg) -> Vec<PhysReg> {
        let own = self.layouts.atoms(register);
        let holds = |&it: &PhysReg| it != register && self.layouts.atoms(it).starts_with(own);
        let mut wider: Vec<_> = self.rows.keys().copied().filter(holds).collect();
        wider.sort_by_key(|&it| (Reverse(self.layouts.bytes(it)), it));
        wider
    }

    /// The cells that a call with `mask` leaves undefined.
    pub(super) fn clobbered(&self, mask: &RegisterMask) -> Row {
        self.volatile
            .iter()
            .filter(|(owner, _)| !mask.keeps(*owner))
            .map(|&(_, cells)| cells)
            .collect()
    }

    /// The smallest register that holds `cell`.
    pub(super) fn owner_of(&self, cell: u32) -> Option<PhysReg> {
        let mut atoms = self.atoms.iter();
        atoms
            .find(|(_, cells)| cells.range().contains(&(cell as usize)))
            .map(|(atom, _)| atom.owner)
    }

    /// The register in use that holds `cell` and whose width is nearest to `bytes`.
    pub(super) fn register_at(&self, cell: u32, bytes: u32) -> Option<PhysReg> {
        let holding = self
            .rows
            .iter()
            .filter(|(_, row)| row.runs().any(|it| it.range().contains(&(cell as usize))));
        holding
            .min_by_key(|&(&register, row)| (row.len().abs_diff(bytes), register))
            .map(|(&register, _)| register)
    }
}

/// Before the frame is laid out, any register may be used freely.
fn restored(views: &[View<'_>; 2]) -> Vec<PhysReg> {
    if !views.iter().all(|view| is_laid_out(view.function())) {
        return Vec::new();
    }
    let (first, machine) = (&views[0], views[0].machine());
    let written = |view: &View<'_>, only_epilogue: bool| {
        let function = view.function();
        let is_meant = |&id: &InstId| {
            !only_epilogue || function[id].flags.contains(InstructionFlag::FrameDestroy)
        };
        let accesses = function.instructions().filter(is_meant).flat_map(|id| view.accesses(id));
        FxHashSet::from_iter(
            accesses.filter(|it| it.effect.writes()).filter_map(|it| it.register.physical()),
        )
    };
    let mut restored: Vec<_> = first.restored_registers().collect();
    // A dump lists none.
    restored.extend(
        written(first, true).into_iter().filter(|&it| machine.is_callee_saved(it) != Holds::Never),
    );
    // What only the second version writes, nothing has saved.
    let old = written(first, false);
    for new in written(&views[1], false).difference(&old) {
        let is_untouched = |&it: &PhysReg| old.iter().all(|&other| !machine.overlap(it, other));
        let saved = machine.registers().filter(|&it| machine.is_callee_saved(it) == Holds::Always);
        restored.extend(saved.filter(|&it| machine.overlap(it, *new)).filter(is_untouched));
    }
    restored.sort();
    restored.dedup();
    restored
}

/// The stack objects that either version uses as more than a spill slot.
fn public_objects(views: &[View<'_>; 2]) -> FxHashSet<u32> {
    let of_version = |function: &Function| {
        let slots = spill_slots(function);
        Vec::from_iter(function.stack_objects().map(|it| it.id).filter(|it| !slots.contains(it)))
    };
    views.iter().flat_map(|view| of_version(view.function())).collect()
}

/// Whether a call or a return reads a virtual register, as only a test written by hand does.
fn passes_virtual_registers(view: &View<'_>) -> bool {
    let function = view.function();
    let transfers = function.instructions().filter(|&id| is_transfer(view.opcode(id)));
    let mut operands = transfers.flat_map(|id| function[id].registers());
    operands
        .any(|it| it.is_implicit() && matches!(view.register(it.register), Some(Reg::Virtual(_))))
}
