//! The names and operands of AMDGPU that changed between releases.

use crate::target::upgrades::{NewImmediate, Upgrades};

const BUFFER_ACCESSES: &str = "*BUFFER_LOAD_* *BUFFER_STORE_*";
const IMAGES_WITHOUT_D16: &str = "IMAGE_ATOMIC_* IMAGE_*_PCK* IMAGE_GET_*";

pub(super) const UPGRADES: Upgrades = Upgrades {
    opcodes: &[(13, "WWM", "STRICT_WWM"), (19, "*_ATOMIC_F*_X2*", "*_ATOMIC_*_F64*")],
    operands: &[
        (13, "S_LOAD_* S_BUFFER_LOAD_* S_STORE_* S_BUFFER_STORE_*", "... glc dlc", "... cpol"),
        (13, BUFFER_ACCESSES, "... glc slc tfe dlc swz", "... cpol tfe swz"),
        (13, "BUFFER_ATOMIC_*", "... slc", "... cpol"),
        (13, "BUFFER_ATOMIC_*_RTN", "... glc slc", "... cpol"),
        (13, "FLAT_* GLOBAL_* SCRATCH_*", "... glc slc dlc", "... cpol"),
        (13, "FLAT_ATOMIC_* GLOBAL_ATOMIC_*", "... slc", "... cpol"),
        (13, "FLAT_ATOMIC_*_RTN GLOBAL_ATOMIC_*_RTN", "... glc slc", "... cpol"),
        (13, IMAGES_WITHOUT_D16, "... dlc glc slc r128 a16 tfe lwe", "... cpol r128 a16 tfe lwe"),
        (13, IMAGES_WITHOUT_D16, "... glc slc r128 tfe lwe da", "... cpol r128 tfe lwe da"),
        (13, "IMAGE_*", "... dlc glc slc r128 a16 tfe lwe d16", "... cpol r128 a16 tfe lwe d16"),
        (13, "IMAGE_*", "... glc slc r128 tfe lwe da d16", "... cpol r128 tfe lwe da d16"),
        (16, BUFFER_ACCESSES, "... tfe swz", "... swz"),
        (16, "V_*_gfx9_e64", "...", "... 0"),
        (20, "V_DOT*", "... op_sel op_sel_hi neg_lo neg_hi", "... neg_lo neg_hi"),
    ],
    // The bits of the cache policy were operands of their own.
    immediates: &[NewImmediate {
        name: "cpol",
        sources: &["glc", "slc", "dlc"],
        value: |old| Some((0..3).map(|bit| i64::from(old[bit].unwrap_or(0) != 0) << bit).sum()),
        reads: None,
    }],
    names: &[
        (15, "csr_amdgpu_highregs", "csr_amdgpu"),
        (15, "csr_amdgpu_highregs_with_agprs", "csr_amdgpu_gfx90ainsts"),
        (15, "csr_amdgpu_si_gfx_with_agprs", "csr_amdgpu_si_gfx_gfx90ainsts"),
        (15, "csr_amdgpu_all*", "amdgpu_all*"),
    ],
    keys_dropped_in_23: &["noSignedZerosFPMath"],
    // The address space of buffer resources.
    retired_value_space: Some(|llvm| if llvm.major() == 16 { 7 } else { 8 }),
};
