//! The tables in the binary, which `cargo xtask tables` writes, and the triples that name them.

use std::sync::OnceLock;

use super::file::{self, Target};

pub(super) struct BuiltIn {
    pub name: &'static str,
    /// Its architectures' names. A final `*` stands for any ending, as in `armv7` and `mips64el`.
    patterns: &'static [&'static str],
    file: &'static [u8],
    loaded: OnceLock<Target>,
}

macro_rules! targets {
    ($($name:literal: $patterns:expr,)*) => {
        [$(BuiltIn {
            name: $name,
            patterns: &$patterns,
            file: include_bytes!(concat!("../../../targets/", $name, "/tables.bin")),
            loaded: OnceLock::new(),
        },)*]
    };
}

/// The first match wins, so `arm64` must meet AArch64 before ARM.
pub(super) static TARGETS: [BuiltIn; 24] = targets![
    "common": [],
    "aarch64": ["aarch64*", "arm64*"],
    "amdgpu": ["amdgcn", "amdgpu*"],
    "arm": ["arm*", "thumb*", "xscale*"],
    "avr": ["avr"],
    "bpf": ["bpf*"],
    "hexagon": ["hexagon"],
    "lanai": ["lanai"],
    "loongarch": ["loongarch*"],
    "m68k": ["m68k"],
    "mips": ["mips*"],
    "msp430": ["msp430"],
    "nvptx": ["nvptx*"],
    "ppc": ["powerpc*", "ppc*", "ppu"],
    "r600": ["r600"],
    "riscv": ["riscv*"],
    "sparc": ["sparc*"],
    "spirv": ["spirv*"],
    "systemz": ["s390x", "systemz"],
    "ve": ["ve"],
    "webassembly": ["wasm*", "webassembly"],
    "x86": ["x86*", "amd64", "i386", "i486", "i586", "i686", "i786", "i886", "i986"],
    "xcore": ["xcore"],
    "xtensa": ["xtensa"],
];

/// What LLVM reads as an architecture, besides the names in the tables and the patterns without `*`.
const VARIANTS: &str = "amdgpu* arm64e arm64ec armv* armebv* thumbv* thumbebv* xscale xscaleeb \
    bpf_be bpf_le mipseb mips64eb mips64r6* mipsallegrex* mipsisa* mipsn32* mipsr6* powerpcspe \
    sparc64 spirv1.* spirv32v* spirv64v* x86_64h";

fn matches(pattern: &str, architecture: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => architecture.starts_with(start),
        None => architecture == pattern,
    }
}

impl BuiltIn {
    pub(super) fn for_architecture(architecture: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.patterns.iter().any(|it| matches(it, architecture)))
    }

    /// Whether LLVM knows `architecture` as another spelling of one of its own.
    pub(super) fn is_variant(architecture: &str) -> bool {
        TARGETS.iter().any(|target| target.patterns.contains(&architecture))
            || VARIANTS.split(' ').any(|pattern| matches(pattern, architecture))
    }

    pub(super) fn load(&self) -> &Target {
        self.loaded.get_or_init(|| {
            let target = file::read_built_in(self.file).and_then(|mut targets| targets.pop());
            target.expect("the tables in the binary are whole")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_is_whole_and_its_architectures_lead_back_to_it() {
        for built_in in &TARGETS {
            let [target] = &file::read(built_in.file).unwrap()[..] else { panic!("one target") };
            assert_eq!(target.name, built_in.name);
            for architecture in &target.architectures {
                assert_eq!(BuiltIn::for_architecture(architecture).unwrap().name, target.name);
            }
        }
    }

    #[test]
    fn every_file_under_targets_is_built_in() {
        let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/targets")).unwrap();
        let files = folders.filter(|it| it.as_ref().unwrap().path().join("tables.bin").exists());
        assert_eq!(files.count(), TARGETS.len());
    }
}
