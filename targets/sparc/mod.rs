//! SPARC.

use super::Backend;
use crate::target::upgrades::Upgrades;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "sparc",
    architectures: &["sparc*"],
    subarchitectures: &["sparc64"],
    tables: include_bytes!("tables.bin"),
    upgrades: Upgrades {
        opcodes: &[
            (18, "*Xri", "*ri"),
            (18, "*Xrr", "*rr"),
            (18, "*XNrr", "*Nrr"),
            (18, "SETHIXi", "SETHIi"),
        ],
        ..Upgrades::NONE
    },
    rules: Rules { branches: Branches::of(&["BA"], &["BCOND", "FBCOND"]), ..Rules::NONE },
    ..Backend::UNKNOWN
};
