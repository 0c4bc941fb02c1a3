//! ARM and Thumb.

mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::quirks::{Quirks, pointer_bits_by_name};

pub(super) static BACKEND: Backend = Backend {
    name: "arm",
    architectures: &["arm*", "thumb*", "xscale*"],
    subarchitectures: &["armv*", "armebv*", "thumbv*", "thumbebv*", "xscale", "xscaleeb"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits: pointer_bits_by_name, ..Quirks::NONE },
    dumps: Dumps {
        triples: &[
            ("thumbv7", &["tBX_RET", "tPOP_RET", "t2LDMIA_RET", "tBL", "tB", "t2B", "tTAILJMPdND"]),
            ("armv7", &[]),
        ],
        ..Dumps::NONE
    },
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::Arm),
    ..Backend::UNKNOWN
};
