//! NEON's immediates, and its moves of one element.

use super::super::{field, float, integer};
use super::{Spelling, split_number};
use crate::execute::{Inst, Value};

/// The opcodes that have the same value for each lane.
pub(super) fn fill<'a>(inst: Inst<'a>, spelling: Spelling<'_>) -> Option<Value<'a>> {
    let Spelling { mnemonic, lanes, lane, suffix } = spelling;
    let shifted = |first| {
        let (byte, amount) = (inst.input(first, 8).zext(lane), field(inst, first + 1)? & 63);
        // `MSL` shifts ones in.
        Some(if suffix == "_msl" { !(!byte << amount) } else { byte << amount })
    };
    let element = match (mnemonic, suffix) {
        ("DUP", "gpr") => inst.input(1, lane),
        ("DUP", "lane") => inst.input(1, 128).lane(lane, field(inst, 2)?),
        ("FMOV", "_ns") => float::immediate(inst, lane)?,
        ("MOVI", "_ns") if lane == 64 => byte_mask(inst),
        ("MOVI", "_ns") => inst.input(1, 8),
        ("MOVI", _) => shifted(1)?,
        ("MVNI", _) => !shifted(1)?,
        ("ORR" | "BIC", "") if lane > 8 => {
            return integer::logic(mnemonic, inst.read(1), shifted(2)?.splat(lanes));
        }
        _ => return None,
    };
    Some(element.splat(lanes))
}

/// Each bit of operand 1 fills a byte.
fn byte_mask(inst: Inst<'_>) -> Value<'_> {
    inst.input(1, 8).map(1, |bit| bit.sext(8))
}

/// The opcodes that are named for the width of one element, as `UMOVvi8` is.
pub(super) fn element(inst: Inst<'_>) -> Option<Value<'_>> {
    if inst.name() == "MOVID" {
        return Some(byte_mask(inst));
    }
    let (mnemonic, rest) = inst.name().split_once('i')?;
    let (lane, suffix) = split_number(rest)?;
    let pick = |vector| Some(inst.input(vector, 128).lane(lane, field(inst, vector + 1)?));
    let insert = |value| Some(inst.input(1, 128).insert(field(inst, 2)?.checked_mul(lane)?, value));
    match (mnemonic, suffix) {
        // LLVM 13 has `CPY` for `DUP`.
        ("DUP" | "CPY" | "UMOVv", _) => Some(pick(1)?.zext(inst.bits(0))),
        ("SMOVv", _) => Some(pick(1)?.sext(inst.bits(0))),
        ("INSv", "gpr") => insert(inst.input(3, lane)),
        ("INSv", "lane") => insert(pick(3)?),
        _ => None,
    }
}
