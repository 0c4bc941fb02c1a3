//! SystemZ.

mod rules;
mod semantics;

use super::Backend;
use crate::target::upgrades::Upgrades;

pub(super) static BACKEND: Backend = Backend {
    name: "systemz",
    architectures: &["s390x", "systemz"],
    tables: include_bytes!("tables.bin"),
    upgrades: Upgrades {
        opcodes: &[(16, "MemBarrier", "MEMBARRIER")],
        names: &[(13, "csr_systemz", "csr_systemz_elf")],
        ..Upgrades::NONE
    },
    rules: rules::RULES,
    semantics: Some(&semantics::SystemZ),
    ..Backend::UNKNOWN
};
