//! VE.

use super::Backend;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "ve",
    architectures: &["ve"],
    tables: include_bytes!("tables.bin"),
    rules: Rules {
        branches: Branches::of(
            &["BRCFLa", "BRCFLa_t", "BRCFLa_nt"],
            &[
                "BRCFLrr", "BRCFLir", "BRCFWrr", "BRCFWir", "BRCFDrr", "BRCFDir", "BRCFSrr",
                "BRCFSir",
            ],
        ),
        ..Rules::NONE
    },
    ..Backend::UNKNOWN
};
