//! The functions of `math.h` that LLVM has opcodes for. None sets `errno`.

use super::Call;
use crate::execute::Format;
use crate::execute::generic::floats::{TRANSCENDENTAL, compute};

/// Each opcode with its function for `double`.
const EXACT: &[(&str, &str)] = &[
    ("FABS", "fabs"),
    ("FCEIL", "ceil"),
    ("FCOPYSIGN", "copysign"),
    ("FFLOOR", "floor"),
    ("FFREXP", "frexp"),
    ("FLDEXP", "ldexp"),
    ("FLDEXP", "scalbn"),
    ("FMA", "fma"),
    ("FMAXIMUM", "fmaximum"),
    ("FMAXIMUMNUM", "fmaximum_num"),
    ("FMAXNUM", "fmax"),
    ("FMINIMUM", "fminimum"),
    ("FMINIMUMNUM", "fminimum_num"),
    ("FMINNUM", "fmin"),
    ("FMODF", "modf"),
    ("FNEARBYINT", "nearbyint"),
    ("FREM", "fmod"),
    ("FRINT", "rint"),
    ("FSINCOS", "sincos"),
    ("FSQRT", "sqrt"),
    ("INTRINSIC_LLRINT", "llrint"),
    ("INTRINSIC_LRINT", "lrint"),
    ("INTRINSIC_ROUND", "round"),
    ("INTRINSIC_ROUNDEVEN", "roundeven"),
    ("INTRINSIC_TRUNC", "trunc"),
    ("LLROUND", "llround"),
    ("LROUND", "lround"),
];

pub(super) fn lower(mut call: Call<'_>, name: &str) -> Option<()> {
    let (opcode, format) = EXACT.iter().chain(TRANSCENDENTAL).find_map(|&(opcode, function)| {
        let format = match name.strip_prefix(function)? {
            "" => Format::Double,
            "f" => Format::Single,
            "l" => call.long_double(),
            "f128" => Format::Quad,
            _ => return None,
        };
        Some((opcode, format))
    })?;
    let inst = call.inst;
    // On some systems, a `long double` is a `double`.
    if !inst.ir().is_empty() && !inst.ir().contains(ir_type(format)) {
        return None;
    }
    let integer_bits = match opcode {
        "LROUND" | "INTRINSIC_LRINT" => Some(inst.pointer_bits()),
        "LLROUND" | "INTRINSIC_LLRINT" => Some(64),
        _ => None,
    };
    let bits = integer_bits.unwrap_or(format.bits());
    if opcode != "FSINCOS" {
        call.expect_result(bits)?;
    }
    let floats = match opcode {
        "FMA" => 3,
        "FATAN2" | "FCOPYSIGN" | "FPOW" | "FREM" => 2,
        _ if opcode.starts_with("FMIN") || opcode.starts_with("FMAX") => 2,
        _ => 1,
    };
    let mut sources = (0..floats).map(|_| call.float(format)).collect::<Option<Vec<_>>>()?;
    if opcode == "FLDEXP" {
        sources.push(call.integer(32)?);
    }
    match compute(inst, opcode, format, &sources, bits)?[..] {
        [result] if integer_bits.is_some() => call.give(result),
        [result] => call.give_float(result, format),
        [sine, cosine] if opcode == "FSINCOS" => {
            inst.store(call.word(), sine);
            inst.store(call.word(), cosine);
            Some(())
        }
        [result, other] => {
            inst.store(call.word(), other);
            call.give_float(result, format)
        }
        _ => None,
    }
}

fn ir_type(format: Format) -> &'static str {
    match format {
        Format::Single => "float",
        Format::Double => "double",
        Format::X87 => "x86_fp80",
        _ => "fp128",
    }
}
