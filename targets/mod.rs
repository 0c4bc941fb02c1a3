//! LLVM's back ends, one module each.
//!
//! `NAME/mod.rs` fills in a [`Backend`], which names all that mirkit knows about that target.
//! Shared code never names a target: it asks `Tables::backend` or `Target::backend`.
//!
//! To add a target, make its folder and put it in [`ALL`]. `bpf/` is a minimal example.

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
use crate::target::quirks::Quirks;
use crate::target::semantics::TargetSemantics;
use crate::target::translation::FindEquivalent;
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

/// What one target supplies. Only its name, architectures and tables are required.
pub(crate) struct Backend {
    /// The name of its folder, and of its tables.
    pub name: &'static str,
    /// The first parts of its triples. A final `*` matches any ending, as in `armv7` or `mips64el`.
    pub architectures: &'static [&'static str],
    /// The endings that LLVM itself accepts, besides the names in the tables. `check` takes any
    /// other match of a `*` for a typing mistake or a vendor's architecture.
    pub subarchitectures: &'static [&'static str],
    /// Its opcodes, registers and classes in every release, written by `cargo xtask tables`.
    pub tables: &'static [u8],
    /// The meaning of its custom tokens.
    pub formatter: Option<&'static dyn TargetFormatter>,
    /// Facts about its code that the tables lack.
    pub quirks: Quirks,
    /// What its dumps leave unsaid, for `import`.
    pub dumps: Dumps,
    /// How to get more references for instruction selection, for `validate`.
    pub find_equivalent: Option<FindEquivalent>,
    /// What each release renamed, for `upgrade`.
    pub upgrades: Upgrades,
    /// What it adds to the verifier.
    pub rules: Rules,
    /// What a function takes of a GPU, for `pressure`.
    pub occupancy: Option<MeasureUsage>,
    /// What its instructions compute, for `run` and `validate`.
    pub isa: Option<&'static dyn Isa>,
    /// What its instructions mean to `validate`.
    pub semantics: Option<&'static dyn TargetSemantics>,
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
        find_equivalent: None,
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
        ALL.iter().copied().find(|backend| matches(backend.architectures, architecture))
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
