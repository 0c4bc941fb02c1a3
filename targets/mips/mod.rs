//! MIPS.

mod rules;

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::upgrades::Upgrades;

pub(super) static BACKEND: Backend = Backend {
    name: "mips",
    architectures: &["mips*"],
    subarchitectures: &[
        "mipseb",
        "mips64eb",
        "mips64r6*",
        "mipsallegrex*",
        "mipsisa*",
        "mipsn32*",
        "mipsr6*",
    ],
    tables: include_bytes!("tables.bin"),
    dumps: Dumps {
        triples: &[("mips64", &["gpr64", "ra_64", "sp_64"]), ("mips", &[])],
        ..Dumps::NONE
    },
    upgrades: Upgrades { opcodes: &[(15, "*DC1_MM", "*DC1_MM_D64")], ..Upgrades::NONE },
    rules: rules::RULES,
    ..Backend::UNKNOWN
};
