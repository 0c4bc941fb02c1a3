//! LoongArch.

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::upgrades::Upgrades;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "loongarch",
    architectures: &["loongarch*"],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps { triples: &[("loongarch64", &[])], ..Dumps::NONE },
    upgrades: Upgrades { opcodes: &[(17, "AM*_DB_*", "AM*__DB_*")], ..Upgrades::NONE },
    rules: Rules {
        branches: Branches::of(
            &["PseudoBR", "B"],
            &["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU", "BEQZ", "BNEZ", "BCEQZ", "BCNEZ"],
        ),
        ..Rules::NONE
    },
    ..Backend::UNKNOWN
};
