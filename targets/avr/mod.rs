//! AVR.

use super::Backend;
use crate::target::dumps::Dumps;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "avr",
    architectures: &["avr"],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps { local_area_offset: |_| -2, ..Dumps::NONE },
    rules: Rules {
        branches: Branches::of(
            &["RJMPk"],
            &["BREQk", "BRNEk", "BRSHk", "BRLOk", "BRMIk", "BRPLk", "BRGEk", "BRLTk"],
        ),
        ..Rules::NONE
    },
    ..Backend::UNKNOWN
};
