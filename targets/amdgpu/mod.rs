//! AMDGPU.
//!
//! ```
//! use mirkit::model::MemorySource;
//! use mirkit::target::amdgpu::Resource;
//!
//! let old_spelling = MemorySource::Custom("TargetCustom7".into());
//! assert_eq!(Resource::of(old_spelling), Some(Resource::Buffer));
//! ```

mod budget;
mod cpu;
mod delay;
mod dumps;
mod formatter;
mod occupancy;
mod resource;
mod rules;
mod semantics;
mod upgrades;
mod wait;

#[cfg(test)]
pub(crate) use formatter::Formatter;
pub use resource::Resource;

use super::Backend;
use crate::model::Instruction;
use crate::target::dumps::Dumps;
use crate::target::quirks::{NarrowedRegister, Quirks, register_at};

const CONSTANT_SPACE: u32 = 4;
const PRIVATE_SPACE: u32 = 5;

/// `SIInstrInfo::fixImplicitOperands`
const VCC: NarrowedRegister =
    NarrowedRegister { wide: "vcc", narrow: "vcc_lo", mode: "wave32", applies: cpu::is_wave32 };

#[allow(clippy::needless_update, reason = "a new part of `Backend` should not touch each target")]
pub(super) static BACKEND: Backend = Backend {
    name: "amdgpu",
    architectures: &["amdgcn", "amdgpu*"],
    subarchitectures: &["amdgpu6*", "amdgpu7*", "amdgpu8*", "amdgpu9*", "amdgpu1*"],
    tables: include_bytes!("tables.bin"),
    formatter: Some(&formatter::Formatter),
    quirks: Quirks {
        cpu_in_triple: cpu::in_triple,
        is_copy,
        pointer_bits: |_, _, space| [64, 64, 32, 32, 64, 32, 32].get(space as usize).copied(),
        narrowed_register: Some(VCC),
        budget_attributes: budget::ATTRIBUTES,
        budget_may_free: budget::may_free,
        stack_address_space: Some(PRIVATE_SPACE),
        constant_address_space: Some(CONSTANT_SPACE),
        custom_address_spaces: &[("BufferResource", CONSTANT_SPACE)],
        ..Quirks::NONE
    },
    dumps: Dumps { function_info: dumps::function_info, ..Dumps::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    occupancy: Some(occupancy::usage),
    semantics: Some(&semantics::Amdgpu),
    ..Backend::UNKNOWN
};

/// A move is a copy only if its source is a register, and not an immediate.
fn is_copy(instruction: &Instruction) -> bool {
    matches!(&*instruction.opcode, "S_MOV_B32" | "S_MOV_B64" | "V_MOV_B32_e32" | "V_MOV_B64_e32")
        && register_at(instruction, 1).is_some()
}
