//! The functions that a compiler calls in the place of an instruction, or expands in the place of a
//! call. Each is lowered like an instruction, through the code of the generic opcode that it stands for.

mod atomics;
mod builtins;
mod call;
mod libc;
mod libm;

use super::Inst;
use call::Call;

/// Says what the function that `inst` is named after does, if it is one of those.
pub(super) fn lower(inst: Inst<'_>, passes_floats: bool) -> Option<()> {
    let families = [libc::lower, libm::lower, builtins::lower, atomics::lower];
    let known =
        families.iter().find_map(|lower| lower(Call::new(inst, passes_floats), inst.name()));
    known.or_else(|| inst.processor().isa.lower_routine(inst))
}
