//! RISC-V for the validator: offsets that fold into accesses, narrowed reloads, and conditions.

use crate::model::Function;
use crate::target::semantics::{Meaning, Site, TargetSemantics, Value, either};
use crate::target::tables::OpcodeFlag;

pub(super) struct RiscV;

/// Each branch and its opposite.
const BRANCHES: [[&str; 2]; 3] = [["BEQ", "BNE"], ["BLT", "BGE"], ["BLTU", "BGEU"]];

impl TargetSemantics for RiscV {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let (name, value) = (site.name(), |operand| site.value(operand));
        let word =
            if site.machine.architecture().is_some_and(|it| it.contains("32")) { 4 } else { 8 };
        let address = || if word == 4 { (value(1) + value(2)).low(4) } else { value(1) + value(2) };
        // Narrow values stay opaque, so that an index that comes from one is not a small number.
        let zero_extended = |it: Value| it.opaque("zero-extend");
        let sign_extended = |it: Value| it.opaque("sign-extend");
        match name {
            "ADDI" | "ADD" => meaning.is_move(value(1) + value(2)),
            "SUB" => meaning.is_move(value(1) - value(2)),
            // Copy propagation takes these for copies: with `$x0`, or with one register twice.
            "OR" => meaning.is_move(either(value(1), value(2))),
            "XOR" => meaning.is_move(value(1) ^ value(2)),
            "FSGNJ_H" | "FSGNJ_S" | "FSGNJ_D" | "FSGNJ_Q" | "FSGNJ_H_INX" | "FSGNJ_S_INX"
            | "FSGNJ_D_INX" | "FSGNJ_D_IN32X"
                if site.register(1).map(|it| (it.register, it.sub_register))
                    == site.register(2).map(|it| (it.register, it.sub_register)) =>
            {
                meaning.is_move(value(1))
            }
            "VMV1R_V" | "VMV2R_V" | "VMV4R_V" | "VMV8R_V" => meaning.is_move(value(1)),
            "PseudoMV_FPR16INX" | "PseudoMV_FPR32INX" => meaning.is_move(value(1)),
            "LD" | "FLD" | "FLW" | "FLH" | "FLQ" | "LW_INX" | "LH_INX" | "PseudoRV32ZdinxLD" => {
                meaning.is_move(address().load_whole());
            }
            "SD" | "FSD" | "FSW" | "FSH" | "FSQ" | "SW_INX" | "SH_INX" | "PseudoRV32ZdinxSD" => {
                meaning.is_store(address(), value(0));
            }
            "SW" => meaning.is_store(address(), value(0).low(4)),
            "SH" => meaning.is_store(address(), value(0).low(2)),
            "SB" => meaning.is_store(address(), value(0).low(1)),
            "LW" => meaning.is_move(address().load(4).signed(4)),
            "LWU" => meaning.is_move(address().load(4).unsigned()),
            "LH" => meaning.is_move(sign_extended(address().load(2))),
            "LHU" => meaning.is_move(zero_extended(address().load(2))),
            "LB" => meaning.is_move(sign_extended(address().load(1))),
            "LBU" => meaning.is_move(zero_extended(address().load(1))),
            // The reload of what these extend becomes one of the loads above.
            "ADDIW" => meaning.is_move((value(1) + value(2)).signed(4)),
            "ADD_UW" => meaning.is_move(value(1).low(4).unsigned() + value(2)),
            "SEXT_H" => meaning.is_move(sign_extended(value(1).low(2))),
            "ZEXT_H_RV32" | "ZEXT_H_RV64" => meaning.is_move(zero_extended(value(1).low(2))),
            "SEXT_B" => meaning.is_move(sign_extended(value(1).low(1))),
            "ANDI" if site.immediate(2) == Some(255) => {
                meaning.is_move(zero_extended(value(1).low(1)))
            }
            // A reload that is read only for its first element becomes a scalar load.
            "PseudoVMV_X_S" if let Some(width @ 3..=6) = site.immediate(2) => {
                let first = value(1).low(1 << (width - 3));
                meaning.is_move(match width {
                    3 | 4 => sign_extended(first),
                    5 => first.signed(4),
                    _ => first,
                });
            }
            "PseudoVFMV_FPR16_S" | "PseudoVFMV_FPR32_S" | "PseudoVFMV_FPR64_S" => {
                meaning.is_move(value(1))
            }
            "VS1R_V" | "VS2R_V" | "VS4R_V" | "VS8R_V" => meaning.is_store(value(1), value(0)),
            "VL1RE8_V" | "VL2RE8_V" | "VL4RE8_V" | "VL8RE8_V" => {
                meaning.is_move(value(1).load_whole())
            }
            _ if name.starts_with("PseudoVSPILL") => meaning.is_store(value(1), value(0)),
            _ if name.starts_with("PseudoVRELOAD") => meaning.is_move(value(1).load_whole()),
            _ if let Some(kind) = BRANCHES.iter().position(|it| it.contains(&name)) => {
                let inputs = vec![value(0), value(1), (kind as i64).into()];
                meaning.is_branch("branch", inputs, name == BRANCHES[kind][1]);
                meaning.commutes = (kind == 0).then_some([0, 1]);
            }
            // A select or a vector pseudo commutes other operands than its first two, or into another opcode.
            _ if site.opcode.is(OpcodeFlag::Pseudo)
                || site.opcode.operands.iter().any(|it| it.tied_to.is_some()) =>
            {
                meaning.commutes = None
            }
            _ => {}
        }
    }

    /// Copy propagation simplifies what it has forwarded to: `BGEU $x0, $x20` becomes `BEQ $x20, $x0`,
    /// and `SLTU $x0, $x0` a copy of `$x0`.
    fn has_simplified(&self, pass: &str, before: &Function, after: &Function) -> bool {
        let opcodes = |function: &Function| {
            let all = function.instructions().map(|id| function[id].opcode.as_str());
            let mut computing = Vec::from_iter(all.filter(|it| !["ADDI", "COPY"].contains(it)));
            computing.sort_unstable();
            computing
        };
        pass == "machine-cp" && opcodes(before) != opcodes(after)
    }

    fn stack_pointers(&self) -> &[&str] {
        &["x2"]
    }

    fn zero_registers(&self) -> &[&str] {
        &["x0"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["x10", "x11"]
    }

    /// A narrow float is boxed in ones.
    fn destroying_writes(&self) -> &[(&str, u32)] {
        &[("sub_16", 16), ("sub_32", 16), ("sub_64", 16)]
    }
}
