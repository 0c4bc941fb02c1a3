//! `COPY`, `SUBREG_TO_REG` and the other pseudos that only move bits about, or do nothing.
//!
//! A copy of virtual registers may be coalesced away or become a real move. So it takes the bits
//! above the register along, as the first would, and those are defined only where both agree: where
//! they are zero. That is how `SUBREG_TO_REG` asserts zeros without making them.

use crate::execute::op::{Kind, Mark};
use crate::execute::{Field, Inst, Value};

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    match inst.name() {
        "COPY" => match inst.processor().isa.converting_copy(inst) {
            Some(value) => inst.write(0, value),
            None => copy(inst, 0, 1)?,
        },
        "COPY_TO_REGCLASS" | "ARITH_FENCE" => copy(inst, 0, 1)?,
        "KILL" if inst.is_whole_virtual(0) && inst.register(0)?.is_def() => copy(inst, 0, 1)?,
        "IMPLICIT_DEF" | "INIT_UNDEF" => implicit_def(inst)?,
        "SUBREG_TO_REG" => {
            // LLVM 23 drops the immediate.
            let source = if inst.register(1).is_some() { 1 } else { 2 };
            let whole = inst.fields(0)?;
            whole.iter().skip(1).for_each(|&it| inst.overwrite(it, inst.undefined(it.bits())));
            move_fields(inst, &inst.part(0, source + 1)?, source, true)?;
        }
        "EXTRACT_SUBREG" => {
            inst.write(0, inst.get_all(&inst.part(1, 2)?).anyext(inst.bits(0).max(1)))
        }
        "INSERT_SUBREG" if inst.processor().isa.widens_by_insertion(inst) && inst.is_undef(1) => {
            move_fields(inst, &inst.part(0, 3)?, 2, true)?;
        }
        "INSERT_SUBREG" => {
            copy(inst, 0, 1)?;
            put(inst, &inst.part(0, 3)?, inst.read(2));
        }
        "REG_SEQUENCE" => {
            inst.write(0, inst.undefined(inst.bits(0)));
            for source in (1..inst.operand_count()).step_by(2) {
                put(inst, &inst.part(0, source + 1)?, inst.read(source));
            }
        }
        "LIFETIME_START" | "LIFETIME_END" => {
            inst.mark(
                Mark::Lifetime { starts: inst.name() == "LIFETIME_START" },
                &[inst.address(0)?],
            );
        }
        "EH_LABEL" => inst.open_try_range(),
        // The edges into a block copy the inputs of its PHIs.
        "PHI"
        | "G_PHI"
        | "KILL"
        | "BUNDLE"
        | "CFI_INSTRUCTION"
        | "GC_LABEL"
        | "ANNOTATION_LABEL"
        | "FAKE_USE"
        | "MEMBARRIER"
        | "PSEUDO_PROBE"
        | "JUMP_TABLE_DEBUG_INFO"
        | "RELOC_NONE" => {}
        name if name.starts_with("ADJCALLSTACK") => return inst.adjust_call_frame(),
        _ => return None,
    }
    inst.spare_other_defs();
    Some(())
}

/// No instruction comes of it, so a physical register keeps its bits.
fn implicit_def(inst: Inst<'_>) -> Option<()> {
    match inst.physical(0) {
        Some(_) => put(inst, &inst.fields(0)?, inst.read(0).undefine()),
        None if inst.is_whole_virtual(0) => {
            inst.fields(0)?.iter().for_each(|it| inst.overwrite(it.upwards(), inst.undefined(1)));
        }
        None => put(inst, &inst.fields(0)?, inst.undefined(1)),
    }
    Some(())
}

/// Copies one register operand to another.
pub(in crate::execute) fn copy(inst: Inst<'_>, to: usize, from: usize) -> Option<()> {
    let fields = inst.fields(to)?;
    let is_real = inst.physical(to).is_some() && inst.physical(from).is_some();
    match inst
        .class_bits(to)
        .filter(|&kept| fields.len() == 1 && kept < fields[0].bits().min(inst.bits(from)))
    {
        _ if is_real && inst.fields(from)? == fields => {}
        // With AVX, a move of `$xmm` clears the rest of `$ymm`. Without it, nothing can read that.
        _ if is_real && fields[0].bits() > 64 => {
            inst.write_clearing(to, inst.read(from).anyext(inst.bits(to)))
        }
        _ if is_real => inst.write(to, inst.read(from)),
        Some(kept) => inst.overwrite(fields[0].upwards(), inst.read(from).low(kept)),
        None => move_fields(
            inst,
            &fields,
            from,
            inst.physical(to).is_some() || inst.is_whole_virtual(to),
        )?,
    }
    Some(())
}

/// Copies an operand to `fields`, and the bits above it too if the destination `has_room` for them.
fn move_fields(inst: Inst<'_>, fields: &[Field], from: usize, has_room: bool) -> Option<()> {
    let value = inst.read(from);
    let (&[to], true) = (fields, has_room) else {
        put(inst, fields, value);
        return Some(());
    };
    let is_physical = inst.physical(0).is_some();
    let carried = match inst.fields(from).as_deref() {
        // A write of `$al` keeps the rest of `$rax`, and one of `$ah` is never widened.
        _ if is_physical && to.bits() < 32 || to.offset > 0 => {
            inst.overwrite(to, value);
            return Some(());
        }
        Some(&[source]) if source.is_zero() => value.zext(to.upwards().bits()),
        Some(&[source])
            if source.offset == 0 && value.bits() == to.bits() && source.bits() == to.bits() =>
        {
            let whole = inst.get(source.upwards());
            whole.low(whole.bits().min(to.upwards().bits())).each_word(|at, word| {
                match to.bits().saturating_sub(at) {
                    kept if kept >= word.bits() => word,
                    kept => word.emitter.apply(Kind::MaybeClear(kept as u8), word.bits(), [word]),
                }
            })
        }
        _ => value.low(value.bits().min(to.bits())),
    };
    inst.overwrite(to.upwards(), carried);
    Some(())
}

/// Writes exactly `fields`.
fn put<'a>(inst: Inst<'a>, fields: &[Field], value: Value<'a>) {
    let (value, mut offset) = (value.anyext(fields.iter().map(|it| it.bits()).sum()), 0);
    for &field in fields {
        inst.overwrite(field, value.extract(offset, field.bits()));
        offset += field.bits();
    }
}
