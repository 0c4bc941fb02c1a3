//! The names and operands of RISC-V that changed between releases.

use crate::target::upgrades::{NewImmediate, Upgrades};

/// The rounding mode for "whatever `$frm` holds".
const DYNAMIC_ROUNDING: i64 = 7;

pub(super) const UPGRADES: Upgrades = Upgrades {
    opcodes: &[
        (17, "PseudoV*_TU", "PseudoV*"),
        (17, "PseudoV*_MASK", "PseudoV*_E{sew}_MASK"),
        (17, "PseudoV*", "PseudoV*_E{sew}"),
        (18, "PseudoV*F16*", "PseudoV*FPR16*"),
        (18, "PseudoV*F32*", "PseudoV*FPR32*"),
        (18, "PseudoV*F64*", "PseudoV*FPR64*"),
        (19, "PseudoV*_MASK*", "PseudoV*_E{sew}_MASK*"),
        (19, "PseudoV*_TIED", "PseudoV*_E{sew}_TIED"),
        (19, "PseudoV*", "PseudoV*_E{sew}"),
    ],
    // A policy of 0 leaves the other lanes undisturbed, which is right whatever was assumed before.
    // It is 3, agnostic, only where there was no value to keep.
    operands: &[
        (13, "PseudoV*_M* PseudoV*_B*", "... vl width", "... vl log2"),
        (14, "PseudoV*", "...", "... 0"),
        (15, "PseudoV*", "...", "... 0"),
        (17, "PseudoV*", "...", "... 0"),
        (17, "PseudoV*", "result ...", "result passthru ..."),
        (17, "PseudoV*", "result ...", "result passthru ... 3"),
        (17, "PseudoVF*", "... vl sew", "... frm vl sew"),
        (17, "PseudoVF*", "... vl sew", "... frm vl sew 0"),
        (17, "PseudoVF*", "... vl sew policy", "... frm vl sew policy"),
        (17, "PseudoVF*", "result ... vl sew", "result passthru ... frm vl sew 3"),
        (18, "PseudoVRED* PseudoVWRED* PseudoVF*RED*", "...", "... 0"),
        // These conversions are exact, so any rounding mode will do.
        (18, "FCVT_*", "...", "... 0"),
        (20, "*RET", "... _zero _zero", "..."),
        (21, "PseudoVM*_MASK", "...", "... 0"),
    ],
    immediates: &[
        NewImmediate {
            name: "frm",
            sources: &[],
            value: |_| Some(DYNAMIC_ROUNDING),
            reads: Some("frm"),
        },
        NewImmediate {
            name: "log2",
            sources: &["width"],
            value: |old| Some(old[0]?.checked_ilog2()?.into()),
            reads: None,
        },
    ],
    names: &[(18, "riscv-plt", "riscv-call")],
    ..Upgrades::NONE
};
