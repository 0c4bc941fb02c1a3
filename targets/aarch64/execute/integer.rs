//! Arithmetic, logic and moves on the general registers.

use super::flags::{Flags, condition};
use super::{field, letter_bits, split_at_width};
use crate::execute::{Inst, Value};

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let name = inst.name();
    let result = match name {
        "MOVi32imm" => inst.input(1, 32),
        "MOVi64imm" => inst.input(1, 64),
        "SMULHrr" | "UMULHrr" => inst.input(1, 64).mul_high(inst.input(2, 64), name == "SMULHrr"),
        "SMADDLrrr" | "UMADDLrrr" | "SMSUBLrrr" | "UMSUBLrrr" => {
            let [a, b] = [1, 2].map(|it| inst.input(it, 32).extend(64, name.starts_with('S')));
            if name.contains("ADD") { inst.input(3, 64) + a * b } else { inst.input(3, 64) - a * b }
        }
        _ if name.starts_with("CRC32") => {
            crc32(name.strip_suffix("rr")?, inst.input(1, 32), inst.read(2))?
        }
        _ => match split_at_width(name)? {
            (mnemonic @ ("CCMP" | "CCMN"), bits, "i" | "r") => {
                let [a, b] = [0, 1].map(|it| inst.input(it, bits));
                return Flags::of_arithmetic(a, b, mnemonic == "CCMP").1.write_conditionally(inst);
            }
            (mnemonic, bits, form) => compute(inst, mnemonic, bits, form)?,
        },
    };
    inst.write(0, result);
    Some(())
}

/// Sets the flags too, if the instruction does.
fn compute<'a>(inst: Inst<'a>, mnemonic: &str, bits: u32, form: &str) -> Option<Value<'a>> {
    let input = |operand| inst.input(operand, bits);
    let amount = || input(2).low(bits.ilog2());
    Some(match (mnemonic, form) {
        ("ADD" | "ADDS" | "SUB" | "SUBS", _) => {
            let b = match form {
                "ri" => input(2) << field(inst, 3)?,
                _ => second_register(inst, bits, form)?,
            };
            let (a, subtracts) = (input(1), mnemonic.starts_with("SUB"));
            if mnemonic.ends_with('S') {
                Flags::of_arithmetic(a, b, subtracts).1.write(inst);
            }
            if subtracts { inst.sub(a, b) } else { inst.add(a, b) }
        }
        ("ADC" | "ADCS" | "SBC" | "SBCS", "r") => {
            let b = if mnemonic.starts_with("SBC") { !input(2) } else { input(2) };
            let (sum, flags) = Flags::of_sum(input(1), b, Flags::read(inst).carry);
            if mnemonic.ends_with('S') {
                flags.write(inst);
            }
            sum
        }
        ("AND" | "ANDS" | "BIC" | "BICS" | "ORR" | "ORN" | "EOR" | "EON", _) => {
            let b = match form {
                "ri" => logical_immediate(inst, bits)?,
                _ => second_register(inst, bits, form)?,
            };
            let result = logic(mnemonic.trim_end_matches('S'), input(1), b)?;
            if mnemonic.ends_with('S') {
                Flags::of_logic(result).write(inst);
            }
            result
        }
        ("MOVZ", "i") => input(1) << field(inst, 2)?,
        ("MOVN", "i") => !(input(1) << field(inst, 2)?),
        ("MOVK", "i") => input(1).insert(field(inst, 3)?, inst.input(2, 16)),
        ("CSEL", "r") => condition(inst, 3)?.select(input(1), input(2)),
        ("CSINC", "r") => condition(inst, 3)?.select(input(1), input(2) + 1),
        ("CSINV", "r") => condition(inst, 3)?.select(input(1), !input(2)),
        ("CSNEG", "r") => condition(inst, 3)?.select(input(1), !input(2) + 1),
        ("MADD", "rrr") => input(3) + input(1) * input(2),
        ("MSUB", "rrr") => input(3) - input(1) * input(2),
        ("SDIV" | "UDIV", "r") => input(1).div_rem(input(2), mnemonic == "SDIV").0,
        ("LSLV", "r") => input(1) << amount(),
        ("LSRV", "r") => input(1) >> amount(),
        ("ASRV", "r") => input(1).ashr(amount()),
        ("RORV", "r") => input(1).rotate_right(amount().zext(bits)),
        ("EXTR", "rri") => input(2).concat(input(1)).extract(field(inst, 3)?, bits),
        ("UBFM" | "SBFM", "ri") => {
            let (part, offset) = bitfield(inst, 1, bits)?;
            part.extend(bits, mnemonic == "SBFM") << offset
        }
        ("BFM", "ri") => {
            let (part, offset) = bitfield(inst, 2, bits)?;
            input(1).insert(offset, part)
        }
        ("REV", "r") => input(1).reverse_lanes(8),
        ("REV16", "r") => input(1).map(16, |it| it.reverse_lanes(8)),
        ("REV32", "r") => input(1).map(32, |it| it.reverse_lanes(8)),
        ("CLS" | "CLZ" | "RBIT", "r") => unary(mnemonic, input(1))?,
        _ => return None,
    })
}

/// The operations on two values that general and vector registers share.
pub(super) fn logic<'a>(mnemonic: &str, a: Value<'a>, b: Value<'a>) -> Option<Value<'a>> {
    Some(match mnemonic {
        "AND" => a & b,
        "BIC" => a & !b,
        "ORR" => a | b,
        "ORN" => a | !b,
        "EOR" => a ^ b,
        "EON" => a ^ !b,
        _ => return None,
    })
}

/// Likewise, on one value.
pub(super) fn unary<'a>(mnemonic: &str, a: Value<'a>) -> Option<Value<'a>> {
    Some(match mnemonic {
        "CLS" => (a ^ a.ashr(1)).leading_zeros() - 1,
        "CLZ" => a.leading_zeros(),
        "RBIT" => a.reverse_bits(),
        _ => return None,
    })
}

/// Operand 2, shifted or extended as operand 3 says.
fn second_register<'a>(inst: Inst<'a>, bits: u32, form: &str) -> Option<Value<'a>> {
    match form {
        "rr" => Some(inst.input(2, bits)),
        "rs" => {
            let (value, shift) = (inst.input(2, bits), field(inst, 3)?);
            let amount = Some(shift & 63).filter(|&it| it < bits)?;
            match shift >> 6 {
                0 => Some(value << amount),
                1 => Some(value >> amount),
                2 => Some(value.ashr(amount)),
                3 => Some(value.concat(value).extract(amount, bits)),
                _ => None,
            }
        }
        "rx" | "rx64" => {
            let extend = field(inst, 3)?;
            let (kept, is_signed) = (8 << (extend >> 3 & 3), extend & 32 != 0);
            Some(inst.input(2, bits.min(kept)).extend(bits, is_signed) << (extend & 7))
        }
        _ => None,
    }
}

/// Operand 2 is `N:immr:imms`: a run of ones, rotated within an element that repeats.
fn logical_immediate(inst: Inst<'_>, bits: u32) -> Option<Value<'_>> {
    let encoded = field(inst, 2).filter(|&it| it < 1 << 13)?;
    let size = 1 << (encoded >> 12 << 6 | !encoded & 63).checked_ilog2()?;
    let (ones, rotation) = (encoded % size + 1, (encoded >> 6) % size);
    let element = inst.constant(-1, ones).zext(size);
    (ones < size && size <= bits)
        .then(|| element.concat(element).extract(rotation, size).splat(bits / size))
}

/// The bits that `immr` and `imms` take from the operand before them, and where those bits go.
fn bitfield(inst: Inst<'_>, source: usize, bits: u32) -> Option<(Value<'_>, u32)> {
    let position = |operand| field(inst, operand).filter(|&it| it < bits);
    let (value, rotation, top) =
        (inst.input(source, bits), position(source + 1)?, position(source + 2)?);
    Some(match top.checked_sub(rotation) {
        Some(span) => (value.extract(rotation, span + 1), 0),
        None => (value.low(top + 1), bits - rotation),
    })
}

/// `CRC32B` to `CRC32CX`, a bit at a time.
pub(super) fn crc32<'a>(mnemonic: &str, sum: Value<'a>, data: Value<'a>) -> Option<Value<'a>> {
    let size = mnemonic.strip_prefix("CRC32")?;
    let (polynomial, size): (u32, _) = match size.strip_prefix('C') {
        Some(size) => (0x82f6_3b78, size),
        None => (0xedb8_8320, size),
    };
    let step = |sum: Value<'a>, bit| sum >> 1 ^ (sum.bit(0) ^ data.bit(bit)).sext(32) & polynomial;
    Some((0..letter_bits(size)?).fold(sum, step))
}
