//! Ordered, exclusive and read-modify-write accesses. With one thread, an exclusive store succeeds.

use super::letter_bits;
use crate::execute::{Atomicity, Inst, Value};
use crate::model::Ordering;

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let name = inst.name();
    if let Some(size) = name.strip_prefix("CMP_SWAP_") {
        return compare_and_swap_pseudo(inst, size.split('_').next()?.parse().ok()?);
    }
    let (mnemonic, size) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let (input, bits) = (|operand, bits| inst.input(operand, bits), letter_bits(size)?);
    if !matches!(size, "B" | "H" | "W" | "X") {
        return None;
    }
    match mnemonic {
        "LDAR" | "LDAPR" | "LDLAR" | "LDXR" | "LDAXR" => load(inst, 1, input(1, 64), bits),
        "LDXP" | "LDAXP" => load(inst, 2, input(2, 64), bits),
        "STLR" | "STLLR" => inst.store(input(1, 64), input(0, bits)),
        "STXR" | "STLXR" => store_exclusive(inst, input(2, 64), input(1, bits)),
        "STXP" | "STLXP" => {
            store_exclusive(inst, input(3, 64), input(1, bits).concat(input(2, bits)));
        }
        _ => {
            let unordered = mnemonic.strip_suffix('L').unwrap_or(mnemonic);
            let old = match unordered.strip_suffix('A').unwrap_or(unordered) {
                "CAS" => compare_and_swap(inst, input(3, 64), input(1, bits), input(2, bits)),
                "CASP" => compare_and_swap(inst, input(3, 64), inst.read(1), inst.read(2)),
                operation => read_modify_write(inst, operation, input(2, 64), input(1, bits))?,
            };
            inst.write(0, old.zext(inst.bits(0)));
        }
    }
    Some(())
}

pub(super) fn atomicity(inst: Inst<'_>) -> Atomicity {
    const UPDATES: [&str; 10] =
        ["CAS", "SWP", "LDADD", "LDCLR", "LDEOR", "LDSET", "LDSMAX", "LDSMIN", "LDUMAX", "LDUMIN"];
    let name = inst.name();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    match UPDATES.iter().find_map(|it| name.strip_prefix(it)) {
        Some(suffix) => {
            // A load into the zero register does not acquire, unless it is that of a `CAS`.
            let is_dropped = matches!(inst.physical(0), Some("wzr" | "xzr")) && !starts(&["CAS"]);
            Atomicity::new(suffix.contains('A') && !is_dropped, suffix.contains('L'), true)
        }
        None if starts(&["CMP_SWAP_"]) => Atomicity::FULL,
        None if starts(&["LDAP"]) => Atomicity { load: Ordering::Acquire, ..Atomicity::RELAXED },
        None => Atomicity::new(starts(&["LDA"]), starts(&["STL"]), starts(&["STX", "STLX"])),
    }
}

/// Loads so many `bits` into each of the first operands.
pub(super) fn load<'a>(inst: Inst<'a>, registers: u32, address: Value<'a>, bits: u32) {
    for (operand, value) in inst.load(address, bits * registers).lanes(bits).iter().enumerate() {
        inst.write(operand, value.zext(inst.bits(operand)));
    }
}

pub(super) fn store_exclusive<'a>(inst: Inst<'a>, address: Value<'a>, value: Value<'a>) {
    inst.store(address, value);
    inst.write(0, inst.constant(0, 32));
}

/// Gives the old value.
pub(super) fn read_modify_write<'a>(
    inst: Inst<'a>,
    operation: &str,
    address: Value<'a>,
    value: Value<'a>,
) -> Option<Value<'a>> {
    let combine: fn(Value<'a>, Value<'a>) -> Value<'a> = match operation {
        "SWP" => |_, new| new,
        "LDADD" => |old, it| old + it,
        "LDCLR" => |old, it| old & !it,
        "LDEOR" => |old, it| old ^ it,
        "LDSET" => |old, it| old | it,
        "LDSMAX" => |old, it| old.max(it, true),
        "LDSMIN" => |old, it| old.min(it, true),
        "LDUMAX" => |old, it| old.max(it, false),
        "LDUMIN" => |old, it| old.min(it, false),
        _ => return None,
    };
    let old = inst.load(address, value.bits());
    inst.store(address, combine(old, value));
    Some(old)
}

/// Gives the old value.
pub(super) fn compare_and_swap<'a>(
    inst: Inst<'a>,
    address: Value<'a>,
    expected: Value<'a>,
    new: Value<'a>,
) -> Value<'a> {
    let old = inst.load(address, new.bits());
    inst.store_if(old.eq(expected), address, new);
    old
}

/// The operands are the old value, a scratch register, the address, the expected and the new value.
/// A value of 128 bits takes two.
fn compare_and_swap_pseudo(inst: Inst<'_>, bits: u32) -> Option<()> {
    let (registers, part) = if bits == 128 { (2, 64) } else { (1, bits) };
    let value = |first| inst.join((first..first + registers).map(|it| inst.input(it, part)));
    let address = inst.input(registers + 1, 64);
    let old = compare_and_swap(inst, address, value(registers + 2), value(2 * registers + 2));
    for (operand, value) in old.lanes(part).iter().enumerate() {
        inst.write(operand, value.zext(inst.bits(operand)));
    }
    Some(())
}
