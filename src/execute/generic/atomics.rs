//! Atomic operations. There is one thread, so each is a load and a store.

use super::memory::accessed_bits;
use super::{floats, integers};
use crate::execute::{Fence, Inst, Value};

pub(super) fn lower(inst: Inst<'_>, opcode: &str) -> Option<()> {
    // The legalizer widens the registers with undefined bits.
    let operand = |index| Some(inst.read(index).low(accessed_bits(inst)?));
    match opcode {
        "FENCE" => fence(inst)?,
        "ATOMIC_CMPXCHG" => {
            inst.write(0, compare_exchange(inst, inst.read(1), operand(2)?, operand(3)?).0)
        }
        "ATOMIC_CMPXCHG_WITH_SUCCESS" => {
            let (old, succeeds) = compare_exchange(inst, inst.read(2), operand(3)?, operand(4)?);
            inst.write(0, old);
            inst.write(1, succeeds.zext(inst.bits(1)));
        }
        _ => inst
            .write(0, modify(inst, opcode.strip_prefix("ATOMICRMW_")?, inst.read(1), operand(2)?)?),
    }
    Some(())
}

/// The operands are LLVM's numbers for an ordering and for a scope.
fn fence(inst: Inst<'_>) -> Option<()> {
    const SYSTEM: i64 = 1;
    let fence = match inst.immediate(0)? {
        4 => Fence::ACQUIRE,
        5 => Fence::RELEASE,
        6 => Fence::TSO,
        7 => Fence::FULL,
        _ => return None,
    };
    if inst.immediate(1)? == SYSTEM {
        inst.fence(fence);
    }
    Some(())
}

/// The old value, and whether it was replaced.
pub(in crate::execute) fn compare_exchange<'a>(
    inst: Inst<'a>,
    address: Value<'a>,
    expected: Value<'a>,
    new: Value<'a>,
) -> (Value<'a>, Value<'a>) {
    let old = inst.load(address, new.bits());
    let succeeds = old.eq(expected);
    inst.store_if(succeeds, address, new);
    (old, succeeds)
}

/// Does the `atomicrmw` with this `operation`, and gives the old value.
pub(in crate::execute) fn modify<'a>(
    inst: Inst<'a>,
    operation: &str,
    address: Value<'a>,
    value: Value<'a>,
) -> Option<Value<'a>> {
    let (old, bits) = (inst.load(address, value.bits()), value.bits());
    let integer = |opcode| Some(integers::compute(inst, opcode, &[old, value], bits)?[0]);
    let float = |opcode| {
        let lane = inst.lanes(0).map_or(bits, |(lane, _)| lane.min(bits));
        let pairs = old.lanes(lane).into_iter().zip(value.lanes(lane));
        let lanes =
            pairs.map(|(a, b)| Some(floats::compute_typed(inst, opcode, &[a, b], lane)?[0]));
        Some(inst.join(lanes.collect::<Option<Vec<_>>>()?))
    };
    let new = match operation {
        "XCHG" => value,
        "NAND" => !(old & value),
        "ADD" | "SUB" | "AND" | "OR" | "XOR" | "UMAX" | "UMIN" => integer(operation)?,
        "MAX" => integer("SMAX")?,
        "MIN" => integer("SMIN")?,
        "USUB_SAT" => integer("USUBSAT")?,
        "USUB_COND" => old.ult(value).select(old, old - value),
        "UINC_WRAP" => old.ult(value).select(old + 1, 0),
        "UDEC_WRAP" => (old - 1).min(value, false),
        "FMAX" => float("FMAXNUM")?,
        "FMIN" => float("FMINNUM")?,
        _ => float(operation)?,
    };
    inst.store(address, new);
    Some(old)
}
