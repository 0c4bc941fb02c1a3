//! AArch64.

mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::quirks::{Quirks, pointer_bits_by_name};

pub(super) static BACKEND: Backend = Backend {
    name: "aarch64",
    architectures: &["aarch64*", "arm64*"],
    subarchitectures: &["arm64e", "arm64ec"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits, ..Quirks::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::AArch64),
    ..Backend::UNKNOWN
};

/// `arm64_32` and the ILP32 ABI have narrow pointers.
fn pointer_bits(architecture: &str, triple: &str, space: u32) -> Option<u32> {
    let is_narrow = architecture.ends_with("_32") || triple.contains("ilp32");
    pointer_bits_by_name(architecture, triple, space).map(|bits| if is_narrow { 32 } else { bits })
}
