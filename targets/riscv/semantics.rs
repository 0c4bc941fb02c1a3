//! RISC-V for the validator: offsets that fold into accesses, narrowed reloads, and conditions.

use crate::model::{Function, Register};
use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Site, TargetSemantics, Value, count, either, reads};

pub(super) struct RiscV;

/// Each branch and its opposite.
const BRANCHES: [[&str; 2]; 3] = [["BEQ", "BNE"], ["BLT", "BGE"], ["BLTU", "BGEU"]];

/// Each form that overwrites a factor, and the one that overwrites the addend.
const MULTIPLY_ADDS: [[&str; 2]; 2] = [["MADD", "MACC"], ["MSUB", "MSAC"]];
/// The bit of a vector pseudo's last operand that says that the lanes past its length do not matter.
const TAIL_AGNOSTIC: i64 = 1;

impl TargetSemantics for RiscV {
    fn serves(&self, machine: &Machine<'_>) -> bool {
        machine.tables().name() == "riscv"
    }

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
            _ if name.starts_with("FSGNJ_") && name != "FSGNJ_Q" => {
                meaning.is_move(value(1) + (value(1) ^ value(2)) * 3);
            }
            "VMV1R_V" | "VMV2R_V" | "VMV4R_V" | "VMV8R_V" => meaning.is_move(value(1)),
            _ if name.starts_with("PseudoMV_") => meaning.is_move(value(1)),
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
            // The first input of a vector pseudo fills the lanes that it leaves out.
            _ if name.starts_with("PseudoV") && meaning.commutes.is_some() => vector(site, meaning),
            _ if name.starts_with("PseudoCC") => meaning.commutes = None,
            _ => {}
        }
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

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        if is_simplified(before, after) {
            return Some("an instruction on `$x0` may have been simplified");
        }
        (reads(after, "vtype") && !reads(before, "vtype"))
            .then_some("`vsetvli` instructions were inserted")
    }
}

/// Once copy propagation has put `$x0` into an instruction, it makes a move or a plainer branch of it.
fn is_simplified(before: &Function, after: &Function) -> bool {
    const FAMILIES: [&str; 14] = [
        "AND", "OR", "XOR", "SUB", "SLL", "SRL", "SRA", "SLT", "SH", "MUL", "MIN", "MAX", "SEXT",
        "ZEXT",
    ];
    let has_moved = |from: &dyn Fn(&str) -> bool, to: [&str; 2]| {
        let is_result = |name: &str| to.contains(&name);
        count(after, from) < count(before, from)
            && count(after, is_result) > count(before, is_result)
    };
    let is_arithmetic = |name: &str| {
        matches!(name, "ADDW" | "ADD_UW") || FAMILIES.iter().any(|it| name.starts_with(it))
    };
    !before.instructions().any(|id| before[id].defs().any(Register::is_virtual))
        && (has_moved(&is_arithmetic, ["ADDI", "ADDIW"])
            || has_moved(&|name| BRANCHES[2].contains(&name), BRANCHES[0]))
}

fn vector(site: Site<'_>, meaning: &mut Meaning) {
    let name = site.name();
    let accumulates = MULTIPLY_ADDS.as_flattened().iter().any(|it| name.contains(it));
    let is_mask =
        name.starts_with("PseudoVMS") || name.starts_with("PseudoVMF") || name.contains("_MM");
    if accumulates {
        multiply_add(site, meaning);
    } else if !is_mask || name.ends_with("_MASK") {
        meaning.commutes = Some([1, 2]);
    }
}

/// The first input may change places only if the lanes that it passes through do not matter.
fn multiply_add(site: Site<'_>, meaning: &mut Meaning) {
    let name = site.name();
    let policy = site.immediate(site.opcode.operands.len() - 1).unwrap_or(0);
    meaning.commutes = None;
    if policy & TAIL_AGNOSTIC == 0 || name.ends_with("_MASK") || meaning.inputs.len() < 3 {
        return;
    }
    if let Some([own, other]) = MULTIPLY_ADDS.iter().find(|it| name.contains(it[0])) {
        meaning.inputs.swap(0, 2);
        meaning.operation = name.replace(own, other).into();
    }
    meaning.commutes = name.contains("_VV").then_some([1, 2]);
}
