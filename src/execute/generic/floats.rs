//! Floating-point arithmetic, one lane at a time.

use smallvec::smallvec;

use super::lanewise::Lane;
use super::unspecified::{open_if, promised};
use crate::execute::{FloatUnit, Format, Inst, Rounding, Value};
use crate::model::{InstructionFlag, OperandKind, ScalarType, Type};

/// The opcodes whose results depend on the C library, with the functions that they become.
pub(in crate::execute) const TRANSCENDENTAL: &[(&str, &str)] = &[
    ("FACOS", "acos"),
    ("FASIN", "asin"),
    ("FATAN", "atan"),
    ("FATAN2", "atan2"),
    ("FCOS", "cos"),
    ("FCOSH", "cosh"),
    ("FEXP", "exp"),
    ("FEXP10", "exp10"),
    ("FEXP2", "exp2"),
    ("FLOG", "log"),
    ("FLOG10", "log10"),
    ("FLOG2", "log2"),
    ("FPOW", "pow"),
    ("FSIN", "sin"),
    ("FSINH", "sinh"),
    ("FTAN", "tan"),
    ("FTANH", "tanh"),
];

/// The format of a float of so many bits. A type such as `s16` does not say, and then the IR may have
/// meant the rarer of two.
pub(super) fn format(inst: Inst<'_>, bits: u32) -> Option<Format> {
    let has = |wanted| {
        let mut types = (0..inst.operand_count()).filter_map(|it| inst.ty(it));
        types.any(|(Type::Scalar(it) | Type::Vector { element: it, .. })| it == wanted)
    };
    match bits {
        16 if has(ScalarType::BFloat16) => (!has(ScalarType::Float(16))).then_some(Format::BFloat),
        16 if !has(ScalarType::Float(16)) && inst.ir().contains("bfloat") => None,
        128 if has(ScalarType::PpcFloat128) => None,
        _ => Format::with_bits(bits),
    }
}

/// As [`compute`], in the formats that the instruction's types imply.
pub(super) fn compute_typed<'a>(
    inst: Inst<'a>,
    opcode: &str,
    sources: &[Value<'a>],
    bits: u32,
) -> Option<Lane<'a>> {
    let first = *sources.first()?;
    let from = format(inst, if opcode.ends_with("ITOFP") { bits } else { first.bits() })?;
    match opcode {
        "FPEXT" | "FPTRUNC" => {
            Some(smallvec![inst.float(from).convert(first, format(inst, bits)?)])
        }
        _ => compute(inst, opcode, from, sources, bits),
    }
}

/// The results of `opcode` in `format`. If the first is an integer, it has `bits`.
pub(in crate::execute) fn compute<'a>(
    inst: Inst<'a>,
    opcode: &str,
    format: Format,
    sources: &[Value<'a>],
    bits: u32,
) -> Option<Lane<'a>> {
    let unit = inst.float(format);
    let opaque =
        |function: &str| inst.opaque(&format!("{function} {format:?}"), sources, format.bits());
    if let Some((_, function)) = TRANSCENDENTAL.iter().find(|it| it.0 == opcode) {
        return Some(smallvec![opaque(function)]);
    }
    Some(match (opcode, sources) {
        ("FSINCOS", [_]) => smallvec![opaque("sin"), opaque("cos")],
        ("FPOWI", &[a, power]) => {
            smallvec![inst.opaque(&format!("powi {format:?}"), &[a, power.sext(32)], a.bits())]
        }
        ("FLDEXP", [_, _]) if format.bits() > 64 => smallvec![opaque("ldexp")],
        ("FLDEXP", &[a, power]) => smallvec![scale(inst, unit, a, power)],
        ("FFREXP", &[a]) if format.bits() <= 64 => split_exponent(inst, unit, a),
        ("FMODF", &[a]) => {
            let whole = unit.rounding(Rounding::TowardZero).round_to_integral(a);
            let fraction = unit.is_infinite(a).select(a.constant(0), unit.sub(a, whole));
            smallvec![unit.is_nan(a).select(whole, unit.with_sign(fraction, a.sign())), whole]
        }
        ("FMA", &[a, b, c]) => smallvec![unit.mul_add(a, b, c)],
        ("FMAD", &[a, b, c]) => smallvec![unit.add(unit.mul(a, b), c)],
        (_, &[a]) => smallvec![
            unary(inst, unit, opcode, a).or_else(|| convert(inst, unit, opcode, a, bits))?
        ],
        (_, &[a, b]) => smallvec![binary(inst, unit, opcode, a, b)?],
        _ => return None,
    })
}

fn unary<'a>(inst: Inst<'a>, unit: FloatUnit, opcode: &str, a: Value<'a>) -> Option<Value<'a>> {
    let round = |rounding| unit.rounding(rounding).round_to_integral(a);
    Some(match opcode {
        "FNEG" => unit.neg(a),
        "FABS" => unit.abs(a).infected_by(a),
        "FSQRT" => unit.sqrt(a),
        "FCANONICALIZE" => unit.mul(a, unit.constant(a, 1.0)),
        "FCEIL" => round(Rounding::TowardPositive),
        "FFLOOR" => round(Rounding::TowardNegative),
        "INTRINSIC_TRUNC" => round(Rounding::TowardZero),
        "INTRINSIC_ROUND" => round(Rounding::TiesToAway),
        "FRINT" | "FNEARBYINT" | "INTRINSIC_ROUNDEVEN" => round(Rounding::TiesToEven),
        "IS_FPCLASS" => unit.is_in_classes(a, inst.immediate(2)?.try_into().ok()?),
        _ => return None,
    })
}

fn convert<'a>(
    inst: Inst<'a>,
    unit: FloatUnit,
    opcode: &str,
    a: Value<'a>,
    bits: u32,
) -> Option<Value<'a>> {
    let to_integer = |rounding, is_signed| {
        let unit = unit.rounding(rounding);
        (unit.to_integer(a, bits, is_signed), !unit.fits_integer(a, bits, is_signed))
    };
    Some(match opcode {
        "SITOFP" => unit.of_integer(a, true),
        "UITOFP" => {
            promised(inst, InstructionFlag::NonNegative, unit.of_integer(a, false), || a.sign())
        }
        "FPTOSI" | "FPTOUI" => {
            let (integer, overflows) = to_integer(Rounding::TowardZero, opcode == "FPTOSI");
            integer.poison_if(overflows)
        }
        "FPTOSI_SAT" | "FPTOUI_SAT" => {
            unit.rounding(Rounding::TowardZero).to_integer(a, bits, opcode == "FPTOSI_SAT")
        }
        "LROUND" | "LLROUND" | "INTRINSIC_LRINT" | "INTRINSIC_LLRINT" => {
            let rounding =
                if opcode.ends_with("ROUND") { Rounding::TiesToAway } else { Rounding::TiesToEven };
            let (integer, overflows) = to_integer(rounding, true);
            integer.undefined_if(overflows)
        }
        _ => return None,
    })
}

fn binary<'a>(
    inst: Inst<'a>,
    unit: FloatUnit,
    opcode: &str,
    a: Value<'a>,
    b: Value<'a>,
) -> Option<Value<'a>> {
    Some(match opcode {
        "FADD" => unit.add(a, b),
        "FSUB" => unit.sub(a, b),
        "FMUL" => unit.mul(a, b),
        "FDIV" => unit.div(a, b),
        "FREM" => unit.rem(a, b),
        "FCOPYSIGN" => unit.with_sign(a, b.sign()).infected_by(a).infected_by(b),
        "FCMP" => {
            let &OperandKind::FloatPredicate(predicate) = inst.kind(1)? else { return None };
            unit.compare(predicate, a, b)
        }
        _ => return extremum(inst, unit, opcode, a, b),
    })
}

/// The minima and maxima, which differ in what they make of NaNs and of zeros with two signs.
fn extremum<'a>(
    inst: Inst<'a>,
    unit: FloatUnit,
    opcode: &str,
    a: Value<'a>,
    b: Value<'a>,
) -> Option<Value<'a>> {
    let (is_maximum, flavour) = match opcode.split_at_checked(4)? {
        ("FMIN", flavour) => (false, flavour),
        ("FMAX", flavour) => (true, flavour),
        _ => return None,
    };
    let signals = || unit.is_signalling(a) | unit.is_signalling(b);
    let number = || unit.extremum_number(a, b, is_maximum);
    let with_any_zero = |result: Value<'a>| {
        let sign = open_if(inst, result.sign(), || unit.equal(a, b) & (a.sign() ^ b.sign()));
        unit.with_sign(result, sign)
    };
    Some(match flavour {
        "IMUM" => unit.extremum(a, b, is_maximum),
        "IMUMNUM" => number(),
        "NUM" => open_if(inst, with_any_zero(number()), signals),
        "NUM_IEEE" => with_any_zero(signals().select(unit.add(a, b), number())),
        _ => return None,
    })
}

/// What a quad's exponent field has for 1.0.
const QUAD_BIAS: i32 = 16383;

/// `ldexp`. The product is exact in a quad, so only its conversion rounds.
fn scale<'a>(inst: Inst<'a>, unit: FloatUnit, a: Value<'a>, power: Value<'a>) -> Value<'a> {
    let quad = inst.float(Format::Quad);
    let exponent = power.saturate(13, true, true).sext(16) + QUAD_BIAS;
    let factor = inst.constant(0, Format::Quad.fraction_bits()).concat(exponent);
    quad.convert(quad.mul(unit.convert(a, Format::Quad), factor), unit.format())
}

/// `frexp`. As a quad, no number is denormal.
fn split_exponent<'a>(inst: Inst<'a>, unit: FloatUnit, a: Value<'a>) -> Lane<'a> {
    let (wide, at) = (unit.convert(a, Format::Quad), Format::Quad.fraction_bits());
    let fraction = inst
        .float(Format::Quad)
        .convert(wide.insert(at, inst.constant(QUAD_BIAS - 1, 15)), unit.format());
    let is_scaled = unit.is_finite(a) & !unit.is_zero(a);
    let exponent = is_scaled.select(wide.extract(at, 15).zext(32) - (QUAD_BIAS - 1), 0);
    smallvec![
        is_scaled.select(fraction, unit.add(a, a)),
        open_if(inst, exponent, || !unit.is_finite(a))
    ]
}
