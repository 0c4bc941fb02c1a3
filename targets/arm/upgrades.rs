//! The names and operands of ARM and Thumb that changed between releases.

use crate::target::upgrades::{BARRIER, Upgrades};

pub(super) const UPGRADES: Upgrades = Upgrades {
    opcodes: &[
        (16, "MVE_VMLA*_qr_s*", "MVE_VMLA*_qr_i*"),
        (16, "MVE_VMLA*_qr_u*", "MVE_VMLA*_qr_i*"),
        (16, "CompilerBarrier", "MEMBARRIER"),
        (17, "*MOVsr*_flag", "*MOVsr*_glue"),
        (20, "*MOVsrl_glue", "*LSRs1"),
        (20, "*MOVsra_glue", "*ASRs1"),
    ],
    operands: &[
        (13, "TCRETURN*", "...", "... 0"),
        (14, "MVE_*", "...", "... $noreg"),
        (14, "MVE_*", "... inactive", "... $noreg inactive"),
        BARRIER,
    ],
    ..Upgrades::NONE
};
