//! Whether a function's stack frame has been laid out. The search cannot follow that step.

use crate::analysis::View;
use crate::model::{Function, InstId, InstructionFlag, Operand, OperandKind};
use crate::target::machine::Holds;
use crate::target::tables::OpcodeFlag;

/// Whether the frame is laid out, even if it needs no prologue.
pub(super) fn is_laid_out(function: &Function) -> bool {
    function.frame_info().is_callee_saved_info_valid || has_prologue(function)
}

pub(super) fn was_laid_out_between(before: &Function, after: &Function) -> bool {
    has_prologue(before) != has_prologue(after) || awaits_layout(before) && is_laid_out(after)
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

/// A dump has no stack size, and shows a prologue only by its code.
fn has_prologue(function: &Function) -> bool {
    let is_setup = |id: InstId| function[id].flags.contains(InstructionFlag::FrameSetup);
    function.frame_info().stack_size > 0 || function.instructions().any(is_setup)
}

/// Whether the code has something that is gone once the frame is laid out.
fn awaits_layout(function: &Function) -> bool {
    let is_abstract = |operand: &Operand| match operand.kind {
        OperandKind::Stack(_) | OperandKind::FixedStack(_) => true,
        _ => operand.as_register().is_some_and(|it| it.register.is_virtual()),
    };
    !is_laid_out(function)
        && function.instructions().flat_map(|id| &function[id].operands).any(is_abstract)
}
