//! AArch64.

mod rules;
mod semantics;
mod upgrades;

use super::Backend;

pub(super) static BACKEND: Backend = Backend {
    name: "aarch64",
    architectures: &["aarch64*", "arm64*"],
    subarchitectures: &["arm64e", "arm64ec"],
    tables: include_bytes!("tables.bin"),
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::AArch64),
    ..Backend::UNKNOWN
};
