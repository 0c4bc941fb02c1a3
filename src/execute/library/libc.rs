//! `memcpy` and its kin.

use super::Call;
use crate::execute::generic::memory::copy_apart;

pub(super) fn lower(mut call: Call<'_>, name: &str) -> Option<()> {
    let inst = call.inst;
    let result = match name {
        "memcpy" | "mempcpy" | "memmove" | "memset" => {
            let [to, source, size] = [(); 3].map(|()| call.word());
            match name {
                "memset" => inst.fill_memory(to, source, size),
                "memmove" => inst.copy_memory(to, source, size),
                _ => copy_apart(inst, to, source, size),
            }
            if name == "mempcpy" { to + size } else { to }
        }
        "bzero" | "__bzero" => {
            inst.fill_memory(call.word(), inst.constant(0, 8), call.word());
            return Some(());
        }
        "memcmp" | "bcmp" => inst.compare_memory(call.word(), call.word(), call.word()),
        // There is one thread, so the variable's entry in the global offset table has its address.
        "__tls_get_addr" => inst.load(call.word(), inst.pointer_bits()),
        _ => return None,
    };
    call.give(result)
}
