//! Casts, pointer arithmetic, and the opcodes that join values or take them apart.

use super::{Checked, Inst, Ty};
use crate::verify::Rule;

pub(super) fn check(inst: &Inst) -> Checked {
    let pointers = |index| inst.expect(index, "a pointer", Ty::has_pointers);
    let integers = |index| inst.expect(index, "an integer", |ty| !ty.has_pointers());
    match inst.opcode {
        "G_BITCAST" => bitcast(inst),
        "G_INTTOPTR" => pointers(0).and(integers(1)).and(inst.same_shape(0, 1)),
        "G_PTRTOINT" => pointers(1).and(integers(0)).and(inst.same_shape(0, 1)),
        "G_ADDRSPACE_CAST" => {
            let (result, source) = (pointers(0)?, pointers(1)?);
            inst.same_shape(0, 1)?;
            inst.relate(result != source, 1, "be in another address space than", 0)
        }
        "G_PTR_ADD" => {
            let (pointer, offset) = (pointers(1)?, integers(2)?);
            let fits = !inst.cx.since(19) || pointer.element_bits()? == offset.element_bits()?;
            inst.relate(fits, 2, "be as wide as", 1)
        }
        "G_PTRMASK" => pointers(0).and(integers(2)).and(inst.same_shape(0, 2)),
        "G_SEXT" | "G_ZEXT" | "G_ANYEXT" | "G_FPEXT" | "G_TRUNC" | "G_FPTRUNC" => resize(inst),
        "G_TRUNC_SSAT_S" | "G_TRUNC_SSAT_U" | "G_TRUNC_USAT_U" => resize(inst),
        "G_MERGE_VALUES" => {
            let scalar = |index| inst.expect(index, "a scalar", |ty| !ty.is_vector());
            scalar(0).and(scalar(1))?;
            let (part, count) = (inst.all_alike(1, inst.operands.len())?, inst.operands.len() - 1);
            adds_up(inst, count, part, inst.ty(0)?)
        }
        "G_UNMERGE_VALUES" => unmerge(inst),
        "G_EXTRACT" => bit_range(inst, 0, 1, 2),
        "G_INSERT" => bit_range(inst, 2, 0, 3),
        _ => Ok(()),
    }
}

fn bitcast(inst: &Inst) -> Checked {
    let (result, source) = (inst.ty(0)?, inst.ty(1)?);
    let keeps_kind = result.is_pointer() == source.is_pointer();
    inst.demand(keeps_kind, Rule::WrongType, "cannot cast between a pointer and another type")?;
    inst.relate(result != source, 1, "differ from", 0)?;
    inst.relate(result.bits()? == source.bits()?, 1, "be as large as", 0)
}

fn resize(inst: &Inst) -> Checked {
    let number = |index| inst.expect(index, "a number", |ty| !ty.has_pointers());
    let (result, source) = (number(0)?.element_bits()?, number(1)?.element_bits()?);
    inst.same_shape(0, 1)?;
    match inst.opcode.ends_with("EXT") {
        true => inst.relate(source < result, 1, "be narrower than", 0),
        false => inst.relate(source > result, 1, "be wider than", 0),
    }
}

fn unmerge(inst: &Inst) -> Checked {
    let count = inst.operands.len() - 1;
    let (part, whole) = (inst.all_alike(0, count)?, inst.ty(count)?);
    if part.is_vector() && inst.cx.since(16) {
        let is_alike = whole.is_vector()
            && whole.is_scalable() == part.is_scalable()
            && (whole.element() == part.element() || whole.has_pointers());
        inst.relate(is_alike, count, "be a vector with the elements of", 0)?;
    }
    adds_up(inst, count, part, whole)
}

fn adds_up(inst: &Inst, count: usize, part: Ty, whole: Ty) -> Checked {
    if part.bits()?.saturating_mul(count as u64) == whole.bits()? {
        return Ok(());
    }
    inst.demand(false, Rule::WrongType, &format!("has {count} of {part}, which make no {whole}"))
}

/// Operand `part` lies within operand `whole`, from the bit that operand `offset` gives.
fn bit_range(inst: &Inst, part: usize, whole: usize, offset: usize) -> Checked {
    let start = inst.immediate(offset)?;
    let (size, room) = (inst.ty(part)?.bits()?, inst.ty(whole)?.bits()?);
    if start < 0 {
        return Ok(());
    }
    match part {
        0 => inst.relate(size < room, whole, "be larger than", part)?,
        _ => inst.relate(size < room, part, "be smaller than", whole)?,
    }
    inst.within(Rule::OperandValue, offset, 0, (room - size) as i64)
}
