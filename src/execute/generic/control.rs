//! Branches and traps.

use crate::execute::Inst;

pub(super) fn lower(inst: Inst<'_>, opcode: &str) -> Option<()> {
    match opcode {
        "BR" => inst.jump(0),
        "BRCOND" => inst.branch_if(inst.read(0).bit(0), 1),
        "BRINDIRECT" => inst.jump_to(inst.read(0)),
        "BRJT" => inst.jump_to(inst.jump_table_target(1, inst.read(2))?),
        "TRAP" | "DEBUGTRAP" | "UBSANTRAP" => inst.trap(),
        "INVOKE_REGION_START" => {}
        _ => return None,
    }
    Some(())
}
