//! Testing, counting and gathering bits, with BMI, BMI2 and CRC32.

use super::flags::Flags;
use super::op::{Op, Source};
use super::registers;
use crate::execute::Value;

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let (mnemonic, bits) = op.sized()?;
    let undefined = Flags::undefined(**op);
    let of_bmi = |result| Flags::of(result).parity(op.undefined(1));
    let (result, flags) = match mnemonic {
        "BT" | "BTS" | "BTR" | "BTC" | "BTS_RM" | "BTR_RM" | "BTC_RM" => {
            return test_bit(op, &mnemonic[2..], bits);
        }
        "BSF" | "BSR" => return scan(op, mnemonic == "BSF", bits),
        "LZCNT" => op
            .values(bits)
            .map(|[a]| (a.leading_zeros(), undefined.carry(a.eq(0)).zero(a.sign())))?,
        "TZCNT" => op
            .values(bits)
            .map(|[a]| (a.trailing_zeros(), undefined.carry(a.eq(0)).zero(a.bit(0))))?,
        "POPCNT" => {
            op.values(bits).map(|[a]| (a.count_ones(), Flags::cleared(**op).zero(a.eq(0))))?
        }
        "BSWAP" if bits > 16 => {
            op.values(bits).map(|[a]| (a.reverse_lanes(8), Flags::default()))?
        }
        "ANDN" => op.values(bits).map(|[a, b]| (!a & b, of_bmi(!a & b)))?,
        "BLSI" => op.values(bits).map(|[a]| (a & -a, of_bmi(a & -a).carry(a.ne(0))))?,
        "BLSR" => op.values(bits).map(|[a]| (a & (a - 1), of_bmi(a & (a - 1)).carry(a.eq(0))))?,
        "BLSMSK" => op.values(bits).map(|[a]| (a ^ (a - 1), of_bmi(a ^ (a - 1)).carry(a.eq(0))))?,
        "BZHI" => {
            let [a, index] = op.values(bits)?;
            let result = keep_low(a, index.low(8));
            (result, of_bmi(result).carry(!index.low(8).ult(bits)))
        }
        "BEXTR" => {
            let [a, control] = op.values(bits)?;
            let result = keep_low(a >> control.low(8), control.extract(8, 8));
            (result, Flags { sign: undefined.sign, ..of_bmi(result) })
        }
        "PDEP" => op.values(bits).map(|[a, mask]| (deposit(a, mask), Flags::default()))?,
        "PEXT" => op.values(bits).map(|[a, mask]| (extract(a, mask), Flags::default()))?,
        "CRC" => {
            let [sum, data] = op.sources()?;
            let data = op.value(data, op.form.rsplit(['r', 'm']).next()?.parse().ok()?);
            (crc32c(op.value(sum, 32), data).zext(op.bits(0)), Flags::default())
        }
        _ => return None,
    };
    flags.write(**op);
    op.give(result)
}

fn scan(op: &Op<'_>, is_forward: bool, bits: u32) -> Option<()> {
    // Since LLVM 20, a first source says what a zero gives.
    let [fallback, a] =
        op.values(bits).or_else(|| op.values(bits).map(|[a]| [op.undefined(bits), a]))?;
    let index = if is_forward { a.trailing_zeros() } else { a.leading_zeros() ^ (bits - 1) };
    Flags::undefined(**op).zero(a.eq(0)).write(**op);
    match op.physical(0).and_then(registers::named) {
        // A zero leaves the register unwritten, so it keeps its upper half.
        Some(fields) if bits == 32 => {
            let whole = fields[0].part(0, 64);
            op.set(whole, a.eq(0).select(op.get(whole).insert(0, fallback), index.zext(64)));
        }
        _ => op.write(0, a.eq(0).select(fallback, index)),
    }
    Some(())
}

fn test_bit(op: &Op<'_>, change: &str, bits: u32) -> Option<()> {
    let [mut base, index] = op.sources()?;
    let (is_immediate, index) = (op.number(index).is_some(), op.value(index, bits));
    // An index in a register reaches any bit of memory.
    if let (Source::Memory { address, .. }, false) = (&mut base, is_immediate) {
        *address = *address + index.ashr(bits.ilog2()).sext(op.pointer_bits()) * (bits / 8);
    }
    let (a, index) = (op.value(base, bits), index.low(bits.ilog2()));
    Flags { zero: None, ..Flags::undefined(**op) }.carry((a >> index).bit(0)).write(**op);
    let bit = a.constant(1) << index;
    let result = match change.chars().next() {
        None => return Some(()),
        Some('S') => a | bit,
        Some('R') => a & !bit,
        Some(_) => a ^ bit,
    };
    match base {
        Source::Memory { address, .. } => op.store(address, result),
        Source::Operand(_) => op.write(0, result),
    }
    Some(())
}

fn keep_low<'a>(a: Value<'a>, count: Value<'a>) -> Value<'a> {
    a & !(a.constant(-1) << count)
}

fn deposit<'a>(mut a: Value<'a>, mask: Value<'a>) -> Value<'a> {
    mask.map(1, |is_set| {
        let bit = a.bit(0) & is_set;
        a = a >> is_set;
        bit
    })
}

fn extract<'a>(a: Value<'a>, mask: Value<'a>) -> Value<'a> {
    let take =
        |high: Value<'a>, at| (high << mask.bit(at)) | (a.bit(at) & mask.bit(at)).zext(a.bits());
    (0..a.bits()).rev().fold(a.constant(0), take)
}

fn crc32c<'a>(sum: Value<'a>, data: Value<'a>) -> Value<'a> {
    const POLYNOMIAL: u32 = 0x82f6_3b78;
    data.lanes(1)
        .into_iter()
        .fold(sum, |sum, bit| (sum >> 1) ^ ((sum.bit(0) ^ bit).sext(32) & POLYNOMIAL))
}
