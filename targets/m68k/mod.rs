//! M68k.

use super::Backend;
use crate::target::dumps::Dumps;
use crate::verify::target_rules::Rules;

pub(super) static BACKEND: Backend = Backend {
    name: "m68k",
    architectures: &["m68k"],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps { local_area_offset: |_| -4, ..Dumps::NONE },
    // An address relative to the program counter may have an index register.
    rules: Rules { takes_register_as_label: true, ..Rules::NONE },
    ..Backend::UNKNOWN
};
