//! One spelling for each constant.

use crate::model::{FloatLiteral, FloatType, IntLiteral, Keyword};

pub(crate) fn integer(literal: IntLiteral) -> IntLiteral {
    literal.to_i128().map_or(literal, |value| IntLiteral::new(literal.bits(), value))
}

pub(crate) fn float(literal: FloatLiteral) -> FloatLiteral {
    let bits = |prefix| u16::from_str_radix(literal.spelling().strip_prefix(prefix)?, 16).ok();
    let bfloat = bits("0xR").map(|bits| f32::from_bits(u32::from(bits) << 16).into());
    // A NaN stays as it is written, for the sake of its payload.
    let value = match bits("0xH").map(half).or(bfloat).or(literal.to_f64()) {
        Some(value) if value.is_finite() => format!("{value:?}"),
        _ => match literal.spelling().strip_prefix("0x") {
            Some(digits) => format!("0x{}", digits.to_ascii_uppercase()),
            None => return literal,
        },
    };
    FloatLiteral::new(literal.ty(), &value).unwrap_or(literal)
}

fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// An IR constant with single spaces, and each typed number in it respelt.
pub(crate) fn constant(text: &str) -> String {
    if text.contains('"') {
        return text.trim().to_owned();
    }
    let (mut respelt, mut previous) = (String::new(), "");
    for piece in text.split_inclusive(|c: char| c.is_whitespace() || ",<>[]{}()".contains(c)) {
        let word = piece.trim_end_matches(|c: char| c.is_whitespace() || ",<>[]{}()".contains(c));
        if !word.is_empty() {
            let needs_space = !respelt.is_empty() && !respelt.ends_with(['<', '[', '{', '(']);
            respelt.push_str(if needs_space { " " } else { "" });
            respelt.push_str(number(previous, word).unwrap_or(word));
            previous = word;
        }
        respelt.push_str(piece[word.len()..].trim());
    }
    respelt
}

fn number(ty: &str, spelling: &str) -> Option<&'static str> {
    if let Some(ty) = FloatType::from_keyword(ty) {
        return Some(float(FloatLiteral::new(ty, spelling)?).spelling());
    }
    let bits = ty.strip_prefix('i')?.parse().ok()?;
    Some(integer(IntLiteral::as_written(bits, spelling)).spelling())
}
