//! The opcodes that all targets share.

mod pseudos;

use super::Inst;
pub(super) use pseudos::copy;

/// Says what `inst` does, if it is one of those.
pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    pseudos::lower(inst)
}
