//! The pseudos that become a branch over one instruction, or over a move.

use super::control::{BRANCHES, is_taken};
use super::{give, integers, memory, word};
use crate::execute::{Inst, Value};

/// The `ISD::CondCode` that LLVM 13 has for each of the [`BRANCHES`].
const DAG_CONDITIONS: [i64; 6] = [17, 22, 20, 19, 12, 11];

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    if name.starts_with("Select_") && name.ends_with("_Using_CC_GPR") {
        inst.write(0, condition(inst)?.select(inst.read(4), inst.read(5)));
        return Some(());
    }
    let (name, holds) = (name.strip_prefix("PseudoCC")?, condition(inst)?);
    let result = match name {
        "MOVGPR" | "MOVGPRNoX0" => word(inst, 5),
        _ => memory::load_integer(inst, name, 5, holds)
            .or_else(|| integers::compute(inst, name, 5))?,
    };
    give(inst, holds.select(result, word(inst, 4)))
}

/// The comparison that the three operands after the def state.
fn condition(inst: Inst<'_>) -> Option<Value<'_>> {
    let code = inst.immediate(3)?;
    let index = DAG_CONDITIONS
        .iter()
        .position(|&it| it == code)
        .filter(|_| inst.machine().llvm().major() < 14);
    let branch = BRANCHES.get(index.or(code.try_into().ok())?)?;
    inst.register(2).map(|_| is_taken(branch, word(inst, 1), word(inst, 2)))
}
