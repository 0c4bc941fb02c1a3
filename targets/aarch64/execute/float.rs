//! Scalar floats, and what a vector instruction does to each lane of floats.

use super::flags::{Flags, condition};
use super::{field, split_sign};
use crate::execute::{FloatUnit, Format, Inst, Rounding, Value};

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let result = match inst.name() {
        "FMOVH0" | "FMOVS0" | "FMOVD0" => inst.constant(0, inst.bits(0)),
        "FMOVHi" | "FMOVSi" | "FMOVDi" => immediate(inst, inst.bits(0))?,
        "FMOVHr" | "FMOVSr" | "FMOVDr" | "FMOVHWr" | "FMOVHXr" | "FMOVSWr" | "FMOVDXr"
        | "FMOVWHr" | "FMOVXHr" | "FMOVWSr" | "FMOVXDr" => inst.read(1).zext(inst.bits(0)),
        "FMOVDXHighr" => inst.input(1, 128).high(64),
        "FCSELHrrr" | "FCSELSrrr" | "FCSELDrrr" | "F128CSEL" => {
            condition(inst, 3)?.select(inst.read(1), inst.read(2))
        }
        "BFCVT" => inst.float(Format::Single).convert(inst.input(1, 32), Format::BFloat),
        name => match scalar_mnemonic(name)? {
            "FCMP" | "FCMPE" => {
                let a = inst.read(0);
                let b = if name.ends_with("ri") { a.constant(0) } else { inst.read(1) };
                Flags::of_floats(unit(inst, a.bits())?, a, b).write(inst);
                return Some(());
            }
            "FCCMP" | "FCCMPE" => {
                let (a, b) = (inst.read(0), inst.read(1));
                return Flags::of_floats(unit(inst, a.bits())?, a, b).write_conditionally(inst);
            }
            mnemonic => {
                let inputs = Vec::from_iter((1..inst.operand_count()).map(|it| inst.read(it)));
                compute(inst, mnemonic, &inputs, inst.bits(0))?
            }
        },
    };
    inst.write(0, result);
    Some(())
}

/// `FADD` for `FADDSrr`, and `FCVTZS` for `FCVTZSUWDr`. The operands have the widths that it drops.
fn scalar_mnemonic(name: &str) -> Option<&str> {
    let stem = ["rrr", "rr", "ri", "r"].iter().find_map(|it| name.strip_suffix(it))?;
    let stem = stem.strip_suffix(['H', 'S', 'D'])?;
    match stem.as_bytes() {
        [b'F', b'C', b'V', b'T', b'H' | b'S' | b'D'] => Some("FCVT"),
        [b'F', b'C', b'V', b'T', .., b'W' | b'X'] => stem.get(..6),
        [b'S' | b'U', b'C', b'V', b'T', b'F', .., b'W' | b'X'] => stem.get(..5),
        [b'F', ..] => Some(stem),
        _ => None,
    }
}

fn unit(inst: Inst<'_>, bits: u32) -> Option<FloatUnit> {
    Some(inst.float(Format::with_bits(bits)?))
}

/// The float of so many `bits` that operand 1 encodes, as a sign, three bits of exponent and four
/// of fraction.
pub(super) fn immediate(inst: Inst<'_>, bits: u32) -> Option<Value<'_>> {
    let encoded = i32::from(u8::try_from(field(inst, 1)?).ok()?);
    let size = f64::from(16 + (encoded & 15)) * 2f64.powi((encoded >> 4 & 7 ^ 4) - 7);
    let number = if encoded < 128 { size } else { -size };
    Some(unit(inst, bits)?.constant(inst.constant(0, 1), number))
}

/// One lane of the result, which has so many `bits`, from one lane of each input.
pub(super) fn compute<'a>(
    inst: Inst<'a>,
    mnemonic: &str,
    inputs: &[Value<'a>],
    bits: u32,
) -> Option<Value<'a>> {
    if mnemonic.contains("CVT") {
        return convert(inst, mnemonic, inputs, bits);
    }
    let unit = unit(inst, inputs.first()?.bits())?;
    let at_least = |a, b| unit.less(b, a) | unit.equal(a, b);
    let mask = |holds: Value<'a>| holds.sext(unit.format().bits());
    Some(match (mnemonic, inputs) {
        ("FABS", &[a]) => unit.abs(a),
        ("FNEG", &[a]) => unit.neg(a),
        ("FSQRT", &[a]) => unit.sqrt(a),
        (_, &[a]) => round(unit, mnemonic.strip_prefix("FRINT")?, a)?,
        ("FADD", &[a, b]) => unit.add(a, b),
        ("FSUB", &[a, b]) => unit.sub(a, b),
        ("FMUL", &[a, b]) => unit.mul(a, b),
        ("FDIV", &[a, b]) => unit.div(a, b),
        ("FNMUL", &[a, b]) => unit.neg(unit.mul(a, b)),
        ("FABD", &[a, b]) => unit.abs(unit.sub(a, b)),
        ("FMULX", &[a, b]) => {
            let is_invalid = |a, b| unit.is_zero(a) & unit.is_infinite(b);
            let two = unit.with_sign(unit.constant(a, 2.0), a.sign() ^ b.sign());
            (is_invalid(a, b) | is_invalid(b, a)).select(two, unit.mul(a, b))
        }
        ("FMAX" | "FMIN", &[a, b]) => extreme(unit, mnemonic == "FMAX", a, b),
        ("FMAXNM" | "FMINNM", &[a, b]) => {
            // A quiet NaN gives way to a number, but not to another NaN.
            let or_number =
                |a, b| (unit.is_nan(a) & !unit.is_signalling(a) & !unit.is_nan(b)).select(b, a);
            extreme(unit, mnemonic == "FMAXNM", or_number(a, b), or_number(b, a))
        }
        ("FCMEQ", &[a, b]) => mask(unit.equal(a, b)),
        ("FCMGE", &[a, b]) | ("FCMLE", &[b, a]) => mask(at_least(a, b)),
        ("FCMGT", &[a, b]) | ("FCMLT", &[b, a]) => mask(unit.less(b, a)),
        ("FACGE", &[a, b]) => mask(at_least(unit.abs(a), unit.abs(b))),
        ("FACGT", &[a, b]) => mask(unit.less(unit.abs(b), unit.abs(a))),
        ("FMADD", &[a, b, c]) | ("FMLA", &[c, a, b]) => unit.mul_add(a, b, c),
        ("FMSUB", &[a, b, c]) | ("FMLS", &[c, a, b]) => unit.mul_add(unit.neg(a), b, c),
        ("FNMADD", &[a, b, c]) => unit.mul_add(unit.neg(a), b, unit.neg(c)),
        ("FNMSUB", &[a, b, c]) => unit.mul_add(a, b, unit.neg(c)),
        _ => return None,
    })
}

/// The greater or the lesser, where -0 is below +0. A NaN comes out as it does of a sum.
fn extreme<'a>(unit: FloatUnit, is_greater: bool, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    let is_below = unit.less(a, b) | unit.equal(a, b) & a.sign();
    let number = if is_greater { is_below.select(b, a) } else { is_below.select(a, b) };
    unit.unordered(a, b).select(unit.add(a, b), number)
}

fn rounding(letter: &str) -> Option<Rounding> {
    Some(match letter {
        // `I` and `X` round as `$fpcr` says, which is to nearest unless a program writes it.
        "N" | "I" | "X" => Rounding::TiesToEven,
        "A" => Rounding::TiesToAway,
        "M" => Rounding::TowardNegative,
        "P" => Rounding::TowardPositive,
        "Z" => Rounding::TowardZero,
        _ => return None,
    })
}

/// `FRINTZ` and its kin, by what follows `FRINT`. `FRINT32Z` also keeps to the range of an integer.
fn round<'a>(unit: FloatUnit, suffix: &str, a: Value<'a>) -> Option<Value<'a>> {
    let (range, letter) = suffix.split_at_checked(suffix.len().checked_sub(1)?)?;
    let unit = unit.rounding(rounding(letter)?);
    let whole = unit.round_to_integral(a);
    if range.is_empty() {
        return Some(whole);
    }
    let bits: u8 = range.parse().ok()?;
    let least = unit.constant(a, -(2f64.powi(i32::from(bits) - 1)));
    Some(unit.fits_integer(a, bits.into(), true).select(whole, least))
}

/// A second input is the number of an integer's bits that are a fraction.
fn convert<'a>(
    inst: Inst<'a>,
    mnemonic: &str,
    inputs: &[Value<'a>],
    bits: u32,
) -> Option<Value<'a>> {
    // Every input fits in this format, so scaling there rounds nothing.
    let exact = inst.float(Format::Quad);
    let power_of_two = |places: Value<'a>| (places.low(8).zext(16) + 16383).zext(128) << 112;
    if let Some((is_signed, "CVTF")) = split_sign(mnemonic) {
        return match *inputs {
            [a] => Some(unit(inst, bits)?.of_integer(a, is_signed)),
            [a, places] => {
                let scaled = exact.div(exact.of_integer(a, is_signed), power_of_two(places));
                Some(exact.convert(scaled, Format::with_bits(bits)?))
            }
            _ => None,
        };
    }
    let from = unit(inst, inputs.first()?.bits())?;
    match (mnemonic.strip_prefix("FCVT")?, inputs) {
        ("" | "L" | "N", &[a]) => Some(from.convert(a, Format::with_bits(bits)?)),
        ("XN", &[a]) => {
            // Rounds to odd.
            let cut = from.rounding(Rounding::TowardZero).convert(a, Format::Single);
            let back = inst.float(Format::Single).convert(cut, from.format());
            Some(cut | (!from.equal(back, a) & !from.is_nan(a)).zext(32))
        }
        (suffix, _) => {
            let (letter, sign) = suffix.split_at_checked(1)?;
            let (mode, (is_signed, "")) = (rounding(letter)?, split_sign(sign)?) else {
                return None;
            };
            let (unit, a) = match *inputs {
                [a] => (from, a),
                [a, places] => {
                    (exact, exact.mul(from.convert(a, Format::Quad), power_of_two(places)))
                }
                _ => return None,
            };
            Some(unit.rounding(mode).to_integer(a, bits, is_signed))
        }
    }
}
