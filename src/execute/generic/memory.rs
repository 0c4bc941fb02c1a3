//! Loads and stores, `G_MEMCPY` and its kin, and allocations on the stack.

use super::unspecified::require;
use crate::execute::op::{Inexact, Mark};
use crate::execute::{Inst, Value};
use crate::model::{MemoryFlag, MemorySize, Type};

pub(super) fn lower<'a>(inst: Inst<'a>, opcode: &str) -> Option<()> {
    let stack_pointer = inst.processor().stack_pointer;
    let size = |operand| inst.read(operand).zext(inst.pointer_bits());
    if opcode.starts_with("MEM") {
        // Two aligned ranges may be unable to overlap in part, and a target relies on that.
        for operand in &inst.instruction().memory {
            let low_bits = operand.align.unwrap_or(1).saturating_sub(1);
            require(inst, || (inst.read(usize::from(operand.access.loads())) & low_bits).eq(0));
        }
    }
    match opcode {
        "LOAD" | "SEXTLOAD" | "ZEXTLOAD" => load(inst, opcode, address(inst))?,
        "STORE" => store(inst, 0, address(inst))?,
        "INDEXED_LOAD" | "INDEXED_SEXTLOAD" | "INDEXED_ZEXTLOAD" => {
            load(inst, opcode, index(inst, 1)?)?
        }
        "INDEXED_STORE" => store(inst, 1, index(inst, 0)?)?,
        "MEMCPY" | "MEMCPY_INLINE" => copy_apart(inst, inst.read(0), inst.read(1), size(2)),
        "MEMMOVE" => inst.copy_memory(inst.read(0), inst.read(1), size(2)),
        "MEMSET" | "MEMSET_INLINE" => inst.fill_memory(inst.read(0), inst.read(1), size(2)),
        "BZERO" => inst.fill_memory(inst.read(0), inst.constant(0, 8), size(1)),
        "PREFETCH" => {}
        "STACKSAVE" => inst.write(0, inst.get(stack_pointer)),
        "STACKRESTORE" => inst.set(stack_pointer, inst.read(inst.operand_count().checked_sub(1)?)),
        "DYN_STACKALLOC" => {
            let address = (inst.get(stack_pointer) - size(1)) & -inst.immediate(2)?.max(1);
            inst.mark(Mark::Allocation, &[address, size(1)]);
            inst.set(stack_pointer, address);
            inst.write(0, address);
        }
        _ => return None,
    }
    // A target may make any volatile accesses of those, or none, if it calls the library.
    let is_volatile =
        inst.instruction().memory.iter().any(|it| it.flags.contains(MemoryFlag::Volatile));
    if is_volatile && (opcode.starts_with("MEM") || opcode == "BZERO") {
        inst.mark(Mark::Inexact(Inexact::Promise), &[]);
    }
    Some(())
}

/// Does as `memcpy`, whose two ranges are the same or do not overlap.
pub(in crate::execute) fn copy_apart<'a>(
    inst: Inst<'a>,
    to: Value<'a>,
    from: Value<'a>,
    size: Value<'a>,
) {
    require(inst, || to.eq(from) | !((to - from).ult(size) | (from - to).ult(size)));
    inst.copy_memory(to, from, size);
}

/// Whether the instruction's address is an offset from the thread pointer, as that of x86's stack guard is.
pub(super) fn is_in_thread(inst: Inst<'_>) -> bool {
    let space = inst.convention().thread_address_space;
    space.is_some() && inst.instruction().memory.iter().any(|it| it.address_space == space)
}

fn address(inst: Inst<'_>) -> Value<'_> {
    if is_in_thread(inst) { inst.thread_pointer() + inst.read(1) } else { inst.read(1) }
}

/// The width that the memory operand states.
pub(super) fn accessed_bits(inst: Inst<'_>) -> Option<u32> {
    inst.memory_bits(inst.instruction().memory.first()?)
}

/// Writes back the new base of an indexed access, and gives the address.
fn index(inst: Inst<'_>, def: usize) -> Option<Value<'_>> {
    let base = inst.read(2);
    let moved = base + inst.read(3).sext(base.bits());
    inst.write(def, moved);
    Some(if inst.immediate(4)? == 0 { base } else { moved })
}

/// How many parts of a register operand are each extended or truncated on their own, with the width
/// of one in the register and in memory.
fn parts(inst: Inst<'_>, operand: usize) -> Option<(u32, u32, u32)> {
    let (bits, accessed, (lane, count)) =
        (inst.bits(operand), accessed_bits(inst)?, inst.lanes(operand)?);
    match inst.instruction().memory.first()?.size {
        _ if count == 1 || accessed == bits || accessed == bits.next_multiple_of(8) => {
            Some((1, bits, accessed))
        }
        MemorySize::Type(Type::Vector { lanes, .. }) if lanes == count => {
            Some((count, lane, accessed / count))
        }
        _ => None,
    }
}

fn load<'a>(inst: Inst<'a>, opcode: &str, address: Value<'a>) -> Option<()> {
    let (count, bits, stored) = parts(inst, 0)?;
    let (used, bytes) = (count * stored, inst.load(address, (count * stored).next_multiple_of(8)));
    if used < bytes.bits() {
        // Only a store of the same type may have written these bytes, and LLVM pads that with zeros.
        require(inst, || (bytes >> used).eq(0));
    }
    let extend = |part: Value<'a>| match opcode.trim_start_matches("INDEXED_") {
        _ if bits <= stored => part.low(bits),
        "SEXTLOAD" => part.sext(bits),
        "ZEXTLOAD" => part.zext(bits).infected_by(part),
        _ => part.anyext(bits),
    };
    inst.write(0, bytes.low(used).map(stored, extend));
    Some(())
}

fn store<'a>(inst: Inst<'a>, operand: usize, address: Value<'a>) -> Option<()> {
    let (_, bits, stored) = parts(inst, operand)?;
    let value = inst.read(operand).map(bits, |it| it.zext(stored));
    inst.store(
        address,
        match value.bits().next_multiple_of(8) - value.bits() {
            0 => value,
            padding => value.concat(inst.constant(0, padding).undefine()),
        },
    );
    Some(())
}
