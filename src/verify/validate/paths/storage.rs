//! What two versions share: the cells of the physical registers, and which stack objects are private.
//!
//! A stack object is private if only spills and reloads touch it. It is then a row of cells like a
//! register, and not memory.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_transfer;
use super::layout::{Atom, Layouts};
use super::overlap::spill_slots;
use super::passes::Pass;
use super::program::{Cells, Row};
use crate::analysis::{Reg, View};
use crate::execute::frame::is_laid_out;
use crate::model::{Function, InstId, InstructionFlag, Register, StackObject, StackObjectKind};
use crate::target::machine::{Holds, PhysReg, RegisterMask};
use crate::target::semantics::TargetSemantics;
use crate::verify::validate::Side;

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
    /// The second version's id for each stack object of the first, where the two differ.
    renumbered: FxHashMap<u32, u32>,
    /// The stack objects that are not private, by those ids.
    public_objects: FxHashSet<u32>,
    /// Whether it is settled which register holds each argument and result.
    pub has_convention: bool,
    /// Whether neither version has virtual registers.
    pub is_allocated: bool,
    pub is_big_endian: bool,
    pub pass: Pass<'a>,
}

impl<'a> Storage<'a> {
    pub(super) fn new(
        views: &[View<'_>; 2],
        layouts: &'a Layouts<'a>,
        target: &'a dyn TargetSemantics,
        pass: Pass<'a>,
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
            renumbered: renumbered(views.each_ref().map(View::function)),
            public_objects: FxHashSet::default(),
            has_convention: !passes_virtual_registers(&views[0]),
            is_allocated: !views.iter().any(|it| has_virtual_registers(it.function())),
            is_big_endian: target.is_big_endian(machine),
            pass,
        };
        // Either version may use an object as more than a spill slot.
        for side in [Side::Before, Side::After] {
            let function = views[side as usize].function();
            let slots = spill_slots(function);
            for object in function.stack_objects().filter(|it| !slots.contains(&it.id)) {
                storage.public_objects.insert(storage.object(side, object.id));
            }
        }
        storage.zeros = named(target.zero_registers())
            .into_iter()
            .flat_map(|it| storage.cells_within(it))
            .collect();
        storage
    }

    /// The number that both versions have for a stack object of one.
    pub(super) fn object(&self, side: Side, id: u32) -> u32 {
        self.renumbered.get(&id).filter(|_| side == Side::Before).copied().unwrap_or(id)
    }

    pub(super) fn is_private(&self, side: Side, id: u32) -> bool {
        !self.public_objects.contains(&self.object(side, id))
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

/// When llc reads a file, it numbers the stack objects by their positions and so closes the gaps.
fn renumbered([before, after]: [&Function; 2]) -> FxHashMap<u32, u32> {
    let new: FxHashMap<_, _> = after.stack_objects().map(|it| (it.id, it)).collect();
    let is_at = |old: &StackObject, id: u32| {
        old.kind == StackObjectKind::SpillSlot
            || new
                .get(&id)
                .is_some_and(|it| (it.name, it.kind, it.size) == (old.name, old.kind, old.size))
    };
    let old = || before.stack_objects().zip(0..);
    let is_renumbered =
        !old().all(|(it, _)| is_at(&it, it.id)) && old().all(|(it, at)| is_at(&it, at));
    old().filter(|_| is_renumbered).map(|(it, position)| (it.id, position)).collect()
}

fn has_virtual_registers(function: &Function) -> bool {
    function.instructions().any(|id| function[id].defs().any(Register::is_virtual))
}

/// Whether a call or a return reads a virtual register, as only a test written by hand does.
fn passes_virtual_registers(view: &View<'_>) -> bool {
    let function = view.function();
    let transfers = function.instructions().filter(|&id| is_transfer(view.opcode(id)));
    let mut operands = transfers.flat_map(|id| function[id].registers());
    operands
        .any(|it| it.is_implicit() && matches!(view.register(it.register), Some(Reg::Virtual(_))))
}
