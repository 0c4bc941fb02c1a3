//! What the analyses must know about AMDGPU.

use super::{NONE, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    budget_attributes: &[
        "amdgpu-agpr-alloc",
        "amdgpu-flat-work-group-size",
        "amdgpu-num-sgpr",
        "amdgpu-num-vgpr",
        "amdgpu-waves-per-eu",
    ],
    ..NONE
};
