//! The opcodes that build vectors, reach into them or reduce them.

use super::scalars::typed_integer;
use super::{Checked, Inst, Ty};
use crate::model::OperandKind;
use crate::verify::Rule;

pub(super) fn check(inst: &Inst) -> Checked {
    let (since, count) = (|major| inst.cx.since(major), inst.operands.len());
    let vector = |index| inst.expect(index, "a vector", Ty::is_vector);
    let scalable = |index| inst.expect(index, "a scalable vector", Ty::is_scalable);
    let element = |index| inst.expect(index, "a scalar or a pointer", |ty| !ty.is_vector());
    let scalar = |index| inst.expect(index, "a scalar", Ty::is_scalar);
    match inst.opcode {
        "G_BUILD_VECTOR" => {
            let (result, source) = (vector(0)?, element(1).and(inst.all_alike(1, count))?);
            inst.relate(result.element() == source, 1, "be an element of", 0)?;
            let is_full = result.lanes() == count as u64 - 1;
            inst.demand(is_full, Rule::OperandCount, "needs one operand for each lane")
        }
        "G_BUILD_VECTOR_TRUNC" => {
            let (result, source) = (vector(0)?, element(1).and(inst.all_alike(1, count))?);
            inst.relate(source.bits()? > result.element_bits()?, 1, "be wider than a lane of", 0)
        }
        "G_CONCAT_VECTORS" => {
            let (result, source) = (vector(0)?, vector(1).and(inst.all_alike(1, count))?);
            inst.demand(count > 2 || !since(13), Rule::OperandCount, "needs at least two sources")?;
            let is_full = result.lanes() == source.lanes() * (count as u64 - 1);
            inst.demand(is_full, Rule::WrongType, "must have as many lanes as all its sources")
        }
        "G_SPLAT_VECTOR" => {
            let (result, source) = (scalable(0)?, element(1)?);
            inst.relate(source.bits()? >= result.element_bits()?, 1, "fill a lane of", 0)
        }
        "G_STEP_VECTOR" => {
            let (bits, step) = typed_integer(inst, 1)?;
            inst.require(step.is_none_or(|it| it > 0), Rule::OperandValue, 1, "above 0")?;
            let result = scalable(0).and(inst.expect(0, "of integers", |ty| !ty.has_pointers()))?;
            let fits = result.element_bits()? == u64::from(bits);
            inst.require(fits, Rule::WrongType, 1, "as wide as a lane of the result")
        }
        "G_EXTRACT_VECTOR_ELT" if since(19) => element(0).and(vector(1)).and(lane_index(inst, 2)),
        "G_INSERT_VECTOR_ELT" if since(19) => vector(0).and(element(2)).and(lane_index(inst, 3)),
        "G_INSERT_SUBVECTOR" => vector(0).and(vector(2)).and(subvector(inst, 2, 0, 3)),
        "G_EXTRACT_SUBVECTOR" => vector(0).and(vector(1)).and(subvector(inst, 0, 1, 2)),
        "G_SHUFFLE_VECTOR" => shuffle(inst),
        "G_VECREDUCE_SEQ_FADD" | "G_VECREDUCE_SEQ_FMUL" => {
            scalar(0).and(scalar(1)).and(vector(2)).map(drop)
        }
        opcode if opcode.starts_with("G_VECREDUCE_") => scalar(0).map(drop),
        _ => Ok(()),
    }
}

fn lane_index(inst: &Inst, index: usize) -> Checked {
    let Some(wanted) = (inst.cx.rules.lane_index_bits)(inst.cx) else { return Ok(()) };
    let bits = inst.ty(index)?.bits()?;
    inst.expect(index, &format!("an `s{wanted}`"), |_| bits == u64::from(wanted)).map(drop)
}

/// Operand `part` lies within operand `whole`, from the lane that operand `offset` gives.
fn subvector(inst: &Inst, part: usize, whole: usize, offset: usize) -> Checked {
    let (small, large, start) = (inst.ty(part)?, inst.ty(whole)?, inst.immediate(offset)?);
    let (source, other) = (part.max(1), 0);
    inst.relate(small.element() == large.element(), source, "have the elements of", other)?;
    if !inst.cx.since(20) {
        return Ok(());
    }
    let is_alike = small.is_scalable() == large.is_scalable();
    // Later releases let a fixed vector lie in a scalable one.
    if !is_alike && large.is_scalable() && inst.cx.since(23) {
        return Ok(());
    }
    inst.demand(is_alike, Rule::WrongType, "cannot mix fixed and scalable vectors")?;
    let (lanes, room) = (small.lanes() as i64, large.lanes() as i64);
    inst.demand(lanes <= room, Rule::WrongType, "has a part that is larger than the whole")?;
    let is_aligned = lanes == 0 || start % lanes == 0;
    inst.require(is_aligned, Rule::OperandValue, offset, &format!("a multiple of {lanes}"))?;
    inst.within(Rule::OperandValue, offset, 0, room - lanes)
}

fn shuffle(inst: &Inst) -> Checked {
    let OperandKind::ShuffleMask(mask) = &inst.op(3)?.operand.kind else {
        return inst.require(false, Rule::OperandKind, 3, "a `shufflemask`");
    };
    let (result, source) = (inst.ty(0)?, inst.ty(1)?);
    inst.relate(result.element() == source.element(), 1, "have the elements of", 0)?;
    if inst.cx.since(22) {
        (0..2).try_for_each(|index| inst.expect(index, "a vector", Ty::is_vector).map(drop))?;
    }
    let is_full = mask.len() as u64 == result.lanes();
    inst.require(is_full, Rule::OperandValue, 3, "as long as the result")?;
    let lanes = 2 * source.lanes() as i64;
    let is_inside = mask.iter().flatten().all(|&lane| i64::from(lane) < lanes);
    inst.require(is_inside, Rule::OperandValue, 3, &format!("of lanes below {lanes}"))
}
