//! ARM and Thumb.

mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::dumps::Dumps;

pub(super) static BACKEND: Backend = Backend {
    name: "arm",
    architectures: &["arm*", "thumb*", "xscale*"],
    subarchitectures: &["armv*", "armebv*", "thumbv*", "thumbebv*", "xscale", "xscaleeb"],
    tables: include_bytes!("tables.bin"),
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
