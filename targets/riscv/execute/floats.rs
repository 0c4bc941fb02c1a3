//! F, D, Zfh, Zfbfmin and Zfa. A write of `frm` is not known, so the dynamic rounding mode is to nearest.

use super::registers::give_float;
use super::{give, word};
use crate::execute::{FloatUnit, Format, Inst, Rounding};

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    let double = || inst.input(inst.operand_count().saturating_sub(1), 64);
    match name {
        "FMV_X_H" => give(inst, inst.input(1, 16)),
        "FMV_X_W" | "FMV_X_W_FPR64" => give(inst, inst.input(1, 32)),
        "FMV_X_D" => give(inst, double()),
        "FMVH_X_D" => give(inst, double().high(32)),
        "FMV_H_X" => give_float(inst, inst.input(1, 16)),
        "FMV_W_X" => give_float(inst, inst.input(1, 32)),
        "FMV_D_X" => give_float(inst, double()),
        "FMVP_D_X" | "BuildPairF64Pseudo" => {
            give_float(inst, inst.input(1, 32).concat(inst.input(2, 32)))
        }
        "SplitF64Pseudo" => {
            inst.write(1, double().high(32));
            give(inst, double().low(32))
        }
        // Code saves and restores the exception flags, which are not kept.
        "ReadFFLAGS" => give(inst, inst.undefined(5).zext(32)),
        "WriteFFLAGS" => Some(()),
        "FCVTMOD_W_D" => {
            let unit = unit(inst, Format::Double)?;
            let a = inst.input(1, 64);
            give(
                inst,
                unit.fits_integer(a, 128, true).select(unit.to_integer(a, 128, true).low(32), 0),
            )
        }
        "G_FCLASS" => operate(inst, "FCLASS", Format::with_bits(inst.bits(1))?),
        "G_FCVT_W_RV64" => to_integer(inst, Format::with_bits(inst.bits(1))?, (32, true)),
        "G_FCVT_WU_RV64" => to_integer(inst, Format::with_bits(inst.bits(1))?, (32, false)),
        _ => match name.split_once('_')? {
            ("FCVT", types) => types.split_once('_').and_then(|(to, from)| convert(inst, from, to)),
            (operation, suffix) => operate(inst, operation, format(suffix)?),
        },
    }
}

fn format(suffix: &str) -> Option<Format> {
    Some(match suffix {
        "H" => Format::Half,
        "BF16" => Format::BFloat,
        "S" => Format::Single,
        "D" => Format::Double,
        _ => return None,
    })
}

/// The width of an integer, and whether it is signed.
fn integer(suffix: &str) -> Option<(u32, bool)> {
    match suffix {
        "W" | "WU" => Some((32, suffix == "W")),
        "L" | "LU" => Some((64, suffix == "L")),
        _ => None,
    }
}

/// A unit with the rounding mode that the last operand has. Exact conversions had none before LLVM 18.
fn unit(inst: Inst<'_>, format: Format) -> Option<FloatUnit> {
    let rounding = match inst.immediate(inst.operand_count().checked_sub(1)?) {
        None | Some(0 | 7) => Rounding::TiesToEven,
        Some(1) => Rounding::TowardZero,
        Some(2) => Rounding::TowardNegative,
        Some(3) => Rounding::TowardPositive,
        Some(4) => Rounding::TiesToAway,
        Some(_) => return None,
    };
    Some(inst.float(format).rounding(rounding))
}

fn operate(inst: Inst<'_>, operation: &str, format: Format) -> Option<()> {
    if operation == "FLI" {
        return give_float(
            inst,
            inst.constant(tabled(format, inst.immediate(1)?)?.cast_signed(), format.bits()),
        );
    }
    let unit = unit(inst, format)?;
    let [a, b, c] = [1, 2, 3].map(|operand| move || inst.input(operand, format.bits()));
    let result = match operation {
        "FADD" => unit.add(a(), b()),
        "FSUB" => unit.sub(a(), b()),
        "FMUL" => unit.mul(a(), b()),
        "FDIV" => unit.div(a(), b()),
        "FSQRT" => unit.sqrt(a()),
        "FMADD" => unit.mul_add(a(), b(), c()),
        "FMSUB" => unit.mul_add(a(), b(), unit.neg(c())),
        "FNMSUB" => unit.mul_add(unit.neg(a()), b(), c()),
        "FNMADD" => unit.mul_add(unit.neg(a()), b(), unit.neg(c())),
        "FSGNJ" => unit.with_sign(a(), b().sign()),
        "FSGNJN" => unit.with_sign(a(), !b().sign()),
        "FSGNJX" => unit.with_sign(a(), a().sign() ^ b().sign()),
        "FMIN" | "FMAX" => unit.extremum_number(a(), b(), operation == "FMAX"),
        "FMINM" | "FMAXM" => unit.extremum(a(), b(), operation == "FMAXM"),
        "FROUND" | "FROUNDNX" => unit.round_to_integral(a()),
        "PseudoFROUND" => {
            let whole = unit.of_integer(unit.to_integer(a(), format.bits().max(32), true), true);
            unit.less(unit.abs(a()), b()).select(unit.with_sign(whole, a().sign()), a())
        }
        "FEQ" => return give(inst, unit.equal(a(), b()).zext(32)),
        "FLT" | "FLTQ" | "PseudoQuietFLT" => return give(inst, unit.less(a(), b()).zext(32)),
        "FLE" | "FLEQ" | "PseudoQuietFLE" => {
            return give(inst, (unit.less(a(), b()) | unit.equal(a(), b())).zext(32));
        }
        // The order is that of `llvm.is.fpclass`, but with the two NaNs last.
        "FCLASS" => {
            return give(
                inst,
                inst.join((2..12).map(|class| unit.is_in_classes(a(), 1 << (class % 10)))).zext(32),
            );
        }
        _ => return None,
    };
    give_float(inst, result)
}

fn convert(inst: Inst<'_>, from: &str, to: &str) -> Option<()> {
    let result = match (format(from), format(to)) {
        (Some(from), Some(to)) => unit(inst, from)?.convert(inst.input(1, from.bits()), to),
        (Some(from), None) => return to_integer(inst, from, integer(to)?),
        (None, to) => {
            let (bits, is_signed) = integer(from)?;
            unit(inst, to?)?.of_integer(word(inst, 1).low(bits), is_signed)
        }
    };
    give_float(inst, result)
}

/// It saturates, and a NaN gives the greatest number.
fn to_integer(inst: Inst<'_>, from: Format, (bits, is_signed): (u32, bool)) -> Option<()> {
    let (unit, a) = (unit(inst, from)?, inst.input(1, from.bits()));
    let greatest = inst.constant(-1, bits) >> u32::from(is_signed);
    give(inst, unit.is_nan(a).select(greatest, unit.to_integer(a, bits, is_signed)))
}

/// The constant that `FLI` has at `index`.
fn tabled(format: Format, index: i64) -> Option<u128> {
    let index = i32::try_from(index).ok()?;
    let number = match index {
        0 => -1.0,
        1 => return Some(1 << format.fraction_bits()),
        2..=7 => 2f64.powi([-16, -15, -8, -7, -4, -3][index as usize - 2]),
        // From 0.25 to 3 in quarters of a power of two.
        8..=22 => 2f64.powi(index / 4 - 4) * (1.0 + f64::from(index % 4) / 4.0),
        23..=29 => 2f64.powi([2, 3, 4, 7, 8, 15, 16][index as usize - 23]),
        30 => f64::INFINITY,
        31 => return Some(format.nan()),
        _ => return None,
    };
    Some(format.encode(number))
}
