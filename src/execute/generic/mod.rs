//! The opcodes that all targets share. The families go by names without the `G_`.
//!
//! SelectionDAG is judged against generic MIR, so what LLVM leaves open must be open here too.

pub(super) mod atomics;
mod control;
pub(super) mod floats;
pub(super) mod integers;
mod intrinsics;
mod lanewise;
pub(super) mod memory;
mod moves;
mod pseudos;
mod reductions;
pub(super) mod unspecified;

use super::Inst;
pub(super) use pseudos::copy;

/// Says what `inst` does, if it is one of those.
pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    match inst.name().strip_prefix("G_") {
        None | Some("PHI") => pseudos::lower(inst),
        Some(opcode) if memory::is_in_thread(inst) && !matches!(opcode, "LOAD" | "STORE") => None,
        Some("INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS") => intrinsics::lower(inst),
        Some(opcode) => lower_as(inst, opcode.strip_prefix("STRICT_").unwrap_or(opcode)),
    }
}

fn lower_as(inst: Inst<'_>, opcode: &str) -> Option<()> {
    let families = [
        moves::lower,
        memory::lower,
        control::lower,
        atomics::lower,
        reductions::lower,
        lanewise::lower,
    ];
    families.iter().find_map(|lower| lower(inst, opcode))
}
