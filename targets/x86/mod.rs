//! x86.

mod execute;
mod irtranslator;
mod rules;
mod semantics;
mod upgrades;

use super::Backend;
use crate::target::dumps::Dumps;
use crate::target::quirks::{Quirks, pointer_bits_by_name};

/// The multi-byte `nop`s of Intel's manual, and the longest with more prefixes.
const NOPS: &[&[u8]] = &[
    b"\x66\x66\x66\x66\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    b"\x66\x66\x66\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    b"\x66\x66\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    b"\x66\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    b"\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    b"\x66\x2e\x0f\x1f\x84\0\0\0\0\0",
    b"\x66\x0f\x1f\x84\0\0\0\0\0",
    b"\x0f\x1f\x84\0\0\0\0\0",
    b"\x0f\x1f\x80\0\0\0\0",
    b"\x66\x0f\x1f\x44\0\0",
    b"\x0f\x1f\x44\0\0",
    b"\x0f\x1f\x40\0",
    b"\x0f\x1f\0",
    b"\x66\x90",
    b"\x90",
];

pub(super) static BACKEND: Backend = Backend {
    name: "x86",
    architectures: &["x86*", "amd64", "i386", "i486", "i586", "i686", "i786", "i886", "i986"],
    subarchitectures: &["x86_64h"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks {
        pointer_bits,
        // It clears the upper halves, which share their units with the `$xmm` registers that it spares.
        harmless_writers: &["VZEROUPPER"],
        nops: NOPS,
        ..Quirks::NONE
    },
    dumps: Dumps {
        triples: &[
            ("x86_64", &["rsp", "rip", "rax", "rdi", "gr64", "RET64", "RETQ"]),
            ("i386", &["esp", "RET32", "RETL"]),
            ("x86_64", &[]),
        ],
        local_area_offset: |architecture| if architecture.contains("64") { -8 } else { -4 },
        ..Dumps::NONE
    },
    irtranslator: Some(irtranslator::equivalent),
    upgrades: upgrades::UPGRADES,
    rules: rules::RULES,
    semantics: Some(&semantics::X86),
    isa: Some(&execute::X86),
    ..Backend::UNKNOWN
};

/// x32 and Native Client have narrow pointers, but not in every release or spelling of the triple.
fn pointer_bits(architecture: &str, triple: &str, space: u32) -> Option<u32> {
    let may_be_narrow = triple.contains("x32") || triple.contains("nacl");
    pointer_bits_by_name(architecture, triple, space).filter(|_| !may_be_narrow)
}
