//! PowerPC's branches, and its pointer to the table of contents.

use crate::verify::target_rules::{Branches, Context, Rules};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(&["B"], &["BCC", "BC", "BCn", "BDNZ", "BDNZ8", "BDZ", "BDZ8"]),
    may_reserve,
    ..Rules::NONE
};

/// 64-bit ELF reserves `$x2` in a function that uses the table. MIR does not record that, so to llc
/// a function that it reads has a free `$x2`.
///
/// 32-bit position-independent code has its base pointer in `$r29`.
fn may_reserve(cx: &Context, register: &str) -> Option<bool> {
    let is_wide = cx.machine.and_then(|it| it.architecture()).is_some_and(|it| it.contains("64"));
    let is_elf = cx.triple().is_some_and(|it| !it.contains("aix"));
    match register {
        "x2" | "r2" => Some(cx.is_in_compile || !(is_wide && is_elf)),
        "r29" if !is_wide => Some(true),
        _ => None,
    }
}
