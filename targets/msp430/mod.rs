//! MSP430.

use super::Backend;
use crate::target::dumps::Dumps;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "msp430",
    architectures: &["msp430"],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps { local_area_offset: |_| -2, ..Dumps::NONE },
    rules: Rules { branches: Branches::of(&["JMP"], &["JCC"]), ..Rules::NONE },
    ..Backend::UNKNOWN
};
