//! What a dump takes for granted about its target.

#[path = "../amdgpu/dumps.rs"]
mod amdgpu;

use crate::model::Function;
use crate::model::yaml::Map;

/// The triples that share one back end's tables, each with names that give it away. The first whose
/// names occur is taken, and one without names is the fallback.
pub(crate) const VARIANTS: &[(&str, &[&str])] = &[
    ("x86_64", &["rsp", "rip", "rax", "rdi", "gr64", "RET64", "RETQ"]),
    ("i386", &["esp", "RET32", "RETL"]),
    ("x86_64", &[]),
    ("thumbv7", &["tBX_RET", "tPOP_RET", "t2LDMIA_RET", "tBL", "tB", "t2B", "tTAILJMPdND"]),
    ("armv7", &[]),
    ("powerpc", &["BLR"]),
    ("powerpc64le", &[]),
    ("mips64", &["gpr64", "ra_64", "sp_64"]),
    ("mips", &[]),
    ("riscv64", &[]),
    ("loongarch64", &[]),
    ("nvptx64", &[]),
];

/// `getOffsetOfLocalArea`, which a dump has subtracted from the offset of each frame object.
pub(crate) fn local_area_offset(architecture: &str) -> i64 {
    match architecture {
        "x86_64" | "x86-64" | "x86_64h" | "amd64" => -8,
        "x86" | "i386" | "i486" | "i586" | "i686" | "m68k" => -4,
        "avr" | "msp430" => -2,
        _ => 0,
    }
}

/// The address space that IR's verifier demands of an `alloca`.
pub(crate) fn stack_address_space(architecture: &str) -> u32 {
    if matches!(architecture, "amdgcn" | "r600") { 5 } else { 0 }
}

/// As much of `machineFunctionInfo` as the code shows, and llc needs to load it.
pub(crate) fn function_info(architecture: &str, function: &Function) -> Map {
    if architecture == "amdgcn" { amdgpu::function_info(function) } else { Map::default() }
}
