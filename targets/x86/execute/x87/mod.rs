//! The x87 unit, on both sides of the stackifier.
//!
//! A register always has 80 bits, even one of the class `rfp32`. The control word is heeded only where
//! LLVM changes it, to truncate; whatever else is computed under a changed one is undefined.

mod depth;
mod pseudos;
mod stack;

pub(super) use depth::{pass_results, receive_results};

use super::flags::{CF, Flags, PF, SF, ZF, condition};
use super::op::Op;
use super::registers::{Gpr, X87_CONTROL, X87_STATUS};
use super::vector::to_integer;
use crate::execute::{FloatUnit, Format, Inst, NanRule, Rounding, Value};

/// All exceptions masked, 64 bits of precision, and rounding to nearest.
pub(super) const DEFAULT_CONTROL: u64 = 0x037f;
const TOWARD_ZERO: u64 = 0x0c00;

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    match op.name() {
        "WAIT" => {}
        "FNSTCW16m" => op.store(op.memory()?, op.get(X87_CONTROL)),
        "FLDCW16m" => op.set(X87_CONTROL, op.load(op.memory()?, 16)),
        "G_FNSTCW16" => op.store(op.read(0), op.get(X87_CONTROL)),
        "G_FLDCW16" => op.set(X87_CONTROL, op.load(op.read(0), 16)),
        "G_FILD" => {
            let integer = op.load(op.read(1), op.memory_bits(op.instruction().memory.first()?)?);
            op.write(0, op.float(Format::with_bits(op.bits(0))?).of_integer(integer, true));
        }
        "G_FIST" => {
            let value = widen(op, op.read(0))?;
            op.store(
                op.read(1),
                rounded(op, value, op.memory_bits(op.instruction().memory.first()?)?),
            );
        }
        "FNSTSW16r" => op.set(Gpr::A.low(16), op.get(X87_STATUS)),
        "SAHF" => {
            let byte = op.get(Gpr::A.high_byte());
            [(CF, 0), (PF, 2), (ZF, 6), (SF, 7)]
                .into_iter()
                .for_each(|(flag, at)| op.set(flag, byte.bit(at)));
        }
        _ => return pseudos::lower(op).or_else(|| stack::lower(op)),
    }
    Some(())
}

/// GlobalISel copies a `float` or a `double` straight to or from `$fp0`, which converts it.
pub(super) fn converting_copy(inst: Inst<'_>) -> Option<Value<'_>> {
    let generic = usize::from(inst.ty(0).is_none());
    inst.physical(1 - generic).filter(|it| it.starts_with("fp") && inst.ty(generic).is_some())?;
    let [to, from] = [0, 1].map(|it| Format::with_bits(inst.bits(it)));
    let (to, from) = to.zip(from).filter(|_| to != from)?;
    inst.exceed_precision();
    Some(inst.float(from).convert(inst.read(1), to))
}

fn unit(op: &Op<'_>) -> FloatUnit {
    op.float(Format::X87).nans(NanRule::Largest)
}

/// `result`, which holds only under the default control word.
fn by_default<'a>(op: &Op<'a>, result: Value<'a>) -> Value<'a> {
    result.undefined_if(op.get(X87_CONTROL).ne(DEFAULT_CONTROL))
}

fn widen<'a>(op: &Op<'a>, float: Value<'a>) -> Option<Value<'a>> {
    Some(if float.bits() == 80 {
        float
    } else {
        op.float(Format::with_bits(float.bits())?).convert(float, Format::X87)
    })
}

fn load<'a>(op: &Op<'a>, bits: u32, is_integer: bool) -> Option<Value<'a>> {
    let value = op.load(op.memory()?, bits);
    if is_integer { Some(unit(op).of_integer(value, true)) } else { widen(op, value) }
}

/// The integer that `value` rounds to under the control word.
fn rounded<'a>(op: &Op<'a>, value: Value<'a>, bits: u32) -> Value<'a> {
    let truncates = op.get(X87_CONTROL).eq(DEFAULT_CONTROL | TOWARD_ZERO);
    truncates
        .select(truncated(op, value, bits), by_default(op, to_integer(unit(op), value, bits, true)))
}

fn truncated<'a>(op: &Op<'a>, value: Value<'a>, bits: u32) -> Value<'a> {
    to_integer(unit(op).rounding(Rounding::TowardZero), value, bits, true)
}

fn store<'a>(op: &Op<'a>, mnemonic: &str, value: Value<'a>, bits: u32) -> Option<()> {
    let stored = match mnemonic {
        "IST" => rounded(op, value, bits),
        "ISTT" => truncated(op, value, bits),
        _ if bits == 80 => value,
        _ => by_default(op, unit(op).convert(value, Format::with_bits(bits)?)),
    };
    op.store(op.memory()?, stored);
    Some(())
}

fn unary<'a>(op: &Op<'a>, mnemonic: &str, a: Value<'a>) -> Option<Value<'a>> {
    match mnemonic {
        "CHS" => Some(unit(op).neg(a)),
        "ABS" => Some(unit(op).abs(a)),
        "SQRT" => Some(by_default(op, unit(op).sqrt(a))),
        _ => None,
    }
}

fn binary<'a>(op: &Op<'a>, mnemonic: &str, a: Value<'a>, b: Value<'a>) -> Option<Value<'a>> {
    let unit = unit(op);
    let result = match mnemonic {
        "ADD" => unit.add(a, b),
        "MUL" => unit.mul(a, b),
        "SUB" => unit.sub(a, b),
        "SUBR" => unit.sub(b, a),
        "DIV" => unit.div(a, b),
        "DIVR" => unit.div(b, a),
        _ => {
            const CONDITIONS: [(&str, i64); 8] = [
                ("B", 2),
                ("NB", 3),
                ("E", 4),
                ("NE", 5),
                ("BE", 6),
                ("NBE", 7),
                ("P", 10),
                ("NP", 11),
            ];
            let (_, code) =
                CONDITIONS.into_iter().find(|it| mnemonic.strip_prefix("CMOV") == Some(it.0))?;
            return Some(condition(**op, code)?.select(b, a));
        }
    };
    Some(by_default(op, result))
}

/// Compares into the flags or else into the status word, where `SAHF` finds the same three bits.
fn compare<'a>(op: &Op<'a>, a: Value<'a>, b: Value<'a>, sets_flags: bool) -> Option<()> {
    let flags = Flags::compare_floats(**op, unit(op), a, b);
    match sets_flags {
        true => flags.write(**op),
        false => op.set(
            X87_STATUS,
            op.undefined(16)
                .insert(8, flags.carry?)
                .insert(10, flags.parity?)
                .insert(14, flags.zero?),
        ),
    }
    Some(())
}
