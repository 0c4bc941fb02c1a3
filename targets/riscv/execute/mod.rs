//! What the scalar instructions of RV32 and RV64 do.

mod addresses;
mod atomics;
mod control;
mod floats;
mod integers;
mod memory;
mod registers;
mod selects;

use crate::execute::{Atomicity, Convention, Fields, Inst, Isa, NanRule, Value};
use crate::target::machine::Machine;

pub(super) struct RiscV;

impl Isa for RiscV {
    fn convention(&self, machine: &Machine<'_>) -> Option<Convention> {
        let is_big_endian = machine.architecture().is_some_and(|it| it.ends_with("be"));
        (!is_big_endian).then_some(Convention {
            pointer_bits: machine.pointer_bits(0)?,
            words: registers::WORDS,
            stack_pointer: "x2",
            stack_alignment: 16,
            // That of `ilp32e` and `lp64e`.
            least_stack_alignment: u64::from(machine.pointer_bits(0)? / 8),
            link_register: Some("x1"),
            integer_arguments: &["x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17"],
            float_arguments: &[
                "f10_d", "f11_d", "f12_d", "f13_d", "f14_d", "f15_d", "f16_d", "f17_d",
            ],
            has_positional_arguments: false,
            integer_results: &["x10", "x11"],
            float_results: &["f10_d", "f11_d"],
            exception_registers: ["x10", "x11"],
            thread_pointers: &["x4"],
            thread_address_space: None,
            has_total_store_order: machine.subtarget().features_of(None).setting("ztso")
                == Some(true),
            nans: NanRule::Canonical,
        })
    }

    fn register(&self, name: &str, convention: &Convention) -> Option<Fields> {
        registers::named(name, convention.pointer_bits).map(|it| [it].into())
    }

    fn lower(&self, inst: Inst<'_>) -> Option<()> {
        // The compressed instructions that share a name with another also share its operands.
        let name = inst.name().strip_prefix("C_").unwrap_or(inst.name());
        let families = [
            control::lower,
            memory::lower,
            addresses::lower,
            selects::lower,
            atomics::lower,
            floats::lower,
            integers::lower,
        ];
        families.iter().find_map(|lower| lower(inst, name))
    }

    fn atomicity(&self, inst: Inst<'_>) -> Atomicity {
        atomics::atomicity(inst)
    }

    fn relocate<'a>(&self, inst: Inst<'a>, operand: usize) -> Option<Value<'a>> {
        addresses::relocate(inst, operand)
    }
}

/// An operand in XLEN bits.
fn word(inst: Inst<'_>, operand: usize) -> Value<'_> {
    inst.input(operand, inst.pointer_bits())
}

/// Writes the first def, an integer register. Narrower results are extended with their signs.
fn give<'a>(inst: Inst<'a>, result: Value<'a>) -> Option<()> {
    inst.write(0, result.sext(inst.pointer_bits()));
    Some(())
}
