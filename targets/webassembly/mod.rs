//! WebAssembly.

mod rules;

use super::Backend;
use crate::target::upgrades::Upgrades;

pub(super) static BACKEND: Backend = Backend {
    name: "webassembly",
    architectures: &["wasm*", "webassembly"],
    tables: include_bytes!("tables.bin"),
    upgrades: Upgrades {
        opcodes: &[
            (20, "LOAD_*_I8x16_*", "LOAD_*_8_*"),
            (20, "LOAD_*_I16x8_*", "LOAD_*_16_*"),
            (20, "LOAD_*_I32x4_*", "LOAD_*_32_*"),
            (20, "LOAD_*_I64x2_*", "LOAD_*_64_*"),
        ],
        ..Upgrades::NONE
    },
    rules: rules::RULES,
    ..Backend::UNKNOWN
};
