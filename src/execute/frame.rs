//! A function's stack frame, before and after `prologepilog` lays it out.

use crate::model::{
    FrameInfo, Function, InstId, InstructionFlag, Operand, OperandKind, StackObject,
    StackObjectKind,
};
use crate::target::machine::Machine;
use crate::target::tables::OpcodeFlag;

/// Who makes a function's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameState {
    /// The interpreter does: it places the objects, and restores what the caller expects to be kept.
    Abstract,
    /// The code shows no sign of needing one, and may be from either side of `prologepilog`.
    Absent,
    /// The code does.
    LaidOut,
}

pub(crate) struct Frame {
    pub state: FrameState,
    pub info: FrameInfo,
    /// The fixed ones come first. Each one's address is in the local slot with its index.
    pub objects: Vec<StackObject>,
    pub fixed: usize,
    /// The size of the block that `localstackalloc` has placed objects in, and its alignment.
    local_block: (u64, u64),
}

impl Frame {
    pub(super) fn of(function: &Function, machine: &Machine<'_>) -> Self {
        let info = function.frame_info();
        let opens_call_frame = |id: InstId| {
            machine.opcode(&function[id].opcode).is_some_and(|it| it.is(OpcodeFlag::CallFrameSetup))
        };
        let is_stated = info.is_callee_saved_info_valid || info.stack_size > 0;
        let state = if has_abstract_operands(function)
            || !is_stated && function.instructions().any(opens_call_frame)
        {
            FrameState::Abstract
        } else if is_laid_out(function) {
            FrameState::LaidOut
        } else {
            FrameState::Absent
        };
        let mut objects = Vec::from_iter(function.fixed_stack_objects());
        let fixed = objects.len();
        objects.extend(function.stack_objects());
        let alignment =
            objects.iter().filter(|it| it.local_offset.is_some()).map(|it| it.alignment).max();
        let depth = objects
            .iter()
            .filter_map(|it| it.local_offset)
            .map(|it| it.min(0).unsigned_abs())
            .max();
        Self {
            state,
            info,
            objects,
            fixed,
            local_block: (depth.unwrap_or(0), alignment.unwrap_or(1)),
        }
    }

    /// Places the objects of an abstract frame below `base`, the stack pointer ahead of the call, with
    /// a `gap` between them. Tells `place` each one's index and address, and gives the lowest address used.
    pub(crate) fn lay_out(&self, base: u64, gap: u64, mut place: impl FnMut(usize, u64)) -> u64 {
        let fixed = self.objects[..self.fixed].iter().map(|it| base.wrapping_add_signed(it.offset));
        // A pushed return address lies just below the base.
        let mut lowest = fixed.clone().fold(base.wrapping_sub(16), u64::min);
        let mut take = |size: u64, alignment: u64| {
            lowest = lowest.saturating_sub(size.saturating_add(gap)) & !(alignment.max(1) - 1);
            lowest
        };
        let (depth, alignment) = self.local_block;
        let depth = depth.checked_next_multiple_of(alignment).unwrap_or(depth);
        let local_top = take(depth, alignment).wrapping_add(depth);
        let others = self.objects[self.fixed..].iter().map(|object| match object.local_offset {
            Some(offset) => local_top.wrapping_add_signed(offset),
            None if object.kind == StackObjectKind::VariableSized => 0,
            None => take(object.size, object.alignment),
        });
        fixed.chain(others).enumerate().for_each(|(index, address)| place(index, address));
        take(0, 64)
    }
}

/// Whether the frame is laid out, even if it needs no prologue.
pub(crate) fn is_laid_out(function: &Function) -> bool {
    function.frame_info().is_callee_saved_info_valid || has_prologue(function)
}

/// A dump has no stack size, and shows a prologue only by its code.
pub(crate) fn has_prologue(function: &Function) -> bool {
    let is_setup = |id: InstId| function[id].flags.contains(InstructionFlag::FrameSetup);
    function.frame_info().stack_size > 0 || function.instructions().any(is_setup)
}

/// Whether the code has stack objects or virtual registers, which are gone once the frame is laid out.
pub(crate) fn has_abstract_operands(function: &Function) -> bool {
    let is_abstract = |operand: &Operand| match operand.kind {
        OperandKind::Stack(_) | OperandKind::FixedStack(_) => true,
        _ => operand.as_register().is_some_and(|it| it.register.is_virtual()),
    };
    let code = function.instructions().map(|id| &function[id]).filter(|it| !it.is_debug());
    code.flat_map(|it| &it.operands).any(is_abstract)
}
