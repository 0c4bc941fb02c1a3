//! What the instructions of x86-64 and i386 do.
//!
//! An opcode's name gives its family and its width, and its operands show whether a load is folded
//! in. So one meaning serves `ADD8rr` and `LOCK_ADD64mi32`, however a release spells their forms.

mod address;
mod arithmetic;
mod atomics;
mod bits;
mod control;
mod flags;
mod moves;
mod op;
mod registers;
mod shifts;
mod stack;
mod vector;
mod x87;

use crate::execute::{Atomicity, Convention, Field, Fields, Inst, Isa, NanRule, Value};
use crate::model::{Function, Register};
use crate::target::machine::{ClassId, Machine};
use op::Op;

pub(super) struct X86;

const I386: Convention = Convention {
    pointer_bits: 32,
    words: registers::WORDS,
    stack_pointer: "esp",
    stack_alignment: 16,
    least_stack_alignment: 4,
    link_register: None,
    integer_arguments: &[],
    float_arguments: &[],
    has_positional_arguments: false,
    integer_results: &["eax", "edx"],
    float_results: &["fp0", "fp1", "ymm0"],
    exception_registers: ["eax", "edx"],
    thread_pointers: &[],
    thread_address_space: Some(256),
    has_total_store_order: true,
    nans: NanRule::First,
};

const SYSTEM_V: Convention = Convention {
    pointer_bits: 64,
    stack_pointer: "rsp",
    least_stack_alignment: 16,
    thread_address_space: Some(257),
    integer_arguments: &["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
    float_arguments: &["ymm0", "ymm1", "ymm2", "ymm3", "ymm4", "ymm5", "ymm6", "ymm7"],
    integer_results: &["rax", "rdx"],
    float_results: &["ymm0", "ymm1", "fp0", "fp1"],
    exception_registers: ["rax", "rdx"],
    ..I386
};

const WIN64: Convention = Convention {
    integer_arguments: &["rcx", "rdx", "r8", "r9"],
    float_arguments: &["ymm0", "ymm1", "ymm2", "ymm3"],
    has_positional_arguments: true,
    ..SYSTEM_V
};

impl Isa for X86 {
    fn convention(&self, machine: &Machine<'_>) -> Option<Convention> {
        const WINDOWS: [&str; 5] = ["windows", "win32", "mingw", "cygwin", "uefi"];
        match machine.pointer_bits(0)? {
            32 => Some(I386),
            _ if WINDOWS.iter().any(|it| machine.subtarget().triple.contains(it)) => Some(WIN64),
            _ => Some(SYSTEM_V),
        }
    }

    fn register(&self, name: &str, _: &Convention) -> Option<Fields> {
        registers::named(name)
    }

    fn lower(&self, inst: Inst<'_>) -> Option<()> {
        // A family that does not know an opcode declines before it has written anything.
        let families = [
            control::lower,
            stack::lower,
            moves::lower,
            arithmetic::lower,
            shifts::lower,
            bits::lower,
            atomics::lower,
            vector::lower,
            x87::lower,
        ];
        let op = Op::decode(inst)?;
        families.iter().find_map(|family| family(&op))
    }

    fn atomicity(&self, inst: Inst<'_>) -> Atomicity {
        atomics::atomicity(inst.name())
    }

    /// Windows has none, but a function there may ask for System V's convention.
    fn red_zone(&self, machine: &Machine<'_>, _: &Function) -> u64 {
        if machine.architecture().is_some_and(|it| it.ends_with("86")) { 0 } else { 128 }
    }

    fn pending_pic_base(&self, function: &Function) -> Option<Register> {
        address::pending_pic_base(function)
    }

    fn presets(&self) -> &[(Field, u64)] {
        &[(registers::X87_CONTROL, x87::DEFAULT_CONTROL)]
    }

    fn converting_copy<'a>(&self, inst: Inst<'a>) -> Option<Value<'a>> {
        x87::converting_copy(inst)
    }

    fn kept_bits(&self, machine: &Machine<'_>, class: ClassId) -> Option<u32> {
        if machine.class_name(class).starts_with("rfp") {
            Some(80)
        } else {
            machine.class_bits(class)
        }
    }

    fn relocate<'a>(&self, inst: Inst<'a>, operand: usize) -> Option<Value<'a>> {
        address::relocate(inst, operand)
    }
}
