//! RISC-V.

mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::dumps::Dumps;

pub(super) static BACKEND: Backend = Backend {
    name: "riscv",
    architectures: &["riscv*"],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps { triples: &[("riscv64", &[])], ..Dumps::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::RiscV),
    ..Backend::UNKNOWN
};
