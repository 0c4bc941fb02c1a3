//! AArch64.

mod execute;
mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::model::{Instruction, Register};
use crate::target::quirks::{Quirks, register_at};

pub(super) static BACKEND: Backend = Backend {
    name: "aarch64",
    architectures: &["aarch64*", "arm64*"],
    subarchitectures: &["arm64e", "arm64ec"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits, is_copy, nops: &[b"\x1f\x20\x03\xd5"], ..Quirks::NONE },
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

/// `mov` between registers is an alias of `orr`.
fn is_copy(instruction: &Instruction) -> bool {
    let [first, second] = [1, 2].map(|index| register_at(instruction, index));
    let is_zero =
        |it: Option<Register>| ["wzr", "xzr"].map(|it| Some(Register::physical(it))).contains(&it);
    let shift = instruction.operands.get(3).and_then(|it| it.as_immediate());
    match &*instruction.opcode {
        "ORRWrs" | "ORRXrs" | "ORRWrr" | "ORRXrr" => {
            is_zero(first) && !is_zero(second) && shift.unwrap_or(0) == 0
        }
        "ORRv8i8" | "ORRv16i8" | "ORR_ZZZ" => first == second,
        opcode => matches!(opcode, "FMOVHr" | "FMOVSr" | "FMOVDr"),
    }
}
