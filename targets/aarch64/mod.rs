//! AArch64.

mod execute;
mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::quirks::Quirks;

pub(super) static BACKEND: Backend = Backend {
    name: "aarch64",
    architectures: &["aarch64*", "arm64*"],
    subarchitectures: &["arm64e", "arm64ec"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits, ..Quirks::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::AArch64),
    isa: Some(&execute::AArch64),
    ..Backend::UNKNOWN
};

/// `arm64_32` has narrow pointers. So has the ILP32 ABI, but not in every spelling of the triple.
fn pointer_bits(architecture: &str, triple: &str, space: u32) -> Option<u32> {
    let bits = if architecture.ends_with("_32") { 32 } else { 64 };
    (space == 0 && !triple.contains("ilp32")).then_some(bits)
}
