//! NVPTX.

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::upgrades::Upgrades;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "nvptx",
    architectures: &["nvptx*"],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps { triples: &[("nvptx64", &[])], ..Dumps::NONE },
    upgrades: Upgrades {
        names: &[
            (17, "float16regs", "int16regs"),
            (17, "float16x2regs", "int32regs"),
            (21, "int*regs", "b*"),
            (21, "float*regs", "b*"),
        ],
        ..Upgrades::NONE
    },
    rules: Rules {
        branches: Branches::of(&["GOTO"], &["CBranch"]),
        stack_grows_up: true,
        ..Rules::NONE
    },
    ..Backend::UNKNOWN
};
