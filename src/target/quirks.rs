//! What shared code must know about a target, and its tables do not say.

use super::machine::Features;
use crate::model::{Instruction, Register};

pub(crate) struct Quirks {
    /// The CPU that the first part of a triple names.
    pub cpu_in_triple: fn(&str) -> Option<String>,
    /// The size of a pointer, from the architecture's proper name, the triple and an address space.
    pub pointer_bits: fn(&str, &str, u32) -> Option<u32>,
    pub narrowed_register: Option<NarrowedRegister>,
    /// Opcodes that list registers as written, although every value in them lives on.
    pub harmless_writers: &'static [&'static str],
    /// Attributes of an IR function that change how many registers its allocator has.
    pub budget_attributes: &'static [&'static str],
    /// Whether such an attribute can free the named register, which a plain function reserves.
    pub budget_may_free: fn(&str) -> bool,
    /// The address space of stack objects, if it is not the default one.
    pub stack_address_space: Option<u32>,
    /// The address space of the constant pool, jump tables and the GOT, likewise.
    pub constant_address_space: Option<u32>,
    /// The custom pseudo source values that are not in the default address space.
    pub custom_address_spaces: &'static [(&'static str, u32)],
    /// Whether an instruction is what a `COPY` becomes, although its opcode is not marked as a move.
    pub is_copy: fn(&Instruction) -> bool,
    /// The no-ops that align the start of a function, longest first.
    pub nops: &'static [&'static [u8]],
}

impl Quirks {
    pub(crate) const NONE: Self = Self {
        cpu_in_triple: |_| None,
        pointer_bits: |_, _, _| None,
        narrowed_register: None,
        harmless_writers: &[],
        budget_attributes: &[],
        budget_may_free: |_| false,
        stack_address_space: None,
        constant_address_space: None,
        custom_address_spaces: &[],
        is_copy: |_| false,
        nops: &[],
    };
}

/// An implicit operand that llc reads as `wide`, and turns into `narrow` on some subtargets.
#[derive(Clone, Copy)]
pub(crate) struct NarrowedRegister {
    pub wide: &'static str,
    pub narrow: &'static str,
    /// What messages call those subtargets.
    pub mode: &'static str,
    /// Whether llc narrows the register on this CPU, with these features.
    pub applies: fn(&str, &Features) -> bool,
}

/// The register that is the operand at `index`, if it is one.
pub(crate) fn register_at(instruction: &Instruction, index: usize) -> Option<Register> {
    Some(instruction.operands.get(index)?.as_register()?.register)
}

/// 64 or 32, as the architecture's name says, for pointers into the default address space.
pub(crate) fn pointer_bits_by_name(architecture: &str, _triple: &str, space: u32) -> Option<u32> {
    (space == 0).then_some(if architecture.contains("64") { 64 } else { 32 })
}
