//! RISC-V.

mod execute;
mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::model::{Instruction, Register};
use crate::target::dumps::Dumps;
use crate::target::quirks::{Quirks, pointer_bits_by_name, register_at};

pub(super) static BACKEND: Backend = Backend {
    name: "riscv",
    architectures: &["riscv*"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits: pointer_bits_by_name, is_copy, ..Quirks::NONE },
    dumps: Dumps { triples: &[("riscv64", &[])], ..Dumps::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::RiscV),
    isa: Some(&execute::RiscV),
    ..Backend::UNKNOWN
};

/// `mv` is an alias of `addi`, and `fmv` of `fsgnj`.
fn is_copy(instruction: &Instruction) -> bool {
    let [first, second] = [1, 2].map(|index| register_at(instruction, index));
    let addend = instruction.operands.get(2).and_then(|it| it.as_immediate());
    match &*instruction.opcode {
        "ADDI" => addend == Some(0) && first.is_some_and(|it| it != Register::physical("x0")),
        "FSGNJ_H" | "FSGNJ_S" | "FSGNJ_D" => first == second,
        opcode => matches!(opcode, "VMV1R_V" | "VMV2R_V" | "VMV4R_V" | "VMV8R_V"),
    }
}
