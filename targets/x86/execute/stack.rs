//! What moves the stack pointer, and the saving of variadic arguments.

use super::op::{Op, Source};
use super::registers::Gpr;

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let bits = op.pointer_bits();
    let (pointer, frame) = (Gpr::Sp.low(bits), Gpr::Bp.low(bits));
    let (top, slot) = (op.get(pointer), bits / 8);
    match op.name() {
        "LEAVE" | "LEAVE64" => {
            op.set(frame, op.load(op.get(frame), bits));
            op.set(pointer, op.get(frame) + slot);
        }
        // A probe only touches the pages that are allocated.
        "STACKALLOC_W_PROBING"
        | "DYN_ALLOCA_32"
        | "DYN_ALLOCA_64"
        | "WIN_ALLOCA_32"
        | "WIN_ALLOCA_64" => {
            op.set(pointer, top - op.input(0, bits));
        }
        "PROBED_ALLOCA_32" | "PROBED_ALLOCA_64" => op.write(0, top - op.input(1, bits)),
        "VASTART_SAVE_XMM_REGS" => {
            let [count, Source::Memory { address, .. }, start, ref registers @ ..] = op.sources[..]
            else {
                return None;
            };
            let (has_any, address) = (op.value(count, 8).ne(0), address + op.number(start)?);
            for (&register, offset) in registers.iter().zip((0u32..).step_by(16)) {
                op.store_if(has_any, address + offset, op.value(register, 128));
            }
        }
        _ => match op
            .sized()
            .filter(|it| it.1 == bits)
            .map(|it| it.0)
            .or((op.head == "PUSH").then_some("PUSH"))?
        {
            // Older releases call the push of an immediate on i386 `PUSHi32`.
            "PUSH" if op.head != "PUSH" || op.form == "i32" => {
                let [value] = op.values(bits)?;
                op.store(top - slot, value);
                op.set(pointer, top - slot);
            }
            "POP" if op.defs == 1 => {
                op.set(pointer, top + slot);
                op.write(0, op.load(top, bits));
            }
            _ => return None,
        },
    }
    Some(())
}
