//! What each release changed that its tables cannot tell: which new name stands for which old one,
//! and what a new operand must be. The tables say where a rule applies, and vouch for its result.

/// A release, an old name and the new one. Each `*` stands for the same text in both.
pub(super) type Rename = (u8, &'static str, &'static str);

/// A release, the opcodes that it changed, and their explicit operands before and after.
///
/// The first that fits is applied. In the last two, `...` is the operands that stay, and a word that is left out afterwards must
/// be 0 unless it starts with `_`. The values that can be put in are those of `reshape::new_operand`.
pub(super) type Reshape = (u8, &'static str, &'static str, &'static str);

#[derive(Default)]
pub(super) struct Rules {
    /// These apply only to an opcode that the release lacks, and may be chained.
    pub opcodes: &'static [Rename],
    pub operands: &'static [Reshape],
    /// Of classes, masks and target flags. Flags that became one are sorted and joined by `+`.
    pub names: &'static [Rename],
}

/// The rules for the back end that the tables call `target`.
pub(super) fn of(target: &str) -> Rules {
    let none = Rules::default();
    match target {
        "aarch64" => Rules { opcodes: AARCH64_OPCODES, operands: &[BARRIER], ..none },
        "amdgpu" => {
            Rules { opcodes: AMDGPU_OPCODES, operands: AMDGPU_OPERANDS, names: AMDGPU_NAMES }
        }
        "arm" => Rules { opcodes: ARM_OPCODES, operands: ARM_OPERANDS, ..none },
        "loongarch" => Rules { opcodes: &[(17, "AM*_DB_*", "AM*__DB_*")], ..none },
        "mips" => Rules { opcodes: &[(15, "*DC1_MM", "*DC1_MM_D64")], ..none },
        "nvptx" => Rules { names: NVPTX_NAMES, ..none },
        "ppc" => Rules { names: PPC_NAMES, ..none },
        "riscv" => Rules {
            opcodes: RISCV_OPCODES,
            operands: RISCV_OPERANDS,
            names: &[(18, "riscv-plt", "riscv-call")],
        },
        "sparc" => Rules { opcodes: SPARC_OPCODES, ..none },
        "systemz" => Rules {
            opcodes: &[(16, "MemBarrier", "MEMBARRIER")],
            names: &[(13, "csr_systemz", "csr_systemz_elf")],
            ..none
        },
        "webassembly" => Rules { opcodes: WEBASSEMBLY_OPCODES, ..none },
        "x86" => Rules { opcodes: X86_OPCODES, ..none },
        _ => none,
    }
}

/// The ordering on a `CompilerBarrier` was only printed in a comment.
const BARRIER: Reshape = (16, "MEMBARRIER", "... _ordering", "...");

const AARCH64_OPCODES: &[Rename] = &[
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
];

const AMDGPU_OPCODES: &[Rename] =
    &[(13, "WWM", "STRICT_WWM"), (19, "*_ATOMIC_F*_X2*", "*_ATOMIC_*_F64*")];

const BUFFER_ACCESSES: &str = "*BUFFER_LOAD_* *BUFFER_STORE_*";

const IMAGES_WITHOUT_D16: &str = "IMAGE_ATOMIC_* IMAGE_*_PCK* IMAGE_GET_*";

const AMDGPU_OPERANDS: &[Reshape] = &[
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
];

const AMDGPU_NAMES: &[Rename] = &[
    (15, "csr_amdgpu_highregs", "csr_amdgpu"),
    (15, "csr_amdgpu_highregs_with_agprs", "csr_amdgpu_gfx90ainsts"),
    (15, "csr_amdgpu_si_gfx_with_agprs", "csr_amdgpu_si_gfx_gfx90ainsts"),
    (15, "csr_amdgpu_all*", "amdgpu_all*"),
];

const ARM_OPCODES: &[Rename] = &[
    (16, "MVE_VMLA*_qr_s*", "MVE_VMLA*_qr_i*"),
    (16, "MVE_VMLA*_qr_u*", "MVE_VMLA*_qr_i*"),
    (16, "CompilerBarrier", "MEMBARRIER"),
    (17, "*MOVsr*_flag", "*MOVsr*_glue"),
    (20, "*MOVsrl_glue", "*LSRs1"),
    (20, "*MOVsra_glue", "*ASRs1"),
];

const ARM_OPERANDS: &[Reshape] = &[
    (13, "TCRETURN*", "...", "... 0"),
    (14, "MVE_*", "...", "... $noreg"),
    (14, "MVE_*", "... inactive", "... $noreg inactive"),
    BARRIER,
];

const NVPTX_NAMES: &[Rename] = &[
    (17, "float16regs", "int16regs"),
    (17, "float16x2regs", "int32regs"),
    (21, "int*regs", "b*"),
    (21, "float*regs", "b*"),
];

const PPC_NAMES: &[Rename] = &[
    (18, "ppc-ha+ppc-pic", "ppc-ha-pic"),
    (18, "ppc-lo+ppc-pic", "ppc-lo-pic"),
    (18, "ppc-got+ppc-pcrel", "ppc-got-pcrel"),
    (18, "ppc-pcrel+ppc-tls", "ppc-tls-pcrel"),
    (18, "ppc-pcrel+ppc-tprel", "ppc-tprel-pcrel"),
    (18, "ppc-got+ppc-pcrel+ppc-*", "ppc-got-*-pcrel"),
];

const RISCV_OPCODES: &[Rename] = &[
    (17, "PseudoV*_TU", "PseudoV*"),
    (17, "PseudoV*_MASK", "PseudoV*_E{sew}_MASK"),
    (17, "PseudoV*", "PseudoV*_E{sew}"),
    (18, "PseudoV*F16*", "PseudoV*FPR16*"),
    (18, "PseudoV*F32*", "PseudoV*FPR32*"),
    (18, "PseudoV*F64*", "PseudoV*FPR64*"),
    (19, "PseudoV*_MASK*", "PseudoV*_E{sew}_MASK*"),
    (19, "PseudoV*_TIED", "PseudoV*_E{sew}_TIED"),
    (19, "PseudoV*", "PseudoV*_E{sew}"),
];

/// A policy of 0 leaves the other lanes undisturbed, which is right whatever was assumed before.
/// It is 3, agnostic, only where there was no value to keep.
const RISCV_OPERANDS: &[Reshape] = &[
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
];

const SPARC_OPCODES: &[Rename] =
    &[(18, "*Xri", "*ri"), (18, "*Xrr", "*rr"), (18, "*XNrr", "*Nrr"), (18, "SETHIXi", "SETHIi")];

const WEBASSEMBLY_OPCODES: &[Rename] = &[
    (20, "LOAD_*_I8x16_*", "LOAD_*_8_*"),
    (20, "LOAD_*_I16x8_*", "LOAD_*_16_*"),
    (20, "LOAD_*_I32x4_*", "LOAD_*_32_*"),
    (20, "LOAD_*_I64x2_*", "LOAD_*_64_*"),
];

const X86_OPCODES: &[Rename] = &[
    (14, "MMX_*ir*", "MMX_*r*"),
    (14, "*RET*W", "*RET*16"),
    (14, "*RET*L", "*RET*32"),
    (14, "*RET*Q", "*RET*64"),
    (15, "MMX_MOVD64from64rm", "MMX_MOVD64from64mr"),
    (16, "Int_MemBarrier", "MEMBARRIER"),
    (17, "ADD64ri8_DB", "ADD64ri32_DB"),
    (17, "ADD*ri8_DB", "ADD*ri_DB"),
    (17, "PUSHi*", "PUSH*i"),
    (18, "VBROADCAST*128", "VBROADCAST*128rm"),
    (18, "VPERM*128r*", "VPERM*Z128r*"),
    (18, "VPERM*256r*", "VPERM*Z256r*"),
    (18, "VPERM*rr*", "VPERM*Zrr*"),
    (18, "VPERM*rm*", "VPERM*Zrm*"),
    (19, "*CMPS*rr*", "*CMPS*rri*"),
    (19, "*CMPS*rm*", "*CMPS*rmi*"),
    (19, "*ROUND*_Int", "*ROUND*i_Int"),
    (19, "*ROUND*", "*ROUND*i"),
    (19, "*PCLMULQDQ*", "*PCLMULQDQ*i"),
    (19, "*PCMP*STR*", "*PCMP*STR*i"),
    (19, "V*BLENDV*", "V*BLENDV*r"),
    (20, "*_Intk*", "*k*_Int"),
    (20, "V*x*", "V*X*"),
    (20, "*EXTR*rr*", "*EXTR*rri*"),
    (20, "*EXTR*mr*", "*EXTR*mri*"),
    (20, "*INS*rr*", "*INS*rri*"),
    (20, "*INS*rm*", "*INS*rmi*"),
    (20, "K*rr", "K*kk"),
    (20, "KSHIFT*ri", "KSHIFT*ki"),
    (20, "VPMOV*2MZ*rr", "VPMOV*2MZ*kr"),
    (20, "VPMOVM2*rr", "VPMOVM2*rk"),
    (20, "VPERM2*128r*", "VPERM2*128r*i"),
    (20, "VPCMP*rmib*", "VPCMP*rmbi*"),
    (20, "VBROADCAST*64X2Z128rm*", "VBROADCAST*64X2Z256rm*"),
    (20, "VBROADCAST*rm*", "VBROADCAST*Zrm*"),
    (20, "VFPCLASS*rr*", "VFPCLASS*ri*"),
    (20, "VFPCLASS*rmb*", "VFPCLASS*mbi*"),
    (20, "VFPCLASS*rm*", "VFPCLASS*mi*"),
    (20, "VRNDSCALES*Zr*", "VRNDSCALES*Zrri*"),
    (20, "VRNDSCALES*Zm*", "VRNDSCALES*Zrmi*"),
    (21, "VSM3RNDS2*", "VSM3RNDS2*i"),
    (22, "VPDP*r*", "VPDP*rr*"),
    (22, "VPDP*m*", "VPDP*rm*"),
    (22, "*AESKEYGENASSIST128*", "*AESKEYGENASSIST*i"),
];

#[cfg(test)]
mod tests {
    use super::super::pattern;
    use super::*;
    use crate::model::LlvmVersion;
    use crate::target::tables::{NameKind, TableSet};

    #[test]
    fn each_rename_is_of_an_opcode_that_its_release_dropped() {
        let (set, mut idle) = (TableSet::built_in(), Vec::new());
        for tables in set.targets() {
            for &(release, old, _) in of(tables.name()).opcodes {
                let at = |major| tables.at(LlvmVersion::new(major).unwrap()).unwrap();
                let start = old.split('*').next().unwrap();
                let names =
                    at(release - 1).names(NameKind::Opcode).filter(|it| it.starts_with(start));
                let mut fitting = names.filter(|name| pattern::matches(old, name));
                if fitting.all(|name| at(release).has(NameKind::Opcode, name)) {
                    idle.push((tables.name(), release, old));
                }
            }
        }
        assert_eq!(idle, []);
    }
}
