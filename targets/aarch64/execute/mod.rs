//! What the instructions of little-endian AArch64 compute. SVE and SME are not known, nor are the
//! extensions that the oracle's emulator lacks, such as CSSC and MOPS.
//!
//! An opcode's name spells its operation, its width and its form, as in `ADDS` `X` `rs`. So each file
//! takes apart the names of its own families, and gives `None` for the others.

mod atomics;
mod control;
mod flags;
mod float;
mod generic;
mod integer;
mod memory;
mod neon;
mod outline_atomics;
mod registers;
mod symbols;
mod system;

use crate::execute::{Atomicity, Convention, Fields, Inst, Isa, NanRule, Value};
use crate::model::{Function, OperandKind};
use crate::target::machine::Machine;

pub(super) struct AArch64;

impl Isa for AArch64 {
    fn convention(&self, machine: &Machine<'_>) -> Option<Convention> {
        const INTEGERS: &[&str] = &["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"];
        const FLOATS: &[&str] = &["q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7"];
        let is_usual = |it: &str| !it.ends_with("_be") && machine.pointer_bits(0) == Some(64);
        machine.architecture().is_none_or(is_usual).then_some(Convention {
            pointer_bits: 64,
            words: registers::WORDS,
            stack_pointer: "sp",
            stack_alignment: 16,
            least_stack_alignment: 16,
            link_register: Some("lr"),
            integer_arguments: INTEGERS,
            float_arguments: FLOATS,
            has_positional_arguments: false,
            integer_results: INTEGERS,
            float_results: FLOATS,
            exception_registers: ["x0", "x1"],
            thread_pointers: &[],
            thread_address_space: None,
            has_total_store_order: false,
            nans: NanRule::SignallingFirst,
        })
    }

    fn register(&self, name: &str, _: &Convention) -> Option<Fields> {
        registers::named(name)
    }

    fn lower(&self, inst: Inst<'_>) -> Option<()> {
        if inst.name().starts_with("G_") {
            return generic::lower(inst);
        }
        let families = [
            integer::lower,
            memory::lower,
            control::lower,
            symbols::lower,
            float::lower,
            neon::lower,
            // Ahead of the atomics, which would read `DMB` as an update of a byte.
            system::lower,
            atomics::lower,
        ];
        families.iter().find_map(|lower| lower(inst))
    }

    fn atomicity(&self, inst: Inst<'_>) -> Atomicity {
        atomics::atomicity(inst)
    }

    /// Only `-aarch64-redzone` gives one. A dump does not tell.
    fn red_zone(&self, _: &Machine<'_>, function: &Function) -> u64 {
        let info = function.properties().get("machineFunctionInfo").and_then(|it| it.as_map());
        if info.and_then(|it| it.get("hasRedZone")?.as_bool()) == Some(false) { 0 } else { 128 }
    }

    /// As after `ADDVv8i8v`, whose byte is read as an `i32`, or before `UCVTFv1i64` of a narrow load.
    fn widens_by_insertion(&self, inst: Inst<'_>) -> bool {
        let Some(OperandKind::SubRegisterIndex(index)) = inst.kind(3) else { return false };
        matches!((index.as_str(), inst.bits(0)), ("bsub" | "hsub", _) | ("ssub", 64))
    }

    fn lower_routine(&self, inst: Inst<'_>) -> Option<()> {
        outline_atomics::lower(inst)
    }

    fn relocate<'a>(&self, inst: Inst<'a>, operand: usize) -> Option<Value<'a>> {
        symbols::relocate(inst, operand)
    }
}

/// An immediate that counts or selects something, and so is small.
fn field(inst: Inst<'_>, operand: usize) -> Option<u32> {
    u16::try_from(inst.immediate(operand)?).ok().map(u32::from)
}

/// Splits `ADDSXrs` into `ADDS`, 64 and `rs`.
fn split_at_width(name: &str) -> Option<(&str, u32, &str)> {
    let (mnemonic, rest) = name.split_at(name.rfind(['W', 'X'])?);
    Some((mnemonic, if rest.starts_with('W') { 32 } else { 64 }, &rest[1..]))
}

/// Splits `SMAX` or `UMAX` into whether it is signed, and `MAX`.
fn split_sign(mnemonic: &str) -> Option<(bool, &str)> {
    Some((mnemonic.starts_with('S'), mnemonic.strip_prefix(['S', 'U'])?))
}

/// The width that a letter such as the `D` of `LDRDui` stands for.
fn letter_bits(letter: &str) -> Option<u32> {
    Some(match letter {
        "B" | "b" => 8,
        "H" | "h" => 16,
        "W" | "S" | "s" => 32,
        "X" | "D" | "d" => 64,
        "Q" | "q" => 128,
        _ => return None,
    })
}
