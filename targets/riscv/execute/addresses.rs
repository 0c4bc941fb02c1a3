//! The addresses of symbols, and their relocations.
//!
//! There is no program counter. So the upper half of a PC-relative pair has the whole address, and the
//! lower half adds nothing.

use super::integers::upper_immediate;
use super::{give, registers, word};
use crate::execute::{Inst, Value};

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    let result = match name {
        "AUIPC" => inst.target_flags(1).next().map(|_| word(inst, 1))?,
        "PseudoLI" | "PseudoMovImm" => inst.constant(inst.immediate(1)?, 64),
        "PseudoMovAddr" => upper_immediate(inst, 1) + word(inst, 2),
        "PseudoLA" | "PseudoLLA" | "PseudoLGA" | "PseudoLA_TLSDESC" => inst.address(1)?,
        "PseudoLA_TLS_IE" => inst.address(1)? - inst.thread_pointer(),
        "PseudoLA_TLS_GD" => inst.got_entry(inst.address(1)?),
        "LOAD_STACK_GUARD" => inst.load(inst.stack_guard()?, inst.pointer_bits()),
        "PseudoAddTPRel" => word(inst, 1) + word(inst, 2),
        "PseudoTLSDESCCall" => {
            let descriptor = registers::named("x10", inst.pointer_bits())?;
            inst.set(descriptor, inst.load(inst.get(descriptor), inst.pointer_bits()));
            return Some(());
        }
        _ => return None,
    };
    give(inst, result)
}

pub(super) fn relocate(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    let (flag, bits) =
        (inst.target_flags(operand).next()?.strip_prefix("riscv-")?, inst.pointer_bits());
    if matches!(flag, "pcrel-lo" | "tlsdesc-load-lo" | "tlsdesc-add-lo") {
        return Some(inst.constant(0, bits));
    }
    let address = inst.address(operand)?;
    let from_thread = || address - inst.thread_pointer();
    Some(match flag {
        "hi" => (address + 0x800) >> 12,
        "lo" => address.low(12).sext(bits),
        "tprel-hi" => (from_thread() + 0x800) >> 12,
        "tprel-lo" => from_thread().low(12).sext(bits),
        "pcrel-hi" => address,
        "got-hi" | "tls-gd-hi" => inst.got_entry(address),
        "tls-got-hi" | "tlsdesc-hi" => inst.got_entry(from_thread()),
        _ => return None,
    })
}
