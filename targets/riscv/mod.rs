//! RISC-V.

mod execute;
mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::quirks::{Quirks, pointer_bits_by_name};

pub(super) static BACKEND: Backend = Backend {
    name: "riscv",
    architectures: &["riscv*"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits: pointer_bits_by_name, ..Quirks::NONE },
    dumps: Dumps { triples: &[("riscv64", &[])], ..Dumps::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::RiscV),
    isa: Some(&execute::RiscV),
    ..Backend::UNKNOWN
};
