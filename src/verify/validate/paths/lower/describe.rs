//! The meaning of an instruction by its description alone.
//!
//! The allocator adds implicit operands that only keep a wider register alive. They are no inputs or
//! outputs, or the same instruction would mean something else once it has been allocated. But a test
//! says with `S_NOP 0, implicit %0` that something reads a value, and there every operand counts.

use super::Lowering;
use crate::analysis::Reg;
use crate::model::{AsmEffect, Flags, OperandKind, Register, RegisterFlag, RegisterOperand};
use crate::target::inline_asm::{EXTRA_INFO, decode_extra_info, is_inline_asm};
use crate::target::machine::{Holds, PhysReg};
use crate::target::semantics::{Destination, Meaning, Output, Value};
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::paths::is_transfer;

impl Lowering<'_, '_> {
    /// The meaning of the instruction at hand, and its implicit defs that are no outputs.
    pub(super) fn describe(&self) -> (Meaning, Vec<usize>) {
        let (instruction, opcode) = (self.instruction(), self.view.opcode(self.id));
        let (mut inputs, mut outputs, mut widening) = (Vec::new(), Vec::new(), Vec::new());
        for (index, operand) in instruction.operands.iter().enumerate() {
            match &operand.kind {
                OperandKind::Register(named)
                    if named.is_def() && named.register != Register::None =>
                {
                    match !named.is_implicit() || self.is_real_def(named) {
                        true => outputs.push(Output::new(Destination::Operand(index), None)),
                        false => widening.push(index),
                    }
                }
                OperandKind::Register(named)
                    if named.is_def() || named.is_implicit() && !self.is_real_use(named) => {}
                OperandKind::Block(_) if self.is_branch() => {}
                OperandKind::RegisterMask(_)
                | OperandKind::CustomRegisterMask(_)
                | OperandKind::Metadata(_)
                | OperandKind::LiveOut(_) => {}
                _ => inputs.push(Value::Operand(index)),
            }
        }
        let effects = self.assembly_effects();
        let is_frame_marker =
            opcode.is(OpcodeFlag::CallFrameSetup) || opcode.is(OpcodeFlag::CallFrameDestroy);
        let is_label = instruction.opcode.ends_with("_LABEL");
        let meaning = Meaning {
            operation: instruction.opcode,
            commutes: opcode.is(OpcodeFlag::Commutable).then_some([0, 1]),
            inputs,
            is_reversible: false,
            guard: None,
            outputs,
            is_negated: false,
            predicate: None,
            loads: opcode.is(OpcodeFlag::MayLoad)
                || effects.is_some_and(|it| it.contains(AsmEffect::MayLoad)),
            stores: opcode.is(OpcodeFlag::MayStore)
                || effects.is_some_and(|it| it.contains(AsmEffect::MayStore)),
            has_effects: match effects {
                Some(effects) => effects.contains(AsmEffect::SideEffect),
                None => opcode.is(OpcodeFlag::SideEffects) || is_frame_marker || is_label,
            },
        };
        (meaning, widening)
    }

    /// Whether its blocks are places to go, and not values.
    pub(super) fn is_branch(&self) -> bool {
        let opcode = self.view.opcode(self.id);
        opcode.is(OpcodeFlag::Branch)
            || opcode.is(OpcodeFlag::Terminator)
            || self.instruction().opcode == "INLINEASM_BR"
    }

    pub(super) fn is_transfer(&self) -> bool {
        is_transfer(self.view.opcode(self.id))
    }

    /// Whether all its registers are implicit, so that none is there to widen another.
    fn is_placeholder(&self) -> bool {
        self.instruction().registers().all(RegisterOperand::is_implicit)
            && !self.is_branch()
            && !self.is_transfer()
    }

    /// Whether an implicit operand is a part of a virtual register. The allocator adds the whole.
    pub(super) fn has_implicit_part(&self) -> bool {
        let is_real = |it: &RegisterOperand| match it.is_def() {
            true => self.is_real_def(it),
            false => self.is_real_use(it),
        };
        let mut operands = self.instruction().registers();
        operands.any(|it| it.is_implicit() && it.sub_register.is_some() && is_real(it))
    }

    fn assembly_effects(&self) -> Option<Flags<AsmEffect>> {
        let operand = self
            .instruction()
            .operands
            .get(EXTRA_INFO)
            .filter(|_| is_inline_asm(self.instruction()))?;
        match operand.kind {
            OperandKind::Immediate(word) => decode_extra_info(word).map(|it| it.effects),
            OperandKind::AsmExtraInfo(info) => Some(info.effects),
            _ => None,
        }
    }

    fn is_real_use(&self, named: &RegisterOperand) -> bool {
        let Some(register) = self.view.register(named.register) else { return false };
        let is_reserved = |it| self.view.machine().is_reserved(it) == Holds::Always;
        self.is_transfer()
            || self.is_listed(named, &self.view.opcode(self.id).implicit_uses)
            || self.is_placeholder()
            || self.is_old_result(named)
            || register.physical().is_some_and(is_reserved) && !self.widens_an_operand(named)
    }

    /// Whether an implicit use is what a result keeps if a predicate stops the instruction.
    pub(super) fn is_old_result(&self, named: &RegisterOperand) -> bool {
        let mut results =
            self.instruction().registers().filter(|it| it.is_def() && !it.is_implicit());
        let is_predicable = self.view.opcode(self.id).is(OpcodeFlag::Predicable);
        is_predicable
            && (named.tied_def().is_some() || results.any(|it| it.register == named.register))
    }

    fn is_real_def(&self, named: &RegisterOperand) -> bool {
        // Liveness also names each part of a result that is read.
        let is_repeated = |own| {
            let mut others = self.implicit_defs().map(|it| it.0);
            others.any(|other| own != other && self.view.machine().is_part_of(own, other))
        };
        let own = self.view.register(named.register).and_then(Reg::physical);
        self.is_listed(named, &self.view.opcode(self.id).implicit_defs)
            || !self.widens_an_operand(named) && !own.is_some_and(is_repeated)
    }

    /// Whether no part of `register`, an implicit def, is read afterwards.
    pub(super) fn is_dead(&self, register: PhysReg) -> bool {
        let mut sharing =
            self.implicit_defs().filter(|it| self.view.machine().overlap(register, it.0));
        sharing.all(|(_, flags)| flags.contains(RegisterFlag::Dead))
            && self.view.is_reserved(register) != Holds::Always
    }

    fn implicit_defs(&self) -> impl Iterator<Item = (PhysReg, Flags<RegisterFlag>)> {
        let defs = self.instruction().registers().filter(|it| it.is_def() && it.is_implicit());
        defs.filter_map(|it| Some((self.view.register(it.register)?.physical()?, it.flags)))
    }

    /// Whether the description has `named`, or a register that a subtarget narrows to it.
    pub(super) fn is_listed(&self, named: &RegisterOperand, listed: &[String]) -> bool {
        let (Register::Physical(name), machine) = (named.register, self.view.machine()) else {
            return false;
        };
        let is_named = |whole: &str| {
            let mut others = self.instruction().registers().filter(|it| it.is_implicit());
            others
                .any(|it| it.is_def() == named.is_def() && it.register == Register::physical(whole))
        };
        let is_part_of = |whole: &String| {
            let registers = machine.register(&name).zip(machine.register(whole));
            registers.is_some_and(|(part, whole)| machine.is_part_of(part, whole))
                && !is_named(whole)
        };
        listed.iter().any(|it| name == it.as_str()) || listed.iter().any(is_part_of)
    }

    /// Whether `named` holds an explicit operand. Only a def counts for a def.
    pub(super) fn widens_an_operand(&self, named: &RegisterOperand) -> bool {
        let (machine, own) = (self.view.machine(), self.view.register(named.register));
        let explicit = self
            .instruction()
            .registers()
            .filter(|it| !it.is_implicit() && (it.is_def() || !named.is_def()));
        explicit.filter_map(|it| self.view.register(it.register)).any(|other| match (own, other) {
            (Some(Reg::Physical(own)), Reg::Physical(other)) => machine.overlap(own, other),
            _ => own == Some(other),
        })
    }
}
