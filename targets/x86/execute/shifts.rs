//! Shifts and rotations.

use super::flags::{CF, Flags};
use super::op::{Op, Source};
use super::registers::Gpr;
use crate::execute::Value;

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let (mnemonic, bits) = op.sized()?;
    match mnemonic {
        "SHL" | "SHR" | "SAR" | "ROL" | "ROR" | "RCL" | "RCR" => single(op, mnemonic, bits),
        "SHLD" | "SHRD" => double(op, mnemonic == "SHLD", bits),
        "SHLX" | "SHRX" | "SARX" | "RORX" | "SHLDROT" | "SHRDROT" => {
            let ([source], count) = operands(op, bits)?;
            op.give(shift(
                &mnemonic[..3],
                op.value(source, bits),
                count,
                mnemonic.ends_with("ROT"),
            )?)
        }
        _ => None,
    }
}

/// The sources ahead of the count, and the bits of the count that the processor heeds.
fn operands<'a, const N: usize>(op: &Op<'a>, bits: u32) -> Option<([Source<'a>; N], Value<'a>)> {
    let (&sources, rest) = op.sources.split_first_chunk()?;
    let count = match *rest {
        [count] => op.value(count, 8),
        [] if op.form.ends_with("CL") => op.get(Gpr::C.low(8)),
        [] if op.form.ends_with('1') => op.constant(1, 8),
        _ => return None,
    };
    Some((sources, count.low(if bits == 64 { 6 } else { 5 }).zext(8)))
}

fn shift<'a>(mnemonic: &str, a: Value<'a>, count: Value<'a>, wraps: bool) -> Option<Value<'a>> {
    Some(match (mnemonic, wraps) {
        ("ROL", _) | ("SHL", true) => a.rotate_left(count),
        ("ROR", _) | ("SHR", true) => a.rotate_right(count),
        ("SHL", _) => a << count,
        ("SHR", _) => a >> count,
        ("SAR", _) => a.ashr(count),
        _ => return None,
    })
}

fn single(op: &Op<'_>, mnemonic: &str, bits: u32) -> Option<()> {
    let ([source], count) = operands(op, bits)?;
    let a = op.value(source, bits);
    let result = match mnemonic {
        "RCL" if count.as_constant()? == 1 => op.get(CF).concat(a.low(bits - 1)),
        "RCR" if count.as_constant()? == 1 => a.high(bits - 1).concat(op.get(CF)),
        _ => shift(mnemonic, a, count, false)?,
    };
    let is_too_far = || !count.ult(bits);
    let carry = match mnemonic {
        "SHL" => (a << (count - 1)).sign().undefined_if(is_too_far()),
        "SHR" => (a >> (count - 1)).bit(0).undefined_if(is_too_far()),
        "SAR" => a.ashr(count - 1).bit(0),
        "ROL" => result.bit(0),
        "ROR" => result.sign(),
        "RCL" => a.sign(),
        _ => a.bit(0),
    };
    let others = if mnemonic.starts_with('R') { Flags::default() } else { Flags::of(result) };
    finish(op, a, count, result, others.carry(carry))
}

fn double(op: &Op<'_>, is_left: bool, bits: u32) -> Option<()> {
    let (sources, count) = operands(op, bits)?;
    let [a, fill] = sources.map(|it| op.value(it, bits));
    let (result, carry) = match is_left {
        true => (a.funnel_left(fill, count), (a << (count - 1)).sign()),
        false => (fill.funnel_right(a, count), (a >> (count - 1)).bit(0)),
    };
    if bits > 16 {
        return finish(op, a, count, result, Flags::of(result).carry(carry));
    }
    // Only here can the count reach the width.
    let is_too_far = count.greater(bits, false);
    let result = count.eq(bits).select(fill, result).undefined_if(is_too_far);
    finish(op, a, count, result, Flags::of(result).carry(carry.undefined_if(is_too_far)))
}

/// A count of zero leaves the flags alone. After a count of one, OF says whether the sign has changed.
fn finish<'a>(
    op: &Op<'a>,
    a: Value<'a>,
    count: Value<'a>,
    result: Value<'a>,
    flags: Flags<'a>,
) -> Option<()> {
    flags
        .overflow((a.sign() ^ result.sign()).undefined_if(count.ne(1)))
        .write_if(**op, count.ne(0));
    op.give(result)
}
