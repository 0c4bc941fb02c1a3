//! A function with its names resolved against a machine.

use std::borrow::Cow;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{self, Access};
use super::points::Points;
use super::table::PerInstruction;
use super::{Graph, Unknown};
use crate::model::yaml::Value;
use crate::model::{
    BlockId, Declarations, Function, InstId, Instruction, LiveIn, Name, Operand, OperandKind,
    Register, Span, Type,
};
use crate::target::machine::{ClassId, Holds, Lanes, Machine, PhysReg, RegisterMask, Unit, ids};
use crate::target::tables::{NameKind, Opcode, OpcodeFlag};

ids! {
    /// A virtual register of one [`View`]. These are dense, whatever the function's own numbers.
    VirtReg,
}

/// A resolved register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reg {
    /// One of the function's.
    Virtual(VirtReg),
    /// One of the machine's.
    Physical(PhysReg),
}

impl Reg {
    /// The physical register, or `None` for a virtual one.
    pub fn physical(self) -> Option<PhysReg> {
        if let Self::Physical(register) = self { Some(register) } else { None }
    }
}

/// A function whose every opcode, register, class, mask and block is known.
pub struct View<'a> {
    function: &'a Function,
    pub(super) machine: &'a Machine<'a>,
    pub(super) graph: Graph,
    points: Points,
    declarations: Cow<'a, Declarations>,
    pub(super) virtuals: Vec<Virtual>,
    physicals: FxHashMap<Name, PhysReg>,
    opcodes: FxHashMap<Name, &'a Opcode>,
    instructions: PerInstruction<Option<ResolvedInstruction<'a>>>,
    pub(super) accesses: Vec<Access>,
    pub(super) renamable: FixedBitSet,
    masks: Vec<(InstId, Cow<'a, RegisterMask>)>,
    /// The registers that this function shows to be otherwise than the machine says.
    reservations: FxHashMap<PhysReg, Holds>,
}

pub(super) struct Virtual {
    name: Register,
    class: Option<ClassId>,
    ty: Option<Type>,
    pub lanes: Lanes,
}

#[derive(Clone)]
struct ResolvedInstruction<'a> {
    opcode: &'a Opcode,
    accesses: Range<u32>,
    masks: Range<u32>,
    /// Where both ranges end for the whole bundle, if this is its first instruction.
    bundle_ends: (u32, u32),
}

impl<'a> View<'a> {
    /// Resolves `function`.
    pub fn new(function: &'a Function, machine: &'a Machine<'a>) -> Result<Self, Unknown> {
        Self::declared(function, Cow::Owned(function.declarations()), machine)
    }

    pub(crate) fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    /// As `new`, for a caller that has the function's declarations already.
    pub(crate) fn declared(
        function: &'a Function,
        declarations: Cow<'a, Declarations>,
        machine: &'a Machine<'a>,
    ) -> Result<Self, Unknown> {
        let mut view = Self {
            function,
            machine,
            graph: Graph::new(function, machine.tables())?,
            points: Points::new(function),
            virtuals: virtuals(&declarations, machine)?,
            declarations,
            physicals: FxHashMap::default(),
            opcodes: FxHashMap::default(),
            instructions: PerInstruction::new(function),
            accesses: Vec::with_capacity(2 * function.instruction_index_limit()),
            renamable: FixedBitSet::new(),
            masks: Vec::new(),
            reservations: FxHashMap::default(),
        };
        let mut head = None;
        for id in function.instructions() {
            let opcode = view.resolve_opcode(&function[id])?;
            let (first_access, first_mask) = (view.accesses.len() as u32, view.masks.len() as u32);
            view.resolve_accesses(id, opcode)?;
            let bundle_ends = (view.accesses.len() as u32, view.masks.len() as u32);
            let (accesses, masks) = (first_access..bundle_ends.0, first_mask..bundle_ends.1);
            view.instructions[id] =
                Some(ResolvedInstruction { opcode, accesses, masks, bundle_ends });
            if !function.is_bundled(id) {
                head = Some(id);
            } else if let Some(head) = head.and_then(|head| view.instructions[head].as_mut()) {
                head.bundle_ends = bundle_ends;
            }
        }
        for live_in in function.blocks().flat_map(|block| &function[block].live_ins) {
            view.resolve_register(Register::physical(&live_in.register), live_in.span())?;
        }
        view.reservations = view.own_reservations();
        Ok(view)
    }

    /// The function.
    pub fn function(&self) -> &'a Function {
        self.function
    }

    /// The machine.
    pub fn machine(&self) -> &'a Machine<'a> {
        self.machine
    }

    /// Its control-flow graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The places between and within its instructions.
    pub fn points(&self) -> &Points {
        &self.points
    }

    /// The register that the function spells so, unless it is `$noreg` or unknown.
    #[inline]
    pub fn register(&self, register: Register) -> Option<Reg> {
        match register {
            Register::Physical(name) => self.physical_named(name).map(Reg::Physical),
            Register::None => None,
            _ => self.declarations.position(register).map(|at| Reg::Virtual(VirtReg::new(at))),
        }
    }

    pub(crate) fn physical_named(&self, name: Name) -> Option<PhysReg> {
        self.physicals.get(&name).copied().or_else(|| self.machine.register(&name))
    }

    pub(super) fn physical(&self, register: Register) -> Option<PhysReg> {
        self.register(register)?.physical()
    }

    /// How the function spells `register`.
    pub fn name(&self, register: Reg) -> Register {
        match register {
            Reg::Virtual(it) => self.virtuals[it.index()].name,
            Reg::Physical(it) => Register::physical(self.machine.register_name(it)),
        }
    }

    /// The physical registers that the function names, in no order.
    pub(crate) fn physical_registers(&self) -> impl Iterator<Item = PhysReg> {
        self.physicals.values().copied()
    }

    /// Every virtual register.
    pub fn virtual_registers(&self) -> impl ExactSizeIterator<Item = VirtReg> + use<> {
        (0..self.virtuals.len()).map(VirtReg::new)
    }

    /// Its class, unless it has only a bank or a type.
    pub fn class(&self, register: VirtReg) -> Option<ClassId> {
        self.virtuals[register.index()].class
    }

    /// Its type, if it is generic or was.
    pub fn ty(&self, register: VirtReg) -> Option<Type> {
        self.virtuals[register.index()].ty
    }

    /// All the lanes of `register`.
    pub fn lanes(&self, register: Reg) -> Lanes {
        match register {
            Reg::Virtual(it) => self.virtuals[it.index()].lanes,
            Reg::Physical(_) => Lanes::ALL,
        }
    }

    /// The description of the instruction's opcode.
    #[inline]
    pub fn opcode(&self, id: InstId) -> &'a Opcode {
        self.resolved(id).opcode
    }

    /// Whether some instruction has one of these opcodes.
    pub(crate) fn has_any_opcode(&self, opcodes: &[Name]) -> bool {
        opcodes.iter().any(|opcode| self.opcodes.contains_key(opcode))
    }

    /// Exactly what the instruction reads and writes, but for its [`masks`](Self::masks).
    ///
    /// An `undef` use and a debug instruction read nothing.
    #[inline]
    pub fn accesses(&self, id: InstId) -> &[Access] {
        let Range { start, end } = self.resolved(id).accesses;
        &self.accesses[start as usize..end as usize]
    }

    /// The instruction's register masks. What one does not keep is undefined after it.
    pub fn masks(&self, id: InstId) -> impl Iterator<Item = &RegisterMask> {
        self.resolved(id).masks.clone().map(|index| &*self.masks[index as usize].1)
    }

    /// The accesses of `first` and of the rest of the bundle that it opens.
    #[inline]
    pub(crate) fn bundle_accesses(&self, first: InstId) -> &[Access] {
        let resolved = self.resolved(first);
        &self.accesses[resolved.accesses.start as usize..resolved.bundle_ends.0 as usize]
    }

    /// The masks of that bundle, each with its instruction.
    #[inline]
    pub(crate) fn bundle_masks(&self, first: InstId) -> &[(InstId, Cow<'a, RegisterMask>)] {
        let resolved = self.resolved(first);
        &self.masks[resolved.masks.start as usize..resolved.bundle_ends.1 as usize]
    }

    /// Each use that must share a register with a def, and that def, as indices of operands.
    pub fn ties(&self, id: InstId) -> Vec<(usize, usize)> {
        access::ties(&self.function[id], self.opcode(id))
    }

    /// The units that an entry of one of the function's `liveins:` lines names.
    pub fn units_of(&self, live_in: &LiveIn) -> impl Iterator<Item = Unit> + use<'a> {
        let (machine, lanes) = (self.machine, live_in.lanes.map_or(Lanes::ALL, Lanes::from_bits));
        let register = self.physical(Register::Physical(live_in.register));
        let units = register.into_iter().flat_map(move |it| machine.units(it));
        units.filter(move |(_, held)| held.overlaps(lanes)).map(|(unit, _)| unit)
    }

    /// Whether the instruction does anything but compute the registers that it writes.
    pub fn has_side_effects(&self, id: InstId) -> bool {
        access::has_side_effects(&self.function[id], self.opcode(id))
    }

    /// Whether `block` ends by leaving the function, perhaps in a tail call.
    pub fn returns(&self, block: BlockId) -> bool {
        self.function.instructions_in(block).any(|id| self.opcode(id).is(OpcodeFlag::Return))
    }

    /// As [`Machine::is_reserved`], with what this function shows.
    pub fn is_reserved(&self, register: PhysReg) -> Holds {
        let own = self.reservations.get(&register).copied();
        own.unwrap_or_else(|| self.machine.is_reserved(register))
    }

    #[inline]
    fn resolved(&self, id: InstId) -> &ResolvedInstruction<'a> {
        self.instructions[id].as_ref().unwrap_or_else(|| panic!("{id:?} has been removed"))
    }

    #[inline]
    fn resolve_opcode(&mut self, instruction: &Instruction) -> Result<&'a Opcode, Unknown> {
        let name = instruction.opcode;
        if let Some(&known) = self.opcodes.get(&name) {
            return Ok(known);
        }
        let unknown = || Unknown::Name(NameKind::Opcode, name, instruction.opcode_span());
        let found = &self.machine.resolve(name).ok_or_else(unknown)?.description;
        self.opcodes.insert(name, found);
        Ok(found)
    }

    #[inline]
    pub(super) fn resolve_register(
        &mut self,
        register: Register,
        span: Option<Span>,
    ) -> Result<Option<Reg>, Unknown> {
        let Register::Physical(name) = register else { return Ok(self.register(register)) };
        if let Some(&known) = self.physicals.get(&name) {
            return Ok(Some(Reg::Physical(known)));
        }
        let found =
            self.machine.register(&name).ok_or(Unknown::Name(NameKind::Register, name, span))?;
        self.physicals.insert(name, found);
        Ok(Some(Reg::Physical(found)))
    }

    #[inline]
    pub(super) fn resolve_mask(&mut self, id: InstId, operand: &Operand) -> Result<(), Unknown> {
        let unknown = |kind, name| Unknown::Name(kind, name, operand.span());
        let mask = match &operand.kind {
            &OperandKind::RegisterMask(name) => {
                Cow::Borrowed(self.machine.mask(&name).ok_or(unknown(NameKind::Mask, name))?)
            }
            OperandKind::CustomRegisterMask(names) => {
                let register = |&name: &Name| {
                    self.machine.register(&name).ok_or(unknown(NameKind::Register, name))
                };
                let kept: Vec<_> = names.iter().map(register).collect::<Result<_, _>>()?;
                Cow::Owned(self.machine.custom_mask(kept))
            }
            _ => return Ok(()),
        };
        self.masks.push((id, mask));
        Ok(())
    }

    /// The registers that the allocator has handed out, which it marks `renamable`.
    pub(super) fn handed_out(&self) -> impl Iterator<Item = PhysReg> {
        self.renamable.ones().map(PhysReg::new)
    }

    /// The allocator hands out nothing reserved. A target names the registers that it sets aside for
    /// one function in `machineFunctionInfo:`.
    fn own_reservations(&self) -> FxHashMap<PhysReg, Holds> {
        let (function, machine) = (self.function, self.machine);
        let with_parts =
            |register| machine.sub_registers(register).map(|it| it.1).chain([register]);
        let is_open = |&register: &PhysReg| machine.is_reserved(register) == Holds::Maybe;
        let free = self.handed_out().filter(is_open).flat_map(with_parts).filter(is_open);
        let mut own: FxHashMap<_, _> = free.map(|register| (register, Holds::Never)).collect();

        let info = function.properties().get("machineFunctionInfo").and_then(Value::as_map);
        let values = info.into_iter().flat_map(|info| info.members()).map(|member| member.value());
        let named = values.filter(|value| value.as_map().is_none()).flat_map(Value::strings);
        let set_aside: Vec<_> =
            named.filter_map(|text| self.physical(Register::read(&text)?)).collect();
        for register in self.physicals.values().copied().chain(set_aside.iter().copied()) {
            if set_aside.iter().any(|&it| machine.overlap(it, register)) {
                own.insert(register, machine.is_reserved(register).max(Holds::Maybe));
            }
        }
        own
    }
}

fn virtuals(declarations: &Declarations, machine: &Machine<'_>) -> Result<Vec<Virtual>, Unknown> {
    let mut banks = FxHashSet::from_iter([Name::new("_")]);
    let mut virtuals = Vec::with_capacity(declarations.iter().len());
    for (name, declaration) in declarations.iter() {
        let class = declaration.class.and_then(|class| machine.class(class));
        if let Some(other) = declaration.class.filter(|_| class.is_none())
            && banks.insert(other)
            && !machine.tables().has(NameKind::Bank, &other)
        {
            return Err(Unknown::Name(NameKind::Class, other, None));
        }
        let lanes = class.map_or(Lanes::ALL, |class| machine.class_lanes(class));
        virtuals.push(Virtual { name, class, ty: declaration.ty, lanes });
    }
    Ok(virtuals)
}
