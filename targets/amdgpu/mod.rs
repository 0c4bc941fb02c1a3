//! AMDGPU.
//!
//! ```
//! use mirkit::model::MemorySource;
//! use mirkit::target::amdgpu::Resource;
//!
//! let old_spelling = MemorySource::Custom("TargetCustom7".into());
//! assert_eq!(Resource::of(old_spelling), Some(Resource::Buffer));
//! ```

mod delay;
mod dumps;
mod formatter;
mod resource;
mod rules;
mod semantics;
mod upgrades;
mod wait;

#[cfg(test)]
pub(crate) use formatter::Formatter;
pub use resource::Resource;

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::quirks::Quirks;

const CONSTANT_SPACE: u32 = 4;
const PRIVATE_SPACE: u32 = 5;

pub(super) static BACKEND: Backend = Backend {
    name: "amdgpu",
    architectures: &["amdgcn", "amdgpu*"],
    subarchitectures: &["amdgpu*"],
    tables: include_bytes!("tables.bin"),
    formatter: Some(&formatter::Formatter),
    quirks: Quirks {
        budget_attributes: &[
            "amdgpu-agpr-alloc",
            "amdgpu-flat-work-group-size",
            "amdgpu-num-sgpr",
            "amdgpu-num-vgpr",
            "amdgpu-waves-per-eu",
        ],
        stack_address_space: Some(PRIVATE_SPACE),
        constant_address_space: Some(CONSTANT_SPACE),
        custom_address_spaces: &[("BufferResource", CONSTANT_SPACE)],
        ..Quirks::NONE
    },
    dumps: Dumps { function_info: dumps::function_info, ..Dumps::NONE },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::Amdgpu),
    ..Backend::UNKNOWN
};
