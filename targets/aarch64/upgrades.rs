//! The names and operands of AArch64 that changed between releases.

use crate::target::upgrades::{BARRIER, Upgrades};

pub(super) const UPGRADES: Upgrades = Upgrades {
    opcodes: &[
        (14, "CPYi*", "DUPi*"),
        (15, "SST1*_SCALED_SCALED_REAL", "SST1*_SCALED"),
        (15, "SST1*_REAL", "SST1*"),
        (15, "PRFS_PRR", "PRFW_PRR"),
        (16, "BFMLAL*_ZZI", "BFMLAL*_ZZZI"),
        (16, "CompilerBarrier", "MEMBARRIER"),
        (17, "*_UNDEF_*", "*_*_UNDEF"),
        (17, "*_ZERO_*", "*_*_ZERO"),
        (17, "ST*GOffset", "ST*Gi"),
        (17, "SQRDML*Hi*_indexed", "SQRDML*Hv1i*_indexed"),
        (18, "*_REAL", "*"),
        (19, "*_REAL", "*"),
        (19, "TCRETURNriBTI", "TCRETURNrix16x17"),
        (22, "*DOT_ZZZ*_S", "*DOT_ZZZ*_BtoS"),
        (22, "*DOT_ZZZ*_D", "*DOT_ZZZ*_HtoD"),
        (22, "BFMMLA_ZZZ", "BFMMLA_ZZZ_HtoS"),
    ],
    operands: &[BARRIER],
    ..Upgrades::NONE
};
