//! The `call-frame-size` of a new block.

use crate::analysis::View;
use crate::model::{BlockId, InstId, Instruction};
use crate::target::tables::OpcodeFlag;

/// The size of the call frame that is open after `instructions`, the first of `block`, where the
/// release wants the next block to state it.
pub(super) fn open_call_frame(
    view: &View<'_>,
    block: BlockId,
    instructions: &[InstId],
) -> Option<u32> {
    let function = view.function();
    let size = instructions.iter().fold(function[block].header.call_frame_size, |size, &id| {
        match view.opcode(id) {
            it if it.is(OpcodeFlag::CallFrameSetup) => Some(call_frame_size(&function[id])),
            it if it.is(OpcodeFlag::CallFrameDestroy) => None,
            _ => size,
        }
    });
    size.filter(|&size| size > 0 && view.machine().llvm().major() >= 18)
}

/// The bytes of the call frame that `setup` opens.
pub(crate) fn call_frame_size(setup: &Instruction) -> u32 {
    let sizes =
        setup.operands.iter().take(2).filter_map(|it| u32::try_from(it.as_immediate()?).ok());
    sizes.fold(0, u32::saturating_add)
}
