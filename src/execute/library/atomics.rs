//! The `__atomic_*` and `__sync_*` functions that have a size in their names.

use super::Call;
use crate::execute::generic::atomics::{compare_exchange, modify};

pub(super) fn lower(mut call: Call<'_>, name: &str) -> Option<()> {
    let (operation, bytes) =
        name.strip_prefix("__atomic_").or(name.strip_prefix("__sync_"))?.rsplit_once('_')?;
    let bits = 8 * bytes.parse().ok().filter(|it| [1, 2, 4, 8, 16].contains(it)).unwrap_or(0);
    (1..=2 * call.inst.pointer_bits()).contains(&bits).then_some(())?;
    call.expect_result(bits)?;
    let (inst, address) = (call.inst, call.word());
    let result = match operation {
        "load" => inst.load(address, bits),
        "store" => return call.integer(bits).map(|it| inst.store(address, it)),
        "val_compare_and_swap" => {
            compare_exchange(inst, address, call.integer(bits)?, call.integer(bits)?).0
        }
        "compare_exchange" => {
            let expected = call.word();
            let (old, succeeds) =
                compare_exchange(inst, address, inst.load(expected, bits), call.integer(bits)?);
            inst.store_if(!succeeds, expected, old);
            return call.give(succeeds.zext(32));
        }
        "exchange" | "lock_test_and_set" => modify(inst, "XCHG", address, call.integer(bits)?)?,
        _ => {
            let operation =
                operation.strip_prefix("fetch_and_").or(operation.strip_prefix("fetch_"))?;
            modify(inst, &operation.to_uppercase(), address, call.integer(bits)?)?
        }
    };
    call.give(result)
}
