//! What NEON does to one lane of integers.

use super::super::{integer, split_sign};
use crate::execute::Value;

/// One lane of the result, from one lane of each input. An accumulator is the first input.
pub(super) fn compute<'a>(mnemonic: &str, inputs: &[Value<'a>]) -> Option<Value<'a>> {
    let bits = inputs.first()?.bits();
    let (half, mask) = (bits / 2, |holds: Value<'a>| holds.sext(bits));
    // The `R` of `RSHRN` or `SQRDMULH`.
    let rounds = mnemonic.trim_start_matches("SQ").starts_with('R');
    Some(match (mnemonic, inputs) {
        ("CLS" | "CLZ" | "RBIT", &[a]) => integer::unary(mnemonic, a)?,
        ("CNT", &[a]) => a.count_ones(),
        ("ABS", &[a]) => a.abs(),
        ("NEG", &[a]) => a.constant(0) - a,
        ("SQNEG", &[a]) => a.constant(0).saturating_sub(a, true),
        ("SQABS", &[a]) => a.abs().saturate(bits, false, true),
        ("XTN", &[a]) => a.low(half),
        ("SQXTUN", &[a]) => a.saturate(half, true, false),
        ("SHLL", &[a]) => a.constant(0).concat(a),

        ("ADD", &[a, b]) => a + b,
        ("SUB", &[a, b]) => a - b,
        ("MUL", &[a, b]) => a * b,
        ("MLA", &[sum, a, b]) => sum + a * b,
        ("MLS", &[sum, a, b]) => sum - a * b,
        ("PMUL", &[a, b]) => a.carryless_mul(b).low(bits),
        ("PMULL", &[a, b]) => a.carryless_mul(b),
        ("ADDHN" | "RADDHN", &[a, b]) => right(a + b, a.constant(half), false, rounds).low(half),
        ("SUBHN" | "RSUBHN", &[a, b]) => right(a - b, a.constant(half), false, rounds).low(half),
        ("SUQADD", &[a, b]) => (a.sext(bits + 2) + b.zext(bits + 2)).saturate(bits, true, true),
        ("USQADD", &[a, b]) => (a.zext(bits + 2) + b.sext(bits + 2)).saturate(bits, true, false),

        ("CMEQ", &[a, b]) => mask(a.eq(b)),
        ("CMTST", &[a, b]) => mask((a & b).ne(0)),
        ("CMGT", &[a, b]) | ("CMLT", &[b, a]) => mask(b.slt(a)),
        ("CMGE", &[a, b]) | ("CMLE", &[b, a]) => mask(!a.slt(b)),
        ("CMHI", &[a, b]) => mask(b.ult(a)),
        ("CMHS", &[a, b]) => mask(!a.ult(b)),

        ("SHL", &[a, by]) => a << by,
        ("SLI", &[old, a, by]) => a << by | old & !(a.constant(-1) << by),
        ("SRI", &[old, a, by]) => a >> by | old & !(a.constant(-1) >> by),
        ("SQSHLU", &[a, by]) => a.sign().select(a.constant(0), saturating_left(a, by, false)),
        ("SHRN" | "RSHRN", &[a, by]) => right(a, by, false, rounds).low(half),
        ("SQSHRUN" | "SQRSHRUN", &[a, by]) => {
            right(a, by, true, rounds).saturate(half, true, false)
        }

        ("SQDMULL", &[a, b]) => doubled_product(a, b),
        ("SQDMLAL", &[sum, a, b]) => sum.saturating_add(doubled_product(a, b), true),
        ("SQDMLSL", &[sum, a, b]) => sum.saturating_sub(doubled_product(a, b), true),
        ("SQDMULH" | "SQRDMULH", &[a, b]) => add_high(a.constant(0), product(a, b, true), rounds),
        ("SQRDMLAH", &[sum, a, b]) => add_high(sum, product(a, b, true), true),
        ("SQRDMLSH", &[sum, a, b]) => add_high(sum, !product(a, b, true) + 1, true),
        ("USDOT", &[sum, unsigned, signed]) | ("SUDOT", &[sum, signed, unsigned]) => {
            sum + dot(unsigned, false, signed, true)
        }
        _ => {
            let (is_signed, stem) = split_sign(mnemonic)?;
            signed_or_unsigned(stem, is_signed, inputs)?
        }
    })
}

/// The operations that come with an `S` or a `U` before their `stem`.
fn signed_or_unsigned<'a>(stem: &str, is_signed: bool, inputs: &[Value<'a>]) -> Option<Value<'a>> {
    let bits = inputs.first()?.bits();
    let rounds = stem.trim_start_matches('Q').starts_with('R');
    let wide = |it: Value<'a>| it.extend(it.bits() * 2, is_signed);
    let distance = |a: Value<'a>, b: Value<'a>| a.less(b, is_signed).select(b - a, a - b);
    let sum_of_halves = |it: Value<'a>| wide(it.low(bits / 2)) + wide(it.high(bits / 2));
    Some(match (stem, inputs) {
        ("MAX", &[a, b]) => a.max(b, is_signed),
        ("MIN", &[a, b]) => a.min(b, is_signed),
        ("QADD", &[a, b]) => a.saturating_add(b, is_signed),
        ("QSUB", &[a, b]) => a.saturating_sub(b, is_signed),
        ("QXTN", &[a]) => a.saturate(bits / 2, is_signed, is_signed),
        ("HADD" | "RHADD", &[a, b]) => (wide(a) + wide(b) + rounds).extract(1, bits),
        ("HSUB", &[a, b]) => (wide(a) - wide(b)).extract(1, bits),
        ("ABD", &[a, b]) => distance(a, b),
        ("ABDL", &[a, b]) => distance(a, b).zext(bits * 2),
        ("ABA" | "ABAL", &[sum, a, b]) => sum + distance(a, b).zext(bits),

        ("ADDL", &[a, b]) => wide(a) + wide(b),
        ("SUBL", &[a, b]) => wide(a) - wide(b),
        ("ADDW", &[a, b]) => a + wide(b),
        ("SUBW", &[a, b]) => a - wide(b),
        ("MULL", &[a, b]) => product(a, b, is_signed),
        ("MLAL", &[sum, a, b]) => sum + product(a, b, is_signed),
        ("MLSL", &[sum, a, b]) => sum - product(a, b, is_signed),
        ("ADDLP", &[a]) => sum_of_halves(a),
        ("ADALP", &[sum, a]) => sum + sum_of_halves(a),
        ("DOT", &[sum, a, b]) => sum + dot(a, is_signed, b, is_signed),

        ("SHLL", &[a, by]) => wide(a) << by,
        ("SHR" | "RSHR", &[a, by]) => right(a, by, is_signed, rounds),
        ("SRA" | "RSRA", &[sum, a, by]) => sum + right(a, by, is_signed, rounds),
        ("QSHRN" | "QRSHRN", &[a, by]) => {
            right(a, by, is_signed, rounds).saturate(bits / 2, is_signed, is_signed)
        }
        // The low byte is the amount. A negative one shifts right.
        ("SHL" | "RSHL" | "QSHL" | "QRSHL", &[a, by]) => {
            let by = by.low(8);
            let left =
                if stem.starts_with('Q') { saturating_left(a, by, is_signed) } else { a << by };
            by.sign().select(right(a, !by + 1, is_signed, rounds), left)
        }
        _ => return None,
    })
}

/// `a` shifted right by at least one. If it `rounds`, the last bit to fall out is added.
fn right<'a>(a: Value<'a>, by: Value<'a>, is_signed: bool, rounds: bool) -> Value<'a> {
    let shift = |by| if is_signed { a.ashr(by) } else { a >> by };
    if rounds { shift(by) + (shift(by - 1) & 1) } else { shift(by) }
}

fn saturating_left<'a>(a: Value<'a>, by: Value<'a>, is_signed: bool) -> Value<'a> {
    let (shifted, ones) = (a << by, a.constant(-1));
    let limit = if is_signed { ones >> 1 ^ a.sign().sext(a.bits()) } else { ones };
    right(shifted, by, is_signed, false).eq(a).select(shifted, limit)
}

/// Of twice the width.
fn product<'a>(a: Value<'a>, b: Value<'a>, is_signed: bool) -> Value<'a> {
    a.extend(a.bits() * 2, is_signed) * b.extend(b.bits() * 2, is_signed)
}

fn doubled_product<'a>(a: Value<'a>, b: Value<'a>) -> Value<'a> {
    let product = product(a, b, true);
    product.saturating_add(product, true)
}

/// `sum` plus the upper half of twice `product`, saturated.
fn add_high<'a>(sum: Value<'a>, product: Value<'a>, rounds: bool) -> Value<'a> {
    let high = right(product, product.constant(sum.bits() - 1), true, rounds);
    (sum.sext(high.bits()) + high).saturate(sum.bits(), true, true)
}

/// The sum of the products of their bytes.
fn dot<'a>(a: Value<'a>, a_is_signed: bool, b: Value<'a>, b_is_signed: bool) -> Value<'a> {
    let products = a.zip(b, 8, |a, b| a.extend(32, a_is_signed) * b.extend(32, b_is_signed));
    products.reduce(32, |sum, it| sum + it)
}
