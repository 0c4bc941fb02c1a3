//! Noticing that a pass has laid out the stack frame. Forced paths cannot follow that step.

use crate::analysis::View;
use crate::execute::frame::{has_abstract_operands, has_prologue, is_laid_out};
use crate::model::Function;
use crate::target::machine::Holds;
use crate::target::tables::OpcodeFlag;

pub(super) fn was_laid_out_between(before: &Function, after: &Function) -> bool {
    has_prologue(before) != has_prologue(after)
        || !is_laid_out(before) && has_abstract_operands(before) && is_laid_out(after)
}

/// Whether the function has objects on the stack, or overwrites a register that its caller needs.
pub(super) fn is_needed(view: &View<'_>) -> bool {
    let (function, machine) = (view.function(), view.machine());
    let is_saved = |it| machine.is_callee_saved(it) != Holds::Never;
    let needs_frame = |id| {
        let written = view.accesses(id).iter().filter(|it| it.effect.writes());
        let opcode = view.opcode(id);
        opcode.is(OpcodeFlag::Call) && !opcode.is(OpcodeFlag::Return)
            || written.filter_map(|it| it.register.physical()).any(is_saved)
    };
    function.stack_objects().next().is_some() || function.instructions().any(needs_frame)
}
