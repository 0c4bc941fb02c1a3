//! Constants, addresses, and the opcodes that rearrange bits and lanes.

use super::unspecified::{freeze, undef};
use crate::execute::{Inst, Value};
use crate::model::OperandKind;

pub(super) fn lower(inst: Inst<'_>, opcode: &str) -> Option<()> {
    let (bits, (lane, count)) = (inst.bits(0), inst.lanes(0)?);
    let sources = || (1..inst.operand_count()).map(|it| inst.read(it));
    let offset =
        |operand, unit: u32| u32::try_from(inst.immediate(operand)?).ok()?.checked_mul(unit);
    let result = match opcode {
        "CONSTANT" => inst.read(1).sext(bits),
        "FCONSTANT" | "BITCAST" | "CONSTANT_FOLD_BARRIER" => inst.read(1),
        "FRAME_INDEX" | "GLOBAL_VALUE" | "CONSTANT_POOL" | "JUMP_TABLE" | "BLOCK_ADDR" => {
            inst.address(1)?
        }
        "IMPLICIT_DEF" => undef(inst, bits),
        // Two versions may freeze to different values, so the validator must not rely on either.
        "FREEZE" => freeze(inst.read(1), !inst.purpose().is_validation()),
        "MERGE_VALUES" | "CONCAT_VECTORS" | "BUILD_VECTOR" => inst.join(sources()),
        "BUILD_VECTOR_TRUNC" => inst.join(sources().map(|it| it.low(lane))),
        "SPLAT_VECTOR" => inst.read(1).low(lane).splat(count),
        "UNMERGE_VALUES" => return unmerge(inst),
        "EXTRACT" => inst.read(1).extract(offset(2, 1)?, bits),
        "INSERT" => inst.read(1).insert(offset(3, 1)?, inst.read(2)),
        "EXTRACT_SUBVECTOR" => inst.read(1).extract(offset(2, lane)?, bits),
        "INSERT_SUBVECTOR" => inst.read(1).insert(offset(3, lane)?, inst.read(2)),
        "EXTRACT_VECTOR_ELT" => {
            let ((lane, count), index) = (inst.lanes(1)?, lane_index(inst, 2));
            let element = inst.read(1).pick_lane(lane, index, inst.undefined(lane));
            element.anyext(bits).poison_if(!index.ult(count))
        }
        "INSERT_VECTOR_ELT" => {
            let (element, index) = (inst.read(2).low(lane), lane_index(inst, 3));
            let lanes = inst.read(1).lanes(lane).into_iter().zip(0u32..);
            inst.join(lanes.map(|(old, at)| index.eq(at).select(element, old)))
                .poison_if(!index.ult(count))
        }
        "SHUFFLE_VECTOR" => {
            let OperandKind::ShuffleMask(mask) = inst.kind(3)? else { return None };
            let (both, missing) = (inst.read(1).concat(inst.read(2)), undef(inst, lane));
            let pick = |index: &Option<i32>| {
                index.and_then(|it| it.try_into().ok()).map_or(missing, |it| both.lane(lane, it))
            };
            inst.join(mask.iter().map(pick))
        }
        _ => return None,
    };
    (result.bits() == bits).then(|| inst.write(0, result))
}

fn lane_index(inst: Inst<'_>, operand: usize) -> Value<'_> {
    inst.read(operand).zext(inst.bits(operand).max(32))
}

fn unmerge(inst: Inst<'_>) -> Option<()> {
    let source = inst.operand_count() - 1;
    let parts = inst.read(source).lanes(inst.bits(0));
    (parts.len() == source)
        .then(|| parts.into_iter().enumerate().for_each(|(def, part)| inst.write(def, part)))
}
