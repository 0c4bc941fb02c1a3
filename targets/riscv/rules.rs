//! RISC-V's keys and branches, and the ranges of its commonest kinds of immediate.

use crate::model::keys::Shape::Signed;
use crate::model::keys::key;
use crate::target::tables::OperandType;
use crate::verify::target_rules::{Branches, Checked, Inst, Rule, Rules, Stop};

pub(super) const RULES: Rules = Rules {
    keys: &[key("varArgsFrameIndex", Signed).since(14), key("varArgsSaveSize", Signed).since(14)],
    branches: Branches::of(&["PseudoBR"], &["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"]),
    instruction: check,
    scalable_mask: Some("csr_ilp32d_lp64d_v"),
    ..Rules::NONE
};

/// Each release numbers the kinds of operand anew, so a kind is known by an operand that has it.
fn check(inst: &Inst) -> Checked {
    let machine = inst.cx.machine.filter(|_| inst.cx.since(13)).ok_or(Stop::CannotTell)?;
    let longest_shift = inst.cx.pointer_bits(0).map_or(63, |bits| i64::from(bits) - 1);
    let ranges = [
        ("ADDI", 2, -2048, 2047),
        ("LUI", 1, 0, 0xf_ffff),
        ("SLLI", 2, 0, longest_shift),
        ("SLLIW", 2, 0, 31),
        ("CSRRW", 1, 0, 4095),
    ];
    for (index, (op, info)) in inst.operands.iter().zip(&inst.description.operands).enumerate() {
        let (Some(value), OperandType::TargetSpecific) = (op.operand.as_immediate(), info.ty)
        else {
            continue;
        };
        let is_like = |opcode, at| {
            machine.target_operand_type(inst.opcode, index)
                == machine.target_operand_type(opcode, at)
        };
        for (opcode, at, least, most) in ranges {
            if !(least..=most).contains(&value) && is_like(opcode, at) {
                return inst.within(Rule::Target, index, least, most);
            }
        }
    }
    Ok(())
}
