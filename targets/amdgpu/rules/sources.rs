//! What the sources of one instruction may be together: the constant bus, and literals.
//!
//! Whether a number is an inline constant depends on its operand's type. Here it is a literal only
//! if it is one for every type.

use super::encoding::{SDWA, SOP2, SOPC, VOP1, VOP2, VOP3, VOPC};
use super::generation;
use crate::model::OperandKind;
use crate::verify::target_rules::{Checked, Inst, Op, RegKind, Stop};
use crate::verify::{Finding, Rule};

/// 0.5, 1, 2, 4 and 1/2π, without their signs, as a half, a bfloat, a float and a double.
const FLOATS: [[u64; 5]; 4] = [
    [0x3800, 0x3c00, 0x4000, 0x4400, 0x3118],
    [0x3f00, 0x3f80, 0x4000, 0x4080, 0x3e22],
    [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0x3e22_f983],
    [0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52, 0x3fc4_5f30_6dc9_c882],
];

pub(super) fn check(inst: &Inst) -> Checked {
    let (flags, opcode) = (inst.target_flags(), inst.opcode);
    let is_dual = opcode.starts_with("V_DUAL_") && !opcode.contains("_e96");
    // The scales of a matrix product are no sources.
    let has_scales = opcode.contains("MA_SCALE") || opcode.contains("_LD_SCALE");
    if flags & (SOP2 | SOPC) != 0 {
        let mut literals = sources(inst).take(2).map(|(_, op)| op).filter(is_literal);
        return two_literals(inst, literals.next(), literals.next());
    } else if flags & (VOP1 | VOP2 | VOPC | VOP3 | SDWA) == 0 && !is_dual || has_scales {
        return Ok(());
    }
    if opcode.starts_with("V_DIV_SCALE_F") && opcode.ends_with("_e64") {
        check_scale(inst)?;
    }
    check_inline_only(inst)?;
    // `V_FMAAK_F32` and its like always have a literal, in an operand of its own.
    let has_own = ["MADAK", "MADMK", "FMAAK", "FMAMK"].iter().any(|it| opcode.contains(it));
    let mut literals = sources(inst).map(|(_, op)| op).filter(is_literal);
    let literal = literals.next();
    if flags & VOP3 != 0 {
        literals.try_for_each(|other| two_literals(inst, literal, Some(other)))?;
        if let (Some(literal), Some(..10)) = (literal, generation(inst.cx)) {
            let message = format!("before gfx10, `{opcode}` can take only an inline constant here");
            return Finding::new(Rule::Target, literal.place, message).into();
        }
    }
    check_bus(inst, usize::from(literal.is_some() || has_own && !is_dual))
}

/// The uses that ask for a class.
pub(super) fn sources<'i>(inst: &'i Inst) -> impl Iterator<Item = (usize, Op<'i>)> {
    let uses = inst.described().iter().copied().enumerate().skip(inst.description.defs);
    uses.filter(|&(index, op)| !op.is_def() && !inst.classes(index).is_empty())
}

fn is_literal(op: &Op) -> bool {
    match op.operand.kind {
        OperandKind::Immediate(value) => !may_be_inline(value),
        OperandKind::Symbol { .. } => true,
        _ => false,
    }
}

fn may_be_inline(value: i64) -> bool {
    let is_inline = |signed: i64, bits: u32| {
        let magnitude = signed as u64 & u64::MAX >> (65 - bits);
        (-16..=64).contains(&signed) || FLOATS.as_flattened().contains(&magnitude)
    };
    let (low, high) = (value as i16, (value >> 16) as i16);
    let is_short = (-0x8000..=0xffff).contains(&value);
    is_inline(value, 64)
        || is_inline((value as i32).into(), 32)
        || (is_short || low == high) && is_inline(low.into(), 16)
        || low == 0 && is_inline(high.into(), 16)
}

fn two_literals(inst: &Inst, first: Option<Op>, second: Option<Op>) -> Checked {
    match first.zip(second) {
        Some((first, second)) if first.operand.kind != second.operand.kind => {
            let message = format!("`{}` can have only one literal", inst.opcode);
            Finding::new(Rule::Target, second.place, message)
                .with_related(first.place, "the first")
                .into()
        }
        _ => Ok(()),
    }
}

/// Each release numbers the kinds of operand anew, so a kind is known by an operand that has it.
fn check_inline_only(inst: &Inst) -> Checked {
    let machine = inst.cx.machine.ok_or(Stop::CannotTell)?;
    let inline_only = || machine.target_operand_type("V_READLANE_B32", 2);
    sources(inst).filter(|(_, op)| is_literal(op)).try_for_each(|(index, _)| {
        let kind = machine.target_operand_type(inst.opcode, index);
        let is_right = kind.is_none() || kind != inline_only();
        inst.require(is_right, Rule::Target, index, "a register or an inline constant")
    })
}

fn check_scale(inst: &Inst) -> Checked {
    let all: Vec<_> = sources(inst).map(|(_, op)| op).collect();
    let is_right = all.len() != 3
        || !all.iter().all(Op::is_register)
        || all[1..].iter().any(|op| op.register() == all[0].register());
    inst.demand(is_right, Rule::Target, "needs its first source to be one of the other two")
}

fn check_bus(inst: &Inst, literals: usize) -> Checked {
    let machine = inst.cx.machine.ok_or(Stop::CannotTell)?;
    let is_scalar = |op: &Op| match (op.kind, op.physical_name()) {
        (RegKind::Virtual(class), _) => super::operands::is_scalar_class(machine.class_name(class)),
        (RegKind::Physical(register), Some(name))
            if !name.starts_with(['v', 'a']) || name.starts_with("vcc") =>
        {
            let holds =
                |class| machine.class(class).is_some_and(|it| machine.contains(it, register));
            !name.starts_with("sgpr_null") && (holds("sreg_32") || holds("sreg_64"))
        }
        _ => false,
    };
    let mut scalars: Vec<Op> = Vec::new();
    // This one may also read `$m0`.
    let is_free = |op: &Op| inst.opcode == "V_WRITELANE_B32" && op.physical_name() == Some("m0");
    for (_, op) in sources(inst).filter(|(_, op)| is_scalar(op) && !is_free(op)) {
        if !scalars.iter().any(|it| it.register() == op.register()) {
            scalars.push(op);
        }
    }
    let is_on_bus = |op: &&Op| {
        matches!(op.physical_name(), Some("vcc" | "vcc_lo" | "vcc_hi" | "m0" | "flat_scr"))
            && op.is_implicit()
            && !op.is_def()
    };
    let overlap = |one, other| matches!((one, other), (RegKind::Physical(a), RegKind::Physical(b)) if machine.overlap(a, b));
    let implicit = inst.operands.iter().find(is_on_bus).filter(|op| !is_free(op));
    let implicit = implicit.filter(|op| !scalars.iter().any(|it| overlap(it.kind, op.kind)));
    scalars.extend(implicit);
    let count = scalars.len() + if inst.opcode == "V_WRITELANE_B32" { 0 } else { literals };
    let is_wide_shift = ["V_LSHLREV_B64", "V_LSHRREV_B64", "V_ASHRREV_I64"]
        .iter()
        .any(|it| inst.opcode.strip_prefix(it) == Some("_e64"));
    let limit =
        if count < 2 || is_wide_shift || matches!(generation(inst.cx), Some(..10)) { 1 } else { 2 };
    let Some(last) = scalars.last().filter(|_| count > limit) else { return Ok(()) };
    let message = format!(
        "`{}` reads {count} scalar registers and literals, but the constant bus carries {limit}",
        inst.opcode
    );
    Finding::new(Rule::Target, last.place, message).with_help("copy one to a VGPR first").into()
}
