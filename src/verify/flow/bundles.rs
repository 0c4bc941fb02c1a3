//! A bundle as one step. An instruction that stands alone counts as a bundle of one.

use crate::model::InstId;
use crate::target::tables::OpcodeFlag;
use crate::verify::context::Context;

/// Whether any member of the bundle has the flag. `None` if a member's opcode is unknown.
#[inline]
pub(super) fn bundle_is(cx: &Context, first: InstId, flag: OpcodeFlag) -> Option<bool> {
    let (function, is) = (cx.function, cx.opcode(first)?.is(flag));
    if !function.opens_bundle(first) {
        return Some(is);
    }
    let next = |&id: &InstId| function.next_instruction(id).filter(|&it| function.is_bundled(it));
    std::iter::successors(next(&first), next)
        .try_fold(is, |is, id| Some(cx.opcode(id)?.is(flag) || is))
}
