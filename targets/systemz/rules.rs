//! SystemZ's branches, and the parts of its addresses.

use crate::target::tables::OperandType;
use crate::verify::target_rules::{Branches, Checked, Inst, Rule, Rules};

pub(super) const RULES: Rules =
    Rules { branches: Branches::of(&["J"], &["BRC"]), instruction: check_address, ..Rules::NONE };

fn check_address(inst: &Inst) -> Checked {
    let mut described = inst.operands.iter().zip(&inst.description.operands).enumerate();
    described.try_for_each(|(index, (op, info))| match (info.ty, inst.classes(index)) {
        (OperandType::Memory, []) => {
            inst.require(!op.is_register(), Rule::Target, index, "a number")
        }
        (OperandType::Memory, _) => {
            inst.require(op.is_register() || op.is_frame_index(), Rule::Target, index, "a register")
        }
        _ => Ok(()),
    })
}
