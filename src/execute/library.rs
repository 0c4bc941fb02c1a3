//! The functions that a compiler calls in the place of an instruction, or expands in the place of a
//! call. Each is lowered like an instruction, with its arguments where the C convention has them.

use super::{Inst, Value};

/// Says what the function that `inst` is named after does, if it is one of those.
pub(super) fn lower(inst: Inst<'_>, _passes_floats: bool) -> Option<()> {
    let mut call = Call { inst, integers: 0, stack_bytes: 0 };
    match inst.name() {
        "memcpy" | "memmove" => {
            let [to, from, size] = [(); 3].map(|()| call.word());
            inst.copy_memory(to, from, size);
            call.give(to)
        }
        "memset" => {
            let [to, byte, size] = [(); 3].map(|()| call.word());
            inst.fill_memory(to, byte, size);
            call.give(to)
        }
        "bzero" | "__bzero" => {
            inst.fill_memory(call.word(), inst.constant(0, 8), call.word());
            Some(())
        }
        "memcmp" | "bcmp" => {
            let order = inst.compare_memory(call.word(), call.word(), call.word());
            call.give(order.sext(inst.pointer_bits()))
        }
        _ => None,
    }
}

/// Hands out the arguments in order.
struct Call<'a> {
    inst: Inst<'a>,
    integers: usize,
    stack_bytes: u64,
}

impl<'a> Call<'a> {
    /// The next argument, which is as wide as a pointer.
    fn word(&mut self) -> Value<'a> {
        let (inst, processor) = (self.inst, self.inst.processor());
        let register =
            processor.each_named(processor.convention.integer_arguments).nth(self.integers);
        self.integers += 1;
        register.map(|it| inst.get(it)).unwrap_or_else(|| {
            let offset = processor.return_address_bytes() + self.stack_bytes;
            self.stack_bytes += u64::from(inst.pointer_bits() / 8);
            inst.load(inst.get(processor.stack_pointer) + offset, inst.pointer_bits())
        })
    }

    fn give(self, result: Value<'a>) -> Option<()> {
        let processor = self.inst.processor();
        self.inst.set(processor.each_named(processor.convention.integer_results).next()?, result);
        Some(())
    }
}
