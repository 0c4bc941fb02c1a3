//! What an instruction reads and writes.
//!
//! Only this file knows about `undef`, `internal`, partial defs, early clobbers, ties, masks and the
//! edges of PHIs. Every analysis of registers stands on its answer.

use super::{Reg, Unknown, View};
use crate::model::{
    BlockId, Clause, Flags, InstId, Instruction, InstructionFlag, MemoryFlag, MemoryOperand,
    OperandKind, Register, RegisterFlag, RegisterOperand, Span,
};
use crate::support::sort;
use crate::target::machine::Lanes;
use crate::target::tables::{NameKind, Opcode, OpcodeFlag};

/// A read or a write of a register by one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The operand's index.
    pub operand: usize,
    /// The register. A physical one with a sub-register index is that sub-register.
    pub register: Reg,
    /// The part of a virtual register that is meant. A physical one is meant whole.
    pub lanes: Lanes,
    /// What happens to that part.
    pub effect: Effect,
    pub(crate) instruction: InstId,
    pub(crate) flags: Flags<RegisterFlag>,
}

/// What an [`Access`] does. All reads of an instruction or a bundle come before its writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Its value is read.
    Read,
    /// A PHI reads it at the end of this predecessor.
    ReadFrom(BlockId),
    /// It is read from an earlier instruction of the same bundle.
    ReadInBundle,
    /// The operand writes the other lanes, and these keep their value. LLVM counts that as a read.
    Keep,
    /// The operand writes the other lanes, and these lose their value: `undef %0.sub0 = ...`.
    Discard,
    /// It is written.
    Write,
    /// It is written while the instruction's inputs are still needed.
    WriteEarly,
}

impl Effect {
    /// Whether it needs a value from before the instruction or its bundle.
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::ReadFrom(_) | Self::Keep)
    }

    /// Whether it gives a new value.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::WriteEarly)
    }
}

impl View<'_> {
    /// Appends the accesses and the masks of the instruction `id`, in the order of its operands.
    pub(super) fn resolve_accesses(&mut self, id: InstId, opcode: &Opcode) -> Result<(), Unknown> {
        let instruction = &self.function()[id];
        let (is_debug, is_phi) = (instruction.is_debug(), instruction.is_phi());
        let mut described = opcode.operands.iter();
        for (index, operand) in instruction.operands.iter().enumerate() {
            let is_implicit = operand.as_register().is_some_and(RegisterOperand::is_implicit);
            let info = if is_implicit { None } else { described.next() };
            let OperandKind::Register(named) = &operand.kind else {
                self.resolve_mask(id, operand)?;
                continue;
            };
            let Some((register, lanes)) = self.resolve_part(named, operand.span())? else {
                continue;
            };
            let has = |flag| named.flags.contains(flag);
            if has(RegisterFlag::Renamable) {
                let whole = named
                    .sub_register
                    .map_or(register.physical(), |_| self.physical(named.register));
                whole.inspect(|it| self.renamable.grow_and_insert(it.index()));
            }
            let mut add = |lanes, effect| {
                let flags = named.flags;
                self.accesses.push(Access {
                    operand: index,
                    register,
                    lanes,
                    effect,
                    instruction: id,
                    flags,
                })
            };
            if named.is_def() {
                if let (Reg::Virtual(whole), Some(_)) = (register, named.sub_register) {
                    let rest = self.virtuals[whole.index()].lanes & !lanes;
                    match (has(RegisterFlag::Undef), has(RegisterFlag::Internal)) {
                        (true, _) => add(rest, Effect::Discard),
                        (false, true) => add(rest, Effect::ReadInBundle),
                        (false, false) => add(rest, Effect::Keep),
                    }
                }
                let is_early =
                    has(RegisterFlag::EarlyClobber) || info.is_some_and(|it| it.early_clobber);
                add(lanes, if is_early { Effect::WriteEarly } else { Effect::Write });
            } else if has(RegisterFlag::Undef) || has(RegisterFlag::DebugUse) || is_debug {
                continue;
            } else if has(RegisterFlag::Internal) {
                add(lanes, Effect::ReadInBundle);
            } else if !is_phi {
                add(lanes, Effect::Read);
            } else if let Some(from) = instruction.operands.get(index + 1)
                && let Some(number) = from.as_block().map(|block| block.number)
            {
                let block = self.graph.block_numbered(number);
                add(
                    lanes,
                    Effect::ReadFrom(block.ok_or(Unknown::MissingBlock(number, from.span()))?),
                );
            }
        }
        Ok(())
    }

    /// The register and the lanes that an operand names, unless it is `$noreg`.
    #[inline]
    fn resolve_part(
        &mut self,
        operand: &RegisterOperand,
        span: Option<Span>,
    ) -> Result<Option<(Reg, Lanes)>, Unknown> {
        let Some(register) = self.resolve_register(operand.register, span)? else {
            return Ok(None);
        };
        let Some(name) = operand.sub_register else {
            return Ok(Some((register, self.lanes(register))));
        };
        let unknown = Unknown::Name(NameKind::SubRegisterIndex, name, span);
        let part = self.machine.sub_register_index(name).and_then(|index| match register {
            Reg::Virtual(_) => Some((register, self.machine.lanes(index) & self.lanes(register))),
            Reg::Physical(it) => {
                Some((Reg::Physical(self.machine.sub_register(it, index)?), Lanes::ALL))
            }
        });
        part.ok_or(unknown).map(Some)
    }
}

/// Each use that must share a register with a def, and that def, as indices of operands.
pub(super) fn ties(instruction: &Instruction, opcode: &Opcode) -> Vec<(usize, usize)> {
    let operands = || instruction.operands.iter().map(|it| it.as_register()).enumerate();
    let explicit: Vec<_> =
        operands().filter(|(_, it)| it.is_none_or(|it| !it.is_implicit())).collect();
    let described = explicit.iter().zip(&opcode.operands).filter_map(|(&(index, named), info)| {
        named.filter(|it| !it.is_def())?;
        Some((index, explicit.get(info.tied_to?)?.0))
    });
    let written =
        operands().filter_map(|(index, named)| Some((index, named?.tied_def()? as usize)));
    let mut ties: Vec<_> = described.chain(written).collect();
    sort::by_key(&mut ties, |&(index, _)| index);
    ties.dedup_by_key(|&mut (index, _)| index);
    ties
}

/// An instruction that writes no register is there for some other reason, as a label is.
pub(super) fn has_side_effects(instruction: &Instruction, opcode: &Opcode) -> bool {
    use OpcodeFlag::*;
    let flags = instruction.flags;
    let is_ordered =
        |it: &MemoryOperand| it.flags.contains(MemoryFlag::Volatile) || it.atomic.is_some();
    // A load that does not say what it reads may be volatile.
    let may_be_ordered = instruction.memory.is_empty() || instruction.memory.iter().any(is_ordered);
    let is_label =
        |it: &Clause| matches!(it, Clause::PreInstrSymbol(_) | Clause::PostInstrSymbol(_));
    [SideEffects, MayStore, Call, Terminator, CallFrameSetup, CallFrameDestroy]
        .iter()
        .any(|&it| opcode.is(it))
        || opcode.is(MayLoad) && may_be_ordered
        || opcode.is(MayRaiseFpException) && !flags.contains(InstructionFlag::NoFpExcept)
        || flags.contains(InstructionFlag::FrameSetup)
        || flags.contains(InstructionFlag::FrameDestroy)
        || instruction.clauses.iter().any(is_label)
        || instruction.opcode.starts_with("INLINEASM")
        || instruction.opcode == "BUNDLE"
        || instruction.defs().all(|register| register == Register::None)
}
