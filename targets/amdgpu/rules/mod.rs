//! AMDGPU's own rules.
//!
//! The tables do not name operands, so these rules find them by their classes and positions. They
//! do not see the sizes of an image's address and result, the values of DPP controls, or the
//! operands of `MOVREL`.

mod keys;
mod operands;
mod sources;

use super::{budget, cpu};
use crate::verify::target_rules::{AfterJump, Branches, Checked, Context, Inst, Rules};

pub(super) const RULES: Rules = Rules {
    keys: keys::KEYS,
    contents: keys::CONTENTS,
    branches: Branches {
        is_skipped: |opcode| opcode.starts_with("S_") && opcode.ends_with("_term"),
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
    may_reserve: budget::may_reserve,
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
    alternative_classes: &[
        ("sreg_1", &["sreg_32", "sreg_64"]),
        ("sreg_1_xexec", &["sreg_32_xexec", "sreg_32_xm0_xexec", "sreg_64_xexec"]),
    ],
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
fn generation(cx: &Context) -> Option<u32> {
    Some(cpu::generation(cx.cpu()?)?.0)
}
