//! Branches, calls and returns.

use super::word;
use crate::execute::{Inst, Value};

/// The branches, in the order of `RISCVCC::CondCode`.
pub(super) const BRANCHES: [&str; 6] = ["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"];

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    // Some pseudos have variants that only differ in their register classes.
    match name.trim_end_matches("X7").trim_end_matches("Non") {
        "PseudoBR" => inst.jump(0),
        "PseudoJump" => inst.jump(1),
        "PseudoBRIND" => inst.jump_to(word(inst, 0) + word(inst, 1)),
        "PseudoCALL" => inst.call(inst.address(0)?),
        "PseudoTAIL" => inst.tail_call(inst.address(0)?),
        "PseudoCALLIndirect" => inst.call(word(inst, 0)),
        "PseudoTAILIndirect" => inst.tail_call(word(inst, 0)),
        "PseudoRET" => inst.ret(0),
        "UNIMP" | "EBREAK" => inst.trap(),
        "NOP" => {}
        _ if BRANCHES.contains(&name) => {
            inst.branch_if(is_taken(name, word(inst, 0), word(inst, 1)), 2)
        }
        _ => return None,
    }
    Some(())
}

/// Whether this one of the [`BRANCHES`] is taken.
pub(super) fn is_taken<'a>(branch: &str, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    match branch {
        "BEQ" => a.eq(b),
        "BNE" => a.ne(b),
        "BLT" | "BLTU" => a.less(b, branch == "BLT"),
        _ => !a.less(b, branch == "BGE"),
    }
}
