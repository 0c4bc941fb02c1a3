//! Types, alignments and constants that are out of range, or that llc reads otherwise.

use super::context::{Context, TRUNK};
use crate::Diagnostic;
use crate::model::{
    FloatLiteral, FloatType, IntLiteral, Keyword, Releases, ScalarType, Span, Type,
};
use crate::support::diagnostic::quote;

/// LLVM packs a low-level type into bit fields of these widths.
const MAX_BITS: u32 = (1 << 16) - 1;
const MAX_LANES: u32 = (1 << 16) - 1;
const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The most that any release allows. Later ones allow half.
const MAX_INT_BITS: u32 = (1 << 24) - 1;

pub(super) fn check_type(cx: &mut Context, ty: Type, within: Span) {
    let (element, lanes, is_scalable) = match ty {
        Type::Scalar(scalar) => (scalar, None, false),
        Type::Vector { lanes, element, scalable } => (element, Some(lanes), scalable),
    };
    let place = |cx: &Context| cx.narrow(within, &ty.to_string());
    let fault = match element {
        _ if cx.may_be(TRUNK) => return,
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
        _ => return cx.require(TRUNK, place(cx), &format!("the type `{ty}`")),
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
    if !(1..=MAX_INT_BITS).contains(&literal.bits()) {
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
                && spelling.parse::<f64>().is_ok()
        }
    }
}

pub(super) fn check_float(cx: &mut Context, literal: FloatLiteral, span: Span) {
    if cx.may_be(TRUNK) {
        return;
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
    let is_rounded = |value: f64| value.is_finite() && f64::from(value as f32) != value;
    match spelt_as {
        Some(other) if other != ty => {
            let message = format!(
                "these are the bits of a `{}`, not of a `{}`",
                other.keyword(),
                ty.keyword()
            );
            cx.error("bad_constant", span, message);
        }
        None if ty == FloatType::Float && literal.to_f64().is_some_and(is_rounded) => {
            cx.error("bad_constant", span, "a `float` cannot hold this number exactly");
        }
        _ => {}
    }
}
