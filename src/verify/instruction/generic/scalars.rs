//! Constants, arithmetic, comparisons, hints and branches.

use super::{Checked, Inst, RegKind, Ty};
use crate::model::{FloatType, OperandKind, Symbol};
use crate::verify::Rule;

pub(super) fn check(inst: &Inst) -> Checked {
    let since = |major| inst.cx.since(major);
    let no_pointers = |index| inst.expect(index, "an integer", |ty| !ty.has_pointers());
    match inst.opcode {
        "G_CONSTANT" | "G_FCONSTANT" => constant(inst),
        "G_VSCALE" => inst.require(
            typed_integer(inst, 1)?.1 != Some(0),
            Rule::OperandValue,
            1,
            "other than 0",
        ),
        "G_PHI" => {
            let is_typed =
                inst.op(0)?.ty.is_some() || !matches!(inst.op(0)?.kind, RegKind::Virtual(_));
            inst.require(is_typed, Rule::WrongType, 0, "a register with a type")?;
            inst.operands.iter().enumerate().skip(1).try_for_each(|(index, op)| {
                let lacks_type = op.ty.is_none() && matches!(op.kind, RegKind::Virtual(_));
                inst.require(!lacks_type, Rule::WrongType, index, "a register with a type")?;
                inst.same_type(0, index)
            })
        }
        "G_ASSERT_SEXT" | "G_ASSERT_ZEXT" => width(inst).and_then(|()| hint(inst)),
        "G_SEXT_INREG" => width(inst),
        "G_ASSERT_ALIGN" if since(16) => {
            inst.require(inst.immediate(2)? > 0, Rule::OperandValue, 2, "at least 1")
        }
        "G_SELECT" if inst.ty(1)?.is_vector() => inst.same_shape(0, 1),
        "G_ICMP" | "G_FCMP" => inst.same_shape(0, 2),
        "G_SCMP" | "G_UCMP" => {
            no_pointers(1).and(no_pointers(0))?;
            let bits = inst.ty(0)?.element_bits()?;
            inst.expect(0, "at least 2 bits wide", |_| bits >= 2 || !since(20))?;
            inst.same_shape(0, 1)
        }
        "G_SMIN" | "G_SMAX" | "G_UMIN" | "G_UMAX" if since(22) => no_pointers(0).map(drop),
        "G_SHL" | "G_LSHR" | "G_ASHR" | "G_ROTR" | "G_ROTL" if since(14) => {
            let holds = inst.ty(1)?.is_vector() == inst.ty(2)?.is_vector();
            inst.relate(holds, 2, "have as many lanes as", 1)
        }
        "G_SBFX" | "G_UBFX" => inst.expect(0, "a scalar", |ty| !ty.is_vector()).map(drop),
        "G_BSWAP" if since(18) => {
            let bits = inst.ty(0)?.element_bits()?;
            inst.expect(0, "a multiple of 16 bits", |_| bits % 16 == 0).map(drop)
        }
        "G_LROUND" | "G_LLROUND" => (0..2)
            .try_for_each(|index| {
                let is_allowed = |ty: Ty| ty.is_scalar() || ty.is_vector() && since(20);
                inst.expect(index, "a scalar", is_allowed).map(drop)
            })
            .and_then(|()| inst.same_shape(0, 1)),
        "G_IS_FPCLASS" => {
            no_pointers(0).and(no_pointers(1))?;
            inst.same_shape(0, 1)?;
            inst.expect_number(2, 0, 1023)
        }
        "G_UBSANTRAP" => inst.expect_number(0, -128, 127),
        "G_JUMP_TABLE" => jump_table(inst),
        "G_BRJT" => {
            jump_table(inst)?;
            inst.expect(2, "an integer", |ty| !ty.is_pointer()).map(drop)
        }
        "G_CONSTANT_POOL" => {
            inst.expect_kind(1, "a `%const`", |kind| {
                matches!(kind, OperandKind::Symbol { symbol: Symbol::Constant(_), .. })
            })?;
            inst.expect_pointer(0).map(drop)
        }
        opcode if is_intrinsic_call(opcode) => {
            let index = inst.instruction.leading_defs();
            inst.expect_kind(index, "an intrinsic", |kind| {
                matches!(kind, OperandKind::Intrinsic(_))
            })
        }
        _ => Ok(()),
    }
}

fn is_intrinsic_call(opcode: &str) -> bool {
    let kind = opcode.strip_prefix("G_INTRINSIC").map(|it| it.trim_start_matches("_CONVERGENT"));
    matches!(kind, Some("" | "_W_SIDE_EFFECTS"))
}

/// The width and the value of an operand such as `i32 7`.
pub(super) fn typed_integer(inst: &Inst, index: usize) -> Checked<(u32, Option<i128>)> {
    let OperandKind::Int(literal) = inst.op(index)?.operand.kind else {
        let what = "an integer with its type, such as `i32 7`";
        return inst.require(false, Rule::OperandKind, index, what).map(|()| (0, None));
    };
    Ok((literal.bits(), literal.to_i128()))
}

fn constant(inst: &Inst) -> Checked {
    let result = inst.expect(0, "a scalar", |ty| !ty.is_vector())?;
    let bits = match &inst.op(1)?.operand.kind {
        _ if inst.opcode == "G_CONSTANT" => typed_integer(inst, 1)?.0,
        OperandKind::Float(literal) => match literal.ty() {
            FloatType::Half | FloatType::BFloat => 16,
            FloatType::Float => 32,
            FloatType::Double => 64,
            FloatType::X86Fp80 => 80,
            FloatType::Fp128 | FloatType::PpcFp128 => 128,
        },
        _ => return inst.require(false, Rule::OperandKind, 1, "a number such as `float 1.0`"),
    };
    let wanted = result.bits()?;
    if u64::from(bits) == wanted {
        return Ok(());
    }
    inst.require(false, Rule::WrongType, 1, &format!("{wanted} bits wide, as a {result} is"))
}

/// The number of bits that an extension starts from.
fn width(inst: &Inst) -> Checked {
    inst.immediate(2)?;
    inst.expect_number(2, 1, inst.ty(1)?.element_bits()? as i64 - 1)
}

/// A hint such as `G_ASSERT_ZEXT` is later dropped, so its result and source must be interchangeable.
fn hint(inst: &Inst) -> Checked {
    let (result, source) = (inst.op(0)?.kind, inst.op(1)?.kind);
    match (result, source) {
        (_, RegKind::Unknown) => Ok(()),
        (RegKind::Virtual(_), _) => {
            inst.require(result == source, Rule::RegisterClass, 1, "of the result's class")
        }
        (RegKind::Generic(Some(_)), RegKind::Generic(_)) => {
            inst.require(result == source, Rule::RegisterBank, 1, "in the result's bank")
        }
        _ => Ok(()),
    }
}

fn jump_table(inst: &Inst) -> Checked {
    inst.expect_pointer(0)?;
    inst.expect_kind(1, "a `%jump-table`", |kind| matches!(kind, OperandKind::JumpTable(_)))
}
