//! The branches of MIPS, the ranges of its bit fields, and its guards on indirect jumps.

use crate::target::machine::Holds;
use crate::verify::target_rules::{Branches, Checked, Context, Inst, Rule, Rules};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(
        &["B", "J"],
        &[
            "BEQ", "BNE", "BGTZ", "BGEZ", "BLTZ", "BLEZ", "BEQ64", "BNE64", "BGTZ64", "BGEZ64",
            "BLTZ64", "BLEZ64", "BC1T", "BC1F",
        ],
    ),
    instruction: check,
    may_reserve,
    // On a 64-bit CPU the ABI decides how wide a pointer is, and a flag can choose that.
    has_unsampled_classes: |_, class| class.contains("64"),
    ..Rules::NONE
};

fn check(inst: &Inst) -> Checked {
    // The least and the most of a field's position, its size and its end.
    let (position, size, end) = match inst.opcode {
        "EXT" | "EXT_MM" | "INS" | "INS_MM" | "DINS" => ((0, 31), (1, 32), (1, 32)),
        "DEXT" => ((0, 31), (1, 32), (1, 63)),
        "DINSM" => ((0, 31), (2, 64), (33, 64)),
        "DEXTM" => ((0, 31), (33, 64), (33, 64)),
        "DINSU" | "DEXTU" => ((32, 63), (1, 32), (33, 64)),
        "TAILCALLREG"
        | "PseudoIndirectBranch"
        | "JR"
        | "JR64"
        | "JALR"
        | "JALR64"
        | "JALRPseudo" => {
            let why = "has no hazard barrier, which `+use-indirect-jump-hazard` asks for";
            return inst.demand(
                !inst.cx.has_feature("use-indirect-jump-hazard"),
                Rule::Target,
                why,
            );
        }
        _ => return Ok(()),
    };
    let (start, length) = (inst.immediate(2)?, inst.immediate(3)?);
    inst.within(Rule::Target, 2, position.0, position.1)?;
    inst.within(Rule::Target, 3, size.0, size.1)?;
    let why = format!("needs a position and a size that add up to between {} and {}", end.0, end.1);
    inst.demand((end.0..=end.1).contains(&(start + length)), Rule::Target, &why)
}

/// Of the two files of double registers, the mode of the FPU reserves one. The samples may lack a mode.
fn may_reserve(cx: &Context, register: &str) -> Option<bool> {
    let machine = cx.machine.filter(|_| register.starts_with(['d', 'w']))?;
    (machine.is_reserved(machine.register(register)?) == Holds::Always).then_some(true)
}
