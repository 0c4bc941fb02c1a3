//! SPIR-V.

use super::Backend;
use crate::verify::target_rules::Rules;

pub(super) static BACKEND: Backend = Backend {
    name: "spirv",
    architectures: &["spirv*"],
    subarchitectures: &["spirv1.*", "spirv32v*", "spirv64v*"],
    tables: include_bytes!("tables.bin"),
    // Names and decorations refer to values that are defined later.
    rules: Rules { uses_before_defs: true, ..Rules::NONE },
    ..Backend::UNKNOWN
};
