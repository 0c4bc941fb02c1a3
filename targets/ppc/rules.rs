//! PowerPC's branches, and its pointer to the table of contents.

use crate::verify::target_rules::{Branches, Rules, Subject, pointer_bits_by_name};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(&["B"], &["BCC", "BC", "BCn", "BDNZ", "BDNZ8", "BDZ", "BDZ8"]),
    may_reserve,
    pointer_bits: pointer_bits_by_name,
    ..Rules::NONE
};

/// 64-bit ELF reserves `$x2` in a function that uses the table. MIR does not record that, so to llc
/// a function that it reads has a free `$x2`.
fn may_reserve(cx: &Subject, register: &str) -> Option<bool> {
    matches!(register, "x2" | "r2").then(|| {
        let is_wide =
            cx.machine.and_then(|it| it.architecture()).is_some_and(|it| it.contains("64"));
        let is_elf = cx.triple().is_some_and(|it| !it.contains("aix"));

        cx.is_in_compile || !(is_wide && is_elf)
    })
}
