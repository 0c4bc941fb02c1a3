//! AMDGPU's own rules.
//!
//! The tables do not name operands, so these rules find them by their classes and positions. They
//! do not see the sizes of an image's address and result, the values of DPP controls, or the
//! operands of `MOVREL`.

mod keys;
mod operands;
mod sources;

use crate::verify::target_rules::{AfterJump, Branches, Checked, Inst, Rules, Subject};

pub(super) const RULES: Rules = Rules {
    keys: keys::KEYS,
    contents: keys::CONTENTS,
    branches: Branches {
        is_passed_over: |opcode| opcode.starts_with("S_") && opcode.ends_with("_term"),
        after_jump: AfterJump::Ignores,
        ..Branches::of(
            &["S_BRANCH"],
            &[
                "S_CBRANCH_SCC0",
                "S_CBRANCH_SCC1",
                "S_CBRANCH_VCCZ",
                "S_CBRANCH_VCCNZ",
                "S_CBRANCH_EXECZ",
                "S_CBRANCH_EXECNZ",
            ],
        )
    },
    instruction: check,
    may_reserve,
    plain_conventions: &[
        "amdgpu_kernel",
        "spir_kernel",
        "amdgpu_cs",
        "amdgpu_cs_chain",
        "amdgpu_es",
        "amdgpu_gs",
        "amdgpu_hs",
        "amdgpu_ls",
        "amdgpu_ps",
        "amdgpu_vs",
    ],
    // A mask of lanes is as wide as the wave.
    stand_ins: &[
        ("sreg_1", &["sreg_32", "sreg_64"]),
        ("sreg_1_xexec", &["sreg_32_xexec", "sreg_32_xm0_xexec", "sreg_64_xexec"]),
    ],
    pointer_bits: |_, space| [64, 64, 32, 32, 64, 32, 32].get(space as usize).copied(),
    lane_index_bits: |_| Some(32),
    may_pad: |_, bits| bits <= 16,
    stack_grows_up: true,
    ..Rules::NONE
};

/// The bits of `TSFlags` for the encodings, which have not moved since LLVM 12.
mod encoding {
    pub(super) const SOP2: u64 = 1 << 3;
    pub(super) const SOPC: u64 = 1 << 4;
    pub(super) const SOPK: u64 = 1 << 5;
    pub(super) const VOP1: u64 = 1 << 7;
    pub(super) const VOP2: u64 = 1 << 8;
    pub(super) const VOPC: u64 = 1 << 9;
    pub(super) const VOP3: u64 = 1 << 10;
    pub(super) const SDWA: u64 = 1 << 14;
}

fn check(inst: &Inst) -> Checked {
    operands::check(inst)?;
    sources::check(inst)
}

/// The generation of the function's CPU: 9 for `gfx90a`, and 10 for `gfx1030`.
fn generation(cx: &Subject) -> Option<u32> {
    match cx.cpu()? {
        "tahiti" | "pitcairn" | "verde" | "oland" | "hainan" => Some(6),
        "kaveri" | "hawaii" | "kabini" | "mullins" | "bonaire" => Some(7),
        "carrizo" | "tonga" | "iceland" | "fiji" | "polaris10" | "polaris11" | "stoney" => Some(8),
        cpu => match cpu.strip_prefix("gfx")? {
            family if let Some((major, _)) = family.split_once('-') => major.parse().ok(),
            model => model.get(..model.len().checked_sub(2)?)?.parse().ok(),
        },
    }
}

/// Attributes can ask for so many waves at once that few registers are left for each, or give a
/// count that leaves fewer still.
fn may_reserve(cx: &Subject, register: &str) -> Option<bool> {
    const LIMITS: [&str; 5] =
        ["-num-vgpr", "-num-sgpr", "-waves-per-eu", "-agpr-alloc", "-no-agpr"];
    const LEFT_BY_WAVES: u32 = 24;
    /// A count of scalar registers includes `$vcc` and its like.
    const SPECIAL_SCALARS: u32 = 8;
    let number = register.rsplit("gpr").next()?.split('_').next()?.parse::<u32>().ok()?;
    let Some(ir) = cx.definition() else { return (number >= LEFT_BY_WAVES).then_some(true) };
    let count = |key| Some(ir.attribute(key)?.parse::<u32>().unwrap_or(0));
    let is_shared_out = || ir.mentions("-agpr-alloc") || ir.mentions("-no-agpr");
    let is_limited = match register.split("gpr").next()? {
        _ if number >= LEFT_BY_WAVES => LIMITS.iter().any(|key| ir.mentions(key)),
        "s" => count("amdgpu-num-sgpr").is_some_and(|count| number + SPECIAL_SCALARS >= count),
        "v" => count("amdgpu-num-vgpr").is_some_and(|count| number >= count || is_shared_out()),
        _ => count("amdgpu-num-vgpr").is_some() || is_shared_out(),
    };
    is_limited.then_some(true)
}
