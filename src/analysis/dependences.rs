//! Which instructions of a block must stay ahead of which: the graph that a scheduler works on.
//!
//! One walk down each block remembers the last write and the later reads of every lane and unit,
//! the accesses to memory since the last side effect, and the last boundary. Any order that keeps
//! every dependence computes what the block did.
//!
//! It knows no latencies and no hazards, such as AMDGPU's wait states. Of memory it knows what the
//! memory operands and the frame say, and nothing from the IR's alias metadata.

use std::mem;

use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::table::{PerBlock, PerInstruction};
use super::{Access, Effect, Liveness, Reg, View, VirtReg};
use crate::model::{
    BlockId, Clause, InstId, Instruction, InstructionFlag, IrName, MemoryFlag, MemoryOperand,
    MemorySource,
};
use crate::target::machine::{Holds, Lanes, Unit};
use crate::target::tables::{Opcode, OpcodeFlag};

/// A store behind so many accesses is ordered against all of them, which keeps the graph linear.
const MAX_COMPARED_ACCESSES: usize = 128;

/// The dependences within each block of a function.
///
/// A bundle counts as its first instruction. Debug instructions take no part, so that they cannot
/// change a schedule. [`edit::reorder`](crate::edit::reorder) applies one.
#[derive(Clone, Debug)]
pub struct Dependences {
    instructions: PerBlock<Vec<InstId>>,
    edges: PerInstruction<Vec<Dependence>>,
}

/// An earlier instruction that must stay ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Dependence {
    /// The earlier instruction.
    pub on: InstId,
    /// Why it must.
    pub kind: DependenceKind,
}

/// Why one instruction must stay behind another. A register is as the later one names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DependenceKind {
    /// It reads what the other writes.
    Data(Reg),
    /// It overwrites what the other reads.
    Anti(Reg),
    /// It overwrites what the other writes. Two dead writes may change places.
    Output(Reg),
    /// The two may touch the same memory, and one of them stores.
    Memory,
    /// One has a side effect, and the other has one too or touches memory. Or one is a boundary,
    /// which nothing crosses: a PHI, a label, a call, a terminator, inline assembly, a part of
    /// the prologue or epilogue, or a write of a reserved register such as the stack pointer.
    Order,
}

impl Dependences {
    /// Finds those of every block.
    pub fn new(view: &View<'_>, liveness: &Liveness) -> Self {
        let function = view.function();
        let aliases = Aliases::new(function);
        let mut operands = function.instructions().flat_map(|id| function[id].registers());
        let is_allocated = !operands.any(|operand| operand.register.is_virtual());
        let mut all =
            Self { instructions: PerBlock::new(function), edges: PerInstruction::new(function) };
        for block in function.blocks() {
            let (mut registers, mut effects) = (Registers::default(), Effects::default());
            let code: Vec<_> = function.instructions_in(block).collect();
            for bundle in code.chunk_by(|_, &next| function.is_bundled(next)) {
                if matches!(*bundle, [only] if function[only].is_debug()) {
                    continue;
                }
                let edges = &mut all.edges[bundle[0]];
                registers.visit(view, liveness, bundle, edges);
                effects.visit(Node::new(view, bundle, is_allocated), &aliases, edges);
                edges.retain(|edge| edge.on != bundle[0]);
                edges.sort_unstable();
                edges.dedup();
                all.instructions[block].push(bundle[0]);
            }
        }
        all
    }

    /// What there is to schedule in `block`, in its present order.
    pub fn instructions(&self, block: BlockId) -> &[InstId] {
        &self.instructions[block]
    }

    /// What `id` depends on. One that follows from others may be left out.
    pub fn of(&self, id: InstId) -> &[Dependence] {
        &self.edges[id]
    }
}

/// The accesses to registers that a later one can still depend on.
#[derive(Default)]
struct Registers(FxHashMap<Storage, Vec<Mention>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Virtual(VirtReg),
    Unit(Unit),
}

#[derive(Clone, Copy)]
struct Mention {
    by: InstId,
    role: Role,
    lanes: Lanes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Read,
    Write,
    DeadWrite,
}

impl Registers {
    fn visit(
        &mut self,
        view: &View<'_>,
        liveness: &Liveness,
        bundle: &[InstId],
        edges: &mut Vec<Dependence>,
    ) {
        let (machine, by) = (view.machine(), bundle[0]);
        let role = |id, access: Access| match (access.effect, access.register) {
            // Where lanes have lives of their own, writing one leaves the others alone.
            (Effect::Keep, Reg::Virtual(it))
                if view.class(it).is_some_and(|class| machine.tracks_lanes(class)) =>
            {
                None
            }
            (Effect::Read | Effect::Keep, _) => Some(Role::Read),
            (Effect::ReadFrom(_) | Effect::ReadInBundle, _) => None,
            (_, Reg::Physical(_)) if liveness.is_dead(view, id, access) => Some(Role::DeadWrite),
            (Effect::Write | Effect::WriteEarly | Effect::Discard, _) => Some(Role::Write),
        };
        let accesses = bundle.iter().flat_map(|&id| {
            view.accesses(id).iter().filter_map(move |&it| Some((role(id, it)?, it)))
        });
        let (reads, writes): (Vec<_>, Vec<_>) = accesses.partition(|it| it.0 == Role::Read);
        for (role, Access { register, lanes, .. }) in reads.into_iter().chain(writes) {
            let mention = Mention { by, role, lanes };
            match register {
                Reg::Virtual(it) => self.add(Storage::Virtual(it), register, mention, edges),
                Reg::Physical(it) if machine.is_constant(it) == Holds::Always => {}
                Reg::Physical(it) => (machine.units(it))
                    .for_each(|(unit, _)| self.add(Storage::Unit(unit), register, mention, edges)),
            }
        }
    }

    fn add(&mut self, storage: Storage, register: Reg, new: Mention, edges: &mut Vec<Dependence>) {
        let earlier = self.0.entry(storage).or_default();
        for old in earlier.iter().filter(|old| old.lanes.overlaps(new.lanes)) {
            let kind = match (old.role, new.role) {
                (Role::Read, Role::Read) | (Role::DeadWrite, Role::DeadWrite) => continue,
                (_, Role::Read) => DependenceKind::Data(register),
                (Role::Read, _) => DependenceKind::Anti(register),
                _ => DependenceKind::Output(register),
            };
            edges.push(Dependence { on: old.by, kind });
        }
        if new.role == Role::Write {
            earlier.retain_mut(|old| {
                old.lanes = old.lanes & !new.lanes;
                !old.lanes.is_empty()
            });
        }
        earlier.push(new);
    }
}

/// How far an instruction holds others back, whatever registers they name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Constraint {
    None,
    Load,
    Store,
    SideEffect,
    Boundary,
}

/// An instruction or a bundle.
struct Node<'a> {
    id: InstId,
    constraint: Constraint,
    memory: Vec<&'a MemoryOperand>,
}

impl<'a> Node<'a> {
    fn new(view: &View<'a>, bundle: &[InstId], is_allocated: bool) -> Self {
        let function = view.function();
        let is_reserved = |access: &Access| {
            access.register.physical().is_some_and(|it| {
                view.is_reserved(it) != Holds::Never
                    && view.machine().is_constant(it) != Holds::Always
            })
        };
        let of_member = |&id: &InstId| {
            let mut writes = view.accesses(id).iter().filter(|access| access.effect.writes());
            if view.masks(id).next().is_some() || writes.any(is_reserved) {
                return Constraint::Boundary;
            }
            match constraint(&function[id], view.opcode(id)) {
                // By now a wait such as `S_WAITCNT` guards registers that it does not name.
                Constraint::SideEffect if is_allocated => Constraint::Boundary,
                constraint => constraint,
            }
        };
        let members = bundle.iter().filter(|&&id| function[id].opcode != "BUNDLE");
        Self {
            id: bundle[0],
            constraint: members.clone().map(of_member).max().unwrap_or(Constraint::Boundary),
            memory: members.flat_map(|&id| &function[id].memory).collect(),
        }
    }

    fn may_overlap(&self, other: &Self, aliases: &Aliases) -> bool {
        let is_constant = |it: &MemoryOperand| {
            // A tail call stores over the function's own arguments.
            let is_argument = matches!(it.source, Some(MemorySource::FixedStackObject(_)));
            !it.access.stores() && !is_argument && aliases.is_invariant(it)
        };
        // Two accesses to `ptr undef` or `<badref>` are spelt alike, but need not share an address.
        let is_placeholder = |it: &MemoryOperand| {
            matches!(it.source, Some(MemorySource::Constant(_) | MemorySource::Value(IrName::Bad)))
        };
        let are_apart = |a, b| {
            is_constant(a) || is_constant(b) || !is_placeholder(a) && aliases.are_apart(a, b)
        };
        self.memory.iter().any(|&a| other.memory.iter().any(|&b| !are_apart(a, b)))
    }
}

fn constraint(instruction: &Instruction, opcode: &Opcode) -> Constraint {
    use OpcodeFlag::*;
    let has = |flag| instruction.flags.contains(flag);
    let is_label =
        |it: &Clause| matches!(it, Clause::PreInstrSymbol(_) | Clause::PostInstrSymbol(_));
    let is_ordered =
        |it: &MemoryOperand| it.flags.contains(MemoryFlag::Volatile) || it.atomic.is_some();
    // An access that does not say what it touches may be volatile.
    let may_be_ordered = instruction.memory.is_empty() || instruction.memory.iter().any(is_ordered);
    if [Phi, Call, Terminator, CallFrameSetup, CallFrameDestroy].iter().any(|&it| opcode.is(it))
        || has(InstructionFlag::FrameSetup)
        || has(InstructionFlag::FrameDestroy)
        || instruction.clauses.iter().any(is_label)
        || instruction.opcode.starts_with("INLINEASM")
    {
        Constraint::Boundary
    } else if opcode.is(SideEffects)
        || opcode.is(MayRaiseFpException) && !has(InstructionFlag::NoFpExcept)
        || (opcode.is(MayLoad) || opcode.is(MayStore)) && may_be_ordered
    {
        Constraint::SideEffect
    } else if opcode.is(MayStore) {
        Constraint::Store
    } else if opcode.is(MayLoad) {
        Constraint::Load
    } else if instruction.defs().next().is_none() {
        // It is there to mark a place, as `EH_LABEL`, `CFI_INSTRUCTION` and `LIFETIME_END` are.
        Constraint::Boundary
    } else {
        Constraint::None
    }
}

/// What a later instruction can still depend on, other than through a register.
#[derive(Default)]
struct Effects<'a> {
    boundary: Option<InstId>,
    since_boundary: Vec<InstId>,
    /// The last instruction that every later access to memory must follow, and why.
    chain: Option<Dependence>,
    loads: Vec<Node<'a>>,
    stores: Vec<Node<'a>>,
}

impl<'a> Effects<'a> {
    fn visit(&mut self, node: Node<'a>, aliases: &Aliases, edges: &mut Vec<Dependence>) {
        use DependenceKind::{Memory, Order};
        let edge = |kind| move |on| Dependence { on, kind };
        edges.extend(self.boundary.map(edge(Order)));
        let is_crowded = self.loads.len() + self.stores.len() >= MAX_COMPARED_ACCESSES;
        let overlapping = |other: &Node<'a>| node.may_overlap(other, aliases).then_some(other.id);
        self.since_boundary.push(node.id);
        match node.constraint {
            Constraint::None => {}
            Constraint::Load => {
                edges.extend(self.chain);
                edges.extend(self.stores.iter().filter_map(overlapping).map(edge(Memory)));
                self.loads.push(node);
            }
            Constraint::Store if !is_crowded => {
                let earlier = self.loads.iter().chain(&self.stores);
                edges.extend(self.chain);
                edges.extend(earlier.filter_map(overlapping).map(edge(Memory)));
                self.stores.push(node);
            }
            Constraint::Store | Constraint::SideEffect => {
                let edge = edge(if node.constraint == Constraint::Store { Memory } else { Order });
                let earlier = self.loads.drain(..).chain(self.stores.drain(..));
                edges.extend(earlier.map(|it| edge(it.id)));
                edges.extend(self.chain.replace(edge(node.id)));
            }
            Constraint::Boundary => {
                edges.extend(mem::take(self).since_boundary.into_iter().map(edge(Order)));
                self.boundary = Some(node.id);
            }
        }
    }
}
