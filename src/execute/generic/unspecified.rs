//! Poison, undefined values, and the results that LLVM lets a target choose.

use crate::execute::op::Kind;
use crate::execute::program::Purpose;
use crate::execute::{Inst, Value};
use crate::model::InstructionFlag;

/// `result`, made poison if the instruction has `flag` and its promise `is_broken`.
///
/// The legalizer keeps `nsw` and its kin when it widens operands with `G_ANYEXT`. So from there on,
/// they only excuse what later passes do.
pub(super) fn promised<'a>(
    inst: Inst<'a>,
    flag: InstructionFlag,
    result: Value<'a>,
    is_broken: impl FnOnce() -> Value<'a>,
) -> Value<'a> {
    let counts =
        inst.has_flag(flag) && (inst.purpose() == Purpose::Reference || !is_legalized(inst));
    if counts { result.poison_if(is_broken()) } else { result }
}

/// `result`, of which a later version may give another if `condition` holds.
pub(super) fn open_if<'a>(
    inst: Inst<'a>,
    result: Value<'a>,
    condition: impl FnOnce() -> Value<'a>,
) -> Value<'a> {
    if inst.purpose() == Purpose::Reference { result.undefined_if(condition()) } else { result }
}

/// Rules out the inputs on which the earlier of two versions has undefined behaviour that does not trap.
pub(super) fn require<'a>(inst: Inst<'a>, condition: impl FnOnce() -> Value<'a>) {
    if inst.purpose() == Purpose::Reference {
        inst.assume(freeze(condition(), true));
    }
}

/// The IR's `undef` or its `poison`, which `irtranslator` does not tell apart.
pub(super) fn undef(inst: Inst<'_>, bits: u32) -> Value<'_> {
    let may_be_poison =
        inst.purpose() == Purpose::Reference && !is_legalized(inst) && inst.ir().contains("poison");
    inst.undefined(bits).poison_if(inst.constant(may_be_poison, 1))
}

/// `value` without poison. Its bits are the ones that it happens to hold, and count as defined if `settles`.
pub(in crate::execute) fn freeze(value: Value<'_>, settles: bool) -> Value<'_> {
    if value.as_constant().is_some() {
        return value;
    }
    value.each_word(|_, word| word.emitter.apply(Kind::Freeze(settles), word.bits(), [word]))
}

fn is_legalized(inst: Inst<'_>) -> bool {
    inst.function().has_property("legalized")
}
