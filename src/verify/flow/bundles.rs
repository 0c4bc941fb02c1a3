//! A bundle as one step. An instruction that stands alone counts as a bundle of one.

use crate::analysis::{Effect, Reg, View};
use crate::model::{BlockId, Flags, Function, InstId, RegisterFlag};
use crate::target::tables::OpcodeFlag;
use crate::verify::Location;
use crate::verify::context::Context;

/// The instructions of `block` that stand alone or open a bundle.
pub(super) fn bundles(function: &Function, block: BlockId) -> impl Iterator<Item = InstId> {
    function.instructions_in(block).filter(|&id| !function.is_bundled(id))
}

/// `first`, and the rest of the bundle that it opens.
pub(super) fn members(function: &Function, first: InstId) -> impl Iterator<Item = InstId> {
    let continues = function.opens_bundle(first);
    std::iter::successors(Some(first), move |&id| {
        continues.then(|| function.next_instruction(id))?.filter(|&it| function.is_bundled(it))
    })
}

/// Whether any member of the bundle has the flag, unless one is unknown.
#[inline]
pub(super) fn bundle_is(cx: &Context, first: InstId, flag: OpcodeFlag) -> Option<bool> {
    members(cx.function, first).try_fold(false, |is, id| Some(cx.opcode(id)?.is(flag) || is))
}

/// What one operand does to a register.
pub(super) type RegisterAccess<R> = (R, Location, Effect, Flags<RegisterFlag>);

/// Fills `touches` with what the bundle does to the registers that `pick` takes.
#[inline]
pub(super) fn list_touches<R>(
    view: &View<'_>,
    first: InstId,
    pick: impl Fn(Reg) -> Option<R>,
    touches: &mut Vec<RegisterAccess<R>>,
) {
    touches.clear();
    for id in members(view.function(), first) {
        let operands = &view.function()[id].operands;
        for access in view.accesses(id) {
            if let Some((register, named)) =
                pick(access.register).zip(operands[access.operand].as_register())
            {
                touches.push((
                    register,
                    Location::Operand(id, access.operand),
                    access.effect,
                    named.flags,
                ));
            }
        }
    }
}
