//! LLVM's back ends, one folder each. `common/` is no back end: it has the tables that all share.
//!
//! `NAME/mod.rs` fills in a [`Backend`], which names all that mirkit knows about that target.
//! Shared code gets it from `Tables::backend` or `Target::backend`. A part of a few lines stands in
//! `mod.rs`, and a longer one in a file:
//!
//! | File | Holds | Its type, in `src/` | Used by |
//! |---|---|---|---|
//! | `tables.bin` | Opcodes, registers and classes | `target/tables/` | most commands |
//! | `mod.rs` | Triples, and small facts such as a pointer's size | `target/quirks.rs` | most commands |
//! | `formatter.rs` | `custom "..."` values, mnemonics of immediates | `target/formatter.rs` | `check`, `diff`, `json` |
//! | `rules.rs` | Keys of `machineFunctionInfo:`, branches, `verifyInstruction` | `verify/target_rules.rs` | `check` |
//! | `execute/` | What each opcode computes (the field `isa`) | `execute/isa.rs` | `run`, `validate` |
//! | `semantics.rs` | Which instructions are two spellings of one thing | `target/semantics/` | `validate`, without `execute/` too |
//! | `irtranslator.rs` | Triples that GlobalISel can take in place of others | `target/irtranslator.rs` | `validate` |
//! | `occupancy/` | The waves that a GPU has room for | `analysis/occupancy.rs` | `pressure`, `trace` |
//! | `dumps.rs` | What a dump leaves unsaid | `target/dumps.rs` | `import` |
//! | `upgrades.rs` | What each release renamed | `target/upgrades.rs` | `upgrade` |
//!
//! ARCHITECTURE.md has the steps for adding a target.

mod aarch64;
pub mod amdgpu;
mod arm;
mod avr;
mod bpf;
pub mod hexagon;
mod lanai;
mod loongarch;
mod m68k;
mod mips;
mod msp430;
mod nvptx;
mod ppc;
mod r600;
mod riscv;
mod sparc;
mod spirv;
mod systemz;
mod ve;
mod webassembly;
mod x86;
mod xcore;
mod xtensa;

use crate::analysis::MeasureUsage;
use crate::execute::Isa;
use crate::target::TargetFormatter;
use crate::target::dumps::Dumps;
use crate::target::irtranslator::FindEquivalent;
use crate::target::quirks::Quirks;
use crate::target::semantics::TargetSemantics;
use crate::target::upgrades::Upgrades;
use crate::verify::target_rules::Rules;

/// Every back end, in order of name. The first whose architectures match a triple wins, so `arm64`
/// meets AArch64 before ARM.
pub(crate) static ALL: &[&Backend] = &[
    &aarch64::BACKEND,
    &amdgpu::BACKEND,
    &arm::BACKEND,
    &avr::BACKEND,
    &bpf::BACKEND,
    &hexagon::BACKEND,
    &lanai::BACKEND,
    &loongarch::BACKEND,
    &m68k::BACKEND,
    &mips::BACKEND,
    &msp430::BACKEND,
    &nvptx::BACKEND,
    &ppc::BACKEND,
    &r600::BACKEND,
    &riscv::BACKEND,
    &sparc::BACKEND,
    &spirv::BACKEND,
    &systemz::BACKEND,
    &ve::BACKEND,
    &webassembly::BACKEND,
    &x86::BACKEND,
    &xcore::BACKEND,
    &xtensa::BACKEND,
];

/// The tables of what all targets share: generic opcodes, intrinsics and memory constraints.
pub(crate) static COMMON_TABLES: &[u8] = include_bytes!("common/tables.bin");

/// What one target supplies, as the table above explains. Only its name, architectures and tables
/// are required: end with `..Backend::UNKNOWN`.
pub(crate) struct Backend {
    /// The name of its folder and of its tables: LLVM's `Target::getBackendName`, in lower case.
    pub name: &'static str,
    /// The first parts of its triples. A final `*` matches any ending, as in `armv7` or `mips64el`.
    pub architectures: &'static [&'static str],
    /// The endings that LLVM itself accepts, besides the names in the tables. `check` takes any
    /// other match of a `*` for a typing mistake or a vendor's architecture.
    pub subarchitectures: &'static [&'static str],
    /// Written by `cargo xtask tables`, for every release.
    pub tables: &'static [u8],
    pub quirks: Quirks,
    pub formatter: Option<&'static dyn TargetFormatter>,
    pub rules: Rules,
    pub isa: Option<&'static dyn Isa>,
    pub semantics: Option<&'static dyn TargetSemantics>,
    pub irtranslator: Option<FindEquivalent>,
    pub occupancy: Option<MeasureUsage>,
    pub dumps: Dumps,
    pub upgrades: Upgrades,
}

impl Backend {
    /// A back end that supplies nothing.
    const UNKNOWN: Self = Self {
        name: "",
        architectures: &[],
        subarchitectures: &[],
        tables: &[],
        formatter: None,
        quirks: Quirks::NONE,
        dumps: Dumps::NONE,
        irtranslator: None,
        upgrades: Upgrades::NONE,
        rules: Rules::NONE,
        occupancy: None,
        isa: None,
        semantics: None,
    };

    /// Stands for a back end that is not in LLVM, which may do what any of LLVM's does.
    pub(crate) const OUT_OF_TREE: &Self =
        &Self { rules: Rules { takes_register_as_label: true, ..Rules::NONE }, ..Self::UNKNOWN };

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|backend| backend.name == name)
    }

    pub(crate) fn for_architecture(architecture: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|backend| backend.serves(architecture))
    }

    fn serves(&self, architecture: &str) -> bool {
        matches(self.architectures, architecture)
    }

    /// The part of `triple` that names the architecture. That is the first, unless it names none:
    /// llc also takes `linux-arm-gnueabihf`, as `Triple::normalize` moves each part to its place.
    pub(crate) fn architecture_in(triple: &str) -> &str {
        let mut parts = triple.split('-');
        let first = parts.clone().next().unwrap_or_default();
        parts.find(|part| Self::for_architecture(part).is_some()).unwrap_or(first)
    }

    /// Whether LLVM knows `architecture` as another spelling of one in this back end's tables.
    pub(crate) fn has_alias(&self, architecture: &str) -> bool {
        self.architectures.contains(&architecture) || matches(self.subarchitectures, architecture)
    }
}

fn matches(patterns: &[&str], architecture: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => architecture.starts_with(start),
        None => architecture == *pattern,
    })
}
