//! The syntax that came with LLVM 23, by which a file of that release is known.

use super::{Function, Instruction, InstructionFlag, MemorySize, OperandKind, ScalarType, Type};

impl Function {
    /// Looks at its keys, and at so many of its first `instructions`.
    pub(crate) fn has_syntax_of_23(&self, instructions: usize) -> bool {
        // Unlike other keys, llc writes these only for the registers that have a value.
        let registers = self.properties().records("registers");
        let mut keys = registers.flat_map(|(entry, _)| entry.members());
        keys.any(|member| matches!(member.key(), "split-from" | "assigned-phys"))
            || self.instructions().take(instructions).any(|id| self[id].has_syntax_of_23())
    }
}

impl Instruction {
    /// For a `SUBREG_TO_REG`, whether it has the immediate that followed its def up to LLVM 22.
    pub(crate) fn has_subreg_immediate(&self) -> Option<bool> {
        let second = self.operands.get(1).filter(|_| self.opcode == "SUBREG_TO_REG")?;
        match self.explicit_operands().count() {
            3 => second.as_register().map(|_| false),
            4 => second.as_immediate().map(|_| true),
            _ => None,
        }
    }

    pub(crate) fn has_syntax_of_23(&self) -> bool {
        let is_new = |kind: &OperandKind| match kind {
            OperandKind::Register(register) => register.ty().is_some_and(says_what_it_holds),
            _ => matches!(kind, OperandKind::AsmExtraInfo(_) | OperandKind::AsmGroup(_)),
        };
        let mut sizes = self.memory.iter().map(|memory| memory.size);
        self.flags.contains(InstructionFlag::LiveRangeSplit)
            || self.has_subreg_immediate() == Some(false)
            || self.operands.iter().any(|operand| is_new(&operand.kind))
            || sizes.any(|size| matches!(size, MemorySize::Type(ty) if says_what_it_holds(ty)))
    }
}

fn says_what_it_holds(ty: Type) -> bool {
    let (Type::Scalar(element) | Type::Vector { element, .. }) = ty;
    !matches!(element, ScalarType::Bits(_) | ScalarType::Pointer(_))
}
