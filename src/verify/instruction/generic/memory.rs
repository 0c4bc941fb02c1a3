//! Loads, stores and the other opcodes that take an address.

use super::{Checked, Inst, Ty};
use crate::model::{Access, MemorySize, Ordering};
use crate::verify::{Finding, Location, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    match inst.opcode {
        "G_LOAD" | "G_STORE" | "G_ZEXTLOAD" | "G_SEXTLOAD" => access(inst),
        "G_MEMCPY" | "G_MEMMOVE" => transfer(inst).and_then(|()| tail_flag(inst)),
        "G_MEMCPY_INLINE" => transfer(inst),
        "G_MEMSET" | "G_BZERO" => {
            operands(inst, &[Access::Store], "needs one memory operand, a store")?;
            tail_flag(inst)
        }
        "G_PREFETCH" => {
            inst.expect_pointer(0)?;
            inst.expect_number(1, 0, 1).and(inst.expect_number(2, 0, 3))?;
            inst.expect_number(3, 0, 1)
        }
        "G_DYN_STACKALLOC" => {
            inst.expect_pointer(0).and(inst.expect(1, "a scalar", Ty::is_scalar))?;
            inst.immediate(2).map(drop)
        }
        "G_PTRAUTH_GLOBAL_VALUE" => inst.expect_pointer(1).map(drop),
        _ => Ok(()),
    }
}

fn access(inst: &Inst) -> Checked {
    inst.expect_pointer(1)?;
    let [memory] = &inst.instruction.memory[..] else {
        return inst.demand(false, Rule::MemoryAccess, "needs one memory operand");
    };
    let (stores, value) = (inst.opcode == "G_STORE", inst.ty(0)?);
    match memory.atomic.map(|it| it.ordering).filter(|_| inst.cx.since(15)) {
        Some(Ordering::Acquire | Ordering::AcquireRelease) if stores => {
            return fail(inst, 0, "a store cannot acquire".to_owned());
        }
        Some(Ordering::Release | Ordering::AcquireRelease) if !stores => {
            return fail(inst, 0, "a load cannot release".to_owned());
        }
        _ => {}
    }
    let Some(bits) = size(inst, 0).filter(|_| !value.is_scalable()) else { return Ok(()) };
    let room = value.bits()?;
    if inst.opcode.ends_with("EXTLOAD") && bits >= room {
        fail(inst, 0, format!("`{}` must read fewer bits than its {value} has", inst.opcode))
    } else if bits.div_ceil(8) > room.div_ceil(8) {
        fail(inst, 0, format!("this access of {bits} bits is larger than its value, a {value}"))
    } else {
        Ok(())
    }
}

/// The bits of a memory operand, if they are known and fixed.
fn size(inst: &Inst, index: usize) -> Option<u64> {
    match inst.instruction.memory[index].size {
        MemorySize::Type(ty) => Some(inst.typed(ty)).filter(|it| !it.is_scalable())?.bits().ok(),
        MemorySize::Bytes(bytes) => bytes.checked_mul(8),
        MemorySize::Unknown => None,
    }
}

fn transfer(inst: &Inst) -> Checked {
    operands(
        inst,
        &[Access::Store, Access::Load],
        "needs two memory operands, a store and a load",
    )?;
    match size(inst, 0).zip(size(inst, 1)) {
        Some((stored, loaded)) if stored.div_ceil(8) != loaded.div_ceil(8) => {
            fail(inst, 1, format!("this loads {loaded} bits, but {stored} are stored"))
        }
        _ => Ok(()),
    }
}

/// Each memory operand belongs to the pointer with the same index.
fn operands(inst: &Inst, wanted: &[Access], need: &str) -> Checked {
    let memory = &inst.instruction.memory;
    inst.demand(memory.iter().map(|it| &it.access).eq(wanted), Rule::MemoryAccess, need)?;
    for (index, operand) in memory.iter().enumerate() {
        let pointer = inst.expect_pointer(index)?;
        // Otherwise the IR says which space it is.
        let space = operand.address_space.or(operand.source.is_none().then_some(0));
        if let Some(space) = space.filter(|&space| Some(space) != pointer.space()) {
            let message =
                format!("this is in address space {space}, but its pointer is a {pointer}");
            return fail(inst, index, message);
        }
    }
    Ok(())
}

fn tail_flag(inst: &Inst) -> Checked {
    match inst.cx.since(13) {
        true => inst.expect_number(inst.description.operands.len() - 1, 0, 1),
        false => Ok(()),
    }
}

fn fail(inst: &Inst, index: usize, message: String) -> Checked {
    Finding::new(Rule::MemoryAccess, Location::Memory(inst.id, index), message).into()
}
