//! PowerPC.

mod rules;
mod semantics;

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::quirks::{Quirks, pointer_bits_by_name};
use crate::target::upgrades::Upgrades;

pub(super) static BACKEND: Backend = Backend {
    name: "ppc",
    architectures: &["powerpc*", "ppc*", "ppu"],
    subarchitectures: &["powerpcspe"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks { pointer_bits, ..Quirks::NONE },
    dumps: Dumps { triples: &[("powerpc", &["BLR"]), ("powerpc64le", &[])], ..Dumps::NONE },
    upgrades: Upgrades {
        names: &[
            (18, "ppc-ha+ppc-pic", "ppc-ha-pic"),
            (18, "ppc-lo+ppc-pic", "ppc-lo-pic"),
            (18, "ppc-got+ppc-pcrel", "ppc-got-pcrel"),
            (18, "ppc-pcrel+ppc-tls", "ppc-tls-pcrel"),
            (18, "ppc-pcrel+ppc-tprel", "ppc-tprel-pcrel"),
            (18, "ppc-got+ppc-pcrel+ppc-*", "ppc-got-*-pcrel"),
        ],
        ..Upgrades::NONE
    },
    rules: rules::RULES,
    semantics: Some(&semantics::PowerPc),
    ..Backend::UNKNOWN
};

/// The PlayStation 3's system has narrow pointers, but not in every spelling of the triple.
fn pointer_bits(architecture: &str, triple: &str, space: u32) -> Option<u32> {
    pointer_bits_by_name(architecture, triple, space).filter(|_| !triple.contains("-lv2"))
}
