//! Branches, calls, returns and traps.

use super::flags::condition;
use super::{field, split_at_width};
use crate::execute::Inst;

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    match inst.name() {
        "B" => inst.jump(0),
        "Bcc" | "BCcc" => inst.branch_if(condition(inst, 0)?, 1),
        "BR" => inst.jump_to(inst.input(0, 64)),
        "BL" | "BLR" | "BLRNoIP" | "BLR_BTI" => inst.call(inst.input(0, 64)),
        "RET_ReallyLR" | "RETAA" | "RETAB" => inst.ret(0),
        "RET" if inst.physical(0) == Some("lr") => inst.ret(0),
        "BRK" | "UDF" | "HLT" => inst.trap(),
        "JumpTableDest8" | "JumpTableDest16" | "JumpTableDest32" => {
            // The entries are not laid out until the code is. A wrong table still leads astray.
            let error = inst.input(2, 64) - inst.address(4)?;
            inst.write(0, inst.jump_table_target(4, inst.input(3, 64))? + error);
        }
        // Operand 1 is not zero if the callee takes more or fewer bytes of arguments and pops them.
        name if name.starts_with("TCRETURN") && inst.immediate(1) == Some(0) => {
            inst.tail_call(inst.input(0, 64));
        }
        name => return compare_and_branch(inst, name),
    }
    Some(())
}

fn compare_and_branch(inst: Inst<'_>, name: &str) -> Option<()> {
    match split_at_width(name)? {
        ("CBZ", bits, "") => inst.branch_if(inst.input(0, bits).eq(0), 1),
        ("CBNZ", bits, "") => inst.branch_if(inst.input(0, bits).ne(0), 1),
        ("TBZ", bits, "") => inst.branch_if(!inst.input(0, bits).bit(field(inst, 1)?), 2),
        ("TBNZ", bits, "") => inst.branch_if(inst.input(0, bits).bit(field(inst, 1)?), 2),
        _ => return None,
    }
    Some(())
}
