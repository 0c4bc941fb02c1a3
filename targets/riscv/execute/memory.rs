//! Loads and stores, and the `va_list`, which is one pointer.

use super::registers::give_float;
use super::{give, word};
use crate::execute::{Inst, Value};

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    match name {
        "SB" | "SH" | "SW" | "SD" | "FSH" | "FSW" | "FSD" => {
            inst.store(address(inst, 1), inst.read(0).low(size(name)?))
        }
        "FLH" | "FLW" | "FLD" => give_float(inst, inst.load(address(inst, 1), size(name)?))?,
        "PREFETCH_I" | "PREFETCH_R" | "PREFETCH_W" => {}
        "G_VASTART" => inst.store(word(inst, 0), variadic_arguments(inst)?),
        "G_INTRINSIC_W_SIDE_EFFECTS" if inst.intrinsic(0)? == "llvm.va_copy" => {
            inst.store(word(inst, 1), inst.load(word(inst, 2), inst.pointer_bits()));
        }
        _ => give(inst, load_integer(inst, name, 1, inst.constant(1, 1))?)?,
    }
    Some(())
}

/// The width that the last letter of `name` stands for.
pub(super) fn size(name: &str) -> Option<u32> {
    "BHWD".find(name.chars().last()?).map(|at| 8 << at)
}

/// What the load `name` gives if `condition` holds, from the operands at `base`.
pub(super) fn load_integer<'a>(
    inst: Inst<'a>,
    name: &str,
    base: usize,
    condition: Value<'a>,
) -> Option<Value<'a>> {
    let (bits, is_signed) = match name {
        "LB" | "LH" | "LW" | "LD" => (size(name)?, true),
        "LBU" | "LHU" | "LWU" => (size(name.strip_suffix('U')?)?, false),
        _ => return None,
    };
    Some(inst.load_if(condition, address(inst, base), bits).extend(inst.pointer_bits(), is_signed))
}

fn address(inst: Inst<'_>, base: usize) -> Value<'_> {
    word(inst, base) + word(inst, base + 1)
}

/// The frame indices of fixed objects are negative, and their ids count from the lowest.
fn variadic_arguments(inst: Inst<'_>) -> Option<Value<'_>> {
    let function = inst.function();
    let index: i32 = function
        .properties()
        .get("machineFunctionInfo")?
        .as_map()?
        .get("varArgsFrameIndex")?
        .as_int()?;
    let count = function.fixed_stack_objects().map(|it| it.id).max()?.checked_add(1)?;
    inst.fixed_object(count.checked_add_signed(index)?)
}
