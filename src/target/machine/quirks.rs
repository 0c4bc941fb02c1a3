//! What the analyses must know about a target, and its tables do not say.

#[path = "../../../targets/amdgpu/quirks.rs"]
mod amdgpu;
#[path = "../../../targets/x86/quirks.rs"]
mod x86;

use crate::target::tables::Tables;

pub(crate) struct Quirks {
    /// Opcodes that list registers as written, although every value in them lives on.
    pub harmless_writers: &'static [&'static str],
    /// Attributes of an IR function that change how many registers its allocator has.
    pub budget_attributes: &'static [&'static str],
}

const NONE: Quirks = Quirks { harmless_writers: &[], budget_attributes: &[] };

impl Quirks {
    pub(crate) fn of(tables: Tables<'_>) -> &'static Self {
        match tables.name() {
            "amdgpu" => &amdgpu::QUIRKS,
            "x86" => &x86::QUIRKS,
            _ => &NONE,
        }
    }
}
