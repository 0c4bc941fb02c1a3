//! Types, alignments and constants that are out of range, or that llc reads otherwise.

use super::context::{Context, SINCE_23, TRUNK};
use crate::model::{
    FloatLiteral, FloatType, IntLiteral, Keyword, Releases, ScalarType, Span, Type,
};
use crate::support::diagnostic::quote;
use crate::{Diagnostic, Fix, FixKind};

/// LLVM packs a low-level type into bit fields of these widths.
const MAX_BITS: u32 = (1 << 16) - 1;
const MAX_LANES: u32 = (1 << 16) - 1;
const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The most that any release allows. From LLVM 14 on, it is half.
const MAX_INT_BITS: u32 = (1 << 24) - 1;

pub(super) fn check_type(cx: &mut Context, ty: Type, within: Span) {
    let (element, lanes, is_scalable) = match ty {
        Type::Scalar(scalar) => (scalar, None, false),
        Type::Vector { lanes, element, scalable } => (element, Some(lanes), scalable),
    };
    let place = |cx: &Context| cx.narrow(within, &ty.to_string());
    let fault = match element {
        _ if cx.may_be(SINCE_23) => return,
        _ if lanes.is_some_and(|lanes| !(1..=MAX_LANES).contains(&lanes)) => {
            format!("a vector has 1 to {MAX_LANES} elements")
        }
        // `s0` is the type of a token.
        ScalarType::Bits(0) if lanes.is_none() => {
            return cx.require(Releases::since(19), place(cx), "the type `s0`");
        }
        ScalarType::Bits(0) | ScalarType::Bits(65536..) => {
            format!("a scalar has 1 to {MAX_BITS} bits")
        }
        ScalarType::Pointer(space) if space > MAX_ADDRESS_SPACE => {
            format!("an address space is at most {MAX_ADDRESS_SPACE}")
        }
        ScalarType::Bits(_) | ScalarType::Pointer(_) if is_scalable => {
            return cx.require(Releases::since(18), place(cx), "a scalable vector type");
        }
        ScalarType::Bits(_) | ScalarType::Pointer(_) => return,
        _ => return cx.require(SINCE_23, place(cx), &format!("the type `{ty}`")),
    };
    cx.error("bad_type", place(cx), fault);
}

/// `word` is the one before the number.
pub(super) fn check_alignment(cx: &mut Context, word: &str, alignment: u64, within: Span) {
    if !alignment.is_power_of_two() {
        let span = cx.narrow(within, &format!("{word} {alignment}"));
        cx.error("bad_alignment", span, format!("the alignment {alignment} is not a power of two"));
    }
}

/// Warns if the number that ends `within`, which llc reads as `value`, has a minus sign.
pub(super) fn check_unsigned(cx: &mut Context, value: u64, within: Span) {
    let written = cx.slice(within).trim_end_matches([')', ' ']);
    if written.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('-') {
        report_misread(cx, value, within);
    }
}

pub(super) fn report_misread(cx: &mut Context, value: impl std::fmt::Display, span: Span) {
    let message = format!("llc reads this number as {value}");
    cx.report(Diagnostic::warning("misread_number", span, message));
}

pub(super) fn check_int(cx: &mut Context, literal: IntLiteral, span: Span) {
    let most =
        if cx.must_be(Releases::since(14)) { MAX_INT_BITS.div_ceil(2) } else { MAX_INT_BITS };
    if !(1..=most).contains(&literal.bits()) {
        cx.error("bad_constant", span, format!("no integer type has {} bits", literal.bits()));
    } else if literal.bits() != 1 && matches!(literal.spelling(), "true" | "false") {
        cx.error("bad_constant", span, format!("only an `i1` can be `{}`", literal.spelling()));
    }
}

/// Whether it is `0x` and bits, or decimal with a point.
fn is_float(spelling: &str) -> bool {
    match spelling.strip_prefix("0x") {
        Some(bits) => {
            let bits = bits.strip_prefix(['H', 'R', 'K', 'L', 'M']).unwrap_or(bits);
            !bits.is_empty() && bits.bytes().all(|byte| byte.is_ascii_hexdigit())
        }
        None => {
            let whole = spelling.split_once('.').map(|(whole, _)| whole);
            whole.is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit()))
                && !spelling.starts_with('+')
                && spelling.parse::<f64>().is_ok()
        }
    }
}

/// LLVM 23's IR has `+inf` and `-qnan`, but its MIR lexer takes the sign for a token of its own.
fn check_float_word(cx: &mut Context, literal: FloatLiteral, span: Span) {
    let word = literal.spelling();
    let is_word =
        word.strip_prefix(['+', '-']).is_some_and(|it| it.starts_with(char::is_alphabetic));
    if !is_word || cx.may_be(TRUNK) {
        return;
    }
    let has_double_bits = matches!(literal.ty(), FloatType::Float | FloatType::Double);
    let infinity = literal.to_f64().filter(|value| value.is_infinite() && has_double_bits);
    let fix = infinity.zip(cx.find(span, word)).map(|(value, span)| {
        let bits = FloatLiteral::double(value).spelling();
        Fix::new(FixKind::Lossless, format!("write `{bits}`")).replace(span, bits)
    });
    let message = format!("{} reads {} in IR, but not in MIR", cx.llvm(), quote(word));
    cx.report(Diagnostic::error("unreadable", span, message).with_fix(fix));
}

pub(super) fn check_float(cx: &mut Context, literal: FloatLiteral, span: Span) {
    if cx.may_be(SINCE_23) {
        return check_float_word(cx, literal, span);
    }
    if !is_float(literal.spelling()) {
        let message = format!(
            "expected a number with a point, or `0x` and its bits, found {}",
            quote(literal.spelling())
        );
        return cx.error("bad_constant", span, message);
    }
    let ty = literal.ty();
    if ty == FloatType::BFloat {
        cx.require(Releases::since(19), span, "a `bfloat` constant");
    }
    let spelt_as = match literal.spelling().as_bytes() {
        [b'0', b'x', b'H', ..] => Some(FloatType::Half),
        [b'0', b'x', b'R', ..] => Some(FloatType::BFloat),
        [b'0', b'x', b'K', ..] => Some(FloatType::X86Fp80),
        [b'0', b'x', b'L', ..] => Some(FloatType::Fp128),
        [b'0', b'x', b'M', ..] => Some(FloatType::PpcFp128),
        _ => None,
    };
    match spelt_as {
        Some(other) if other != ty => {
            let message = format!(
                "these are the bits of a `{}`, not of a `{}`",
                other.keyword(),
                ty.keyword()
            );
            cx.error("bad_constant", span, message);
        }
        Some(FloatType::Half | FloatType::BFloat)
            if cx.must_be(Releases::since(22))
                && u16::from_str_radix(&literal.spelling()["0xH".len()..], 16).is_err() =>
        {
            cx.error("bad_constant", span, format!("a `{}` has 16 bits", ty.keyword()));
        }
        None if matches!(ty, FloatType::X86Fp80 | FloatType::Fp128 | FloatType::PpcFp128) => {
            let message = format!("llc reads a `{}` only as its own bits", ty.keyword());
            cx.error("bad_constant", span, message);
        }
        None if literal.to_f64().is_some_and(|value| !holds_exactly(ty, value)) => {
            let message = format!("a `{}` cannot hold this number exactly", ty.keyword());
            cx.error("bad_constant", span, message);
        }
        _ => {}
    }
}

fn holds_exactly(ty: FloatType, value: f64) -> bool {
    // The bits of the fraction, and the highest exponent.
    let (fraction, highest) = match ty {
        FloatType::Half => (10, 15),
        FloatType::BFloat => (7, 127),
        FloatType::Float => (23, 127),
        _ => return true,
    };
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    let spare = (value.to_bits() | 1 << 52).trailing_zeros() as i32;
    let lost_to_subnormal = (1 - highest - exponent).max(0);
    value == 0.0
        || (exponent <= highest || !value.is_finite()) && spare >= 52 - fraction + lost_to_subnormal
}

/// Checks a constant of the IR as far as its first word, which llc needs to be its type.
pub(super) fn check_typed(cx: &mut Context, constant: &str, span: Span) {
    let constant = constant.trim();
    let has_type = constant.starts_with(|c: char| c.is_ascii_alphabetic() || "<[{%".contains(c));
    if !has_type || constant.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        let message = format!("expected a type and a value, found {}", quote(constant));
        cx.error("bad_constant", span, message);
    }
}
