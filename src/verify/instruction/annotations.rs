//! What is attached to an instruction: flags, memory operands, and debug locations and numbers.
//!
//! It cannot see what the metadata nodes say.

use super::{Checked, Inst, RegKind};
use crate::FixKind;
use crate::model::{AsmEffect, Clause, InstructionFlag, Keyword, RegisterFlag};
use crate::target::inline_asm;

use crate::target::tables::OpcodeFlag;
use crate::verify::finding::{FixIt, Offender};
use crate::verify::{Finding, Location, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    let Inst { cx, instruction, description, .. } = *inst;
    if instruction.flags.contains(InstructionFlag::NoConvergent) && cx.since(18) {
        let is_convergent = description.is(OpcodeFlag::Convergent) || !inst.knows_new_flags();
        inst.demand(
            is_convergent,
            Rule::WrongFlag,
            "is not convergent, so it cannot be `noconvergent`",
        )?;
    }
    check_register_flags(inst)?;
    check_memory(inst)?;
    if inst.operands.len() == 4 && inst.opcode.starts_with("DBG_VALUE") {
        let is_located =
            instruction.clauses.iter().any(|it| matches!(it, Clause::DebugLocation(_)));
        inst.demand(is_located, Rule::DebugInfo, "needs a `debug-location`")?;
    }
    let is_numbered =
        instruction.clauses.iter().any(|it| matches!(it, Clause::DebugInstrNumber(1..)));
    let is_right = !is_numbered || !description.is(OpcodeFlag::Meta);
    inst.demand(
        is_right,
        Rule::DebugInfo,
        "generates no code, so it cannot have a `debug-instr-number`",
    )
}

impl Inst<'_> {
    /// Tables of format 1 have no register information, and lack some opcode flags.
    fn knows_new_flags(&self) -> bool {
        self.cx.machine.is_some()
    }
}

fn check_register_flags(inst: &Inst) -> Checked {
    let cx = inst.cx;
    for op in inst.operands {
        let Some(register) = op.named().filter(|it| !it.flags.is_empty()).map(|it| it.register)
        else {
            continue;
        };
        let (flag, why) = match op.kind {
            RegKind::Physical(it) if op.has(RegisterFlag::Renamable) && cx.must_be_reserved(it) => {
                (RegisterFlag::Renamable, "is reserved")
            }
            _ if op.has(RegisterFlag::DebugUse) && cx.since(14) && !inst.instruction.is_debug() => {
                (RegisterFlag::DebugUse, "is not in a debug instruction")
            }
            _ if op.has(RegisterFlag::Undef)
                && op.is_def()
                && register.is_virtual()
                && op.sub_register().is_none()
                && cx.since(15) =>
            {
                (RegisterFlag::Undef, "is written whole")
            }
            _ => continue,
        };
        let message = format!("`{register}` {why}, so it cannot be `{}`", flag.keyword());
        let finding = Finding::new(Rule::WrongFlag, op.place, message);
        // With `renamable`, the mistake may be the register as well as the flag.
        return match flag {
            RegisterFlag::Renamable => finding.once_for(Offender::Register(register)),
            _ => finding.with_remedy(FixKind::Certain, FixIt::ClearFlag(flag, op.place)),
        }
        .into();
    }
    Ok(())
}

fn check_memory(inst: &Inst) -> Checked {
    let (function, instruction) = (inst.cx.function, inst.instruction);
    // The head of a bundle may carry the memory operands of its members.
    if instruction.memory.is_empty() || function.opens_bundle(inst.id) {
        return Ok(());
    }
    let may = |flag, effect| inst.description.is(flag) || inline_asm::may_have(instruction, effect);
    for (index, operand) in instruction.memory.iter().enumerate() {
        let verb = match operand.access {
            access if access.loads() && !may(OpcodeFlag::MayLoad, AsmEffect::MayLoad) => "load",
            access if access.stores() && !may(OpcodeFlag::MayStore, AsmEffect::MayStore) => "store",
            _ => continue,
        };
        let message = format!("`{}` does not {verb}", inst.opcode);
        return Finding::new(Rule::MemoryAccess, Location::Memory(inst.id, index), message).into();
    }
    Ok(())
}
