//! AMDGPU's rules for single operands: alignment, copies, SDWA, images and scalar stores.

use super::encoding::{SDWA, SOPK};
use super::generation;
use super::sources::sources;
use crate::model::OperandKind;
use crate::target::tables::{OpcodeFlag, OperandInfo, OperandType};
use crate::verify::Rule;
use crate::verify::target_rules::{Checked, Inst, Op, RegKind};

pub(super) fn check(inst: &Inst) -> Checked {
    let Inst { cx, opcode, description, .. } = *inst;
    if opcode == "COPY" && cx.since(20) {
        let is_lost =
            is_vector(inst, &inst.op(1)?) && is_scalar(inst, &inst.op(0)?) && !cx.is_ssa();
        return inst.demand(
            !is_lost,
            Rule::Target,
            "cannot move a vector register to a scalar one",
        );
    } else if inst.target_flags() == 0 {
        return Ok(());
    }
    if let Some(index) =
        inst.described().iter().position(|op| matches!(op.operand.kind, OperandKind::Float(_)))
    {
        return inst.require(false, Rule::Target, index, "the bits of the number, as an integer");
    }
    if opcode.starts_with("IMAGE_") && inst.instruction.memory.is_empty() {
        let touches_memory =
            description.is(OpcodeFlag::MayLoad) || description.is(OpcodeFlag::MayStore);
        inst.demand(!touches_memory, Rule::Target, "needs a memory operand")?;
    }
    if opcode.starts_with("S_") && opcode.contains("STORE") && opcode.ends_with("_SGPR") {
        let is_right = inst.op(2)?.physical_name() == Some("m0") || generation(cx) != Some(8);
        inst.require(is_right, Rule::Target, 2, "`$m0` on gfx8")?;
    }
    if inst.target_flags() & SOPK != 0 {
        (0..inst.described().len())
            .try_for_each(|index| inst.within(Rule::Target, index, -0x8000, 0xffff))?;
    }
    if inst.target_flags() & SDWA != 0 {
        check_sdwa(inst)?;
    }
    check_alignment(inst)
}

pub(super) fn is_scalar_class(name: &str) -> bool {
    (name.starts_with("sreg_") || name.starts_with("sgpr_")) && !name.contains("lds")
}

fn class_name(inst: &Inst, op: &Op) -> Option<&'static str> {
    if let RegKind::Virtual(class) = op.kind {
        Some(inst.cx.machine?.class_name(class))
    } else {
        None
    }
}

fn is_scalar(inst: &Inst, op: &Op) -> bool {
    let is_scalar_name =
        |name: &str| ["sgpr", "vcc", "exec", "m0"].iter().any(|it| name.starts_with(it));
    op.physical_name().is_some_and(is_scalar_name)
        || class_name(inst, op).is_some_and(is_scalar_class)
}

/// `vreg_1` stands for a mask of lanes, which ends up in a scalar register.
fn is_vector(inst: &Inst, op: &Op) -> bool {
    let name = op.physical_name().or(class_name(inst, op)).filter(|&it| it != "vreg_1");
    name.is_some_and(|name| {
        ["vgpr", "agpr", "vreg_", "areg_"].iter().any(|it| name.starts_with(it))
    })
}

fn check_sdwa(inst: &Inst) -> Checked {
    /// The selections are the four bytes, the two words and the whole.
    const WHOLE: i64 = 6;
    let (cx, last) = (inst.cx, inst.description.operands.len() - 1);
    inst.demand(
        !matches!(generation(cx), Some(..8 | 11..)),
        Rule::Target,
        "needs gfx8, gfx9 or gfx10",
    )?;
    for (index, op) in sources(inst) {
        inst.require(op.is_register(), Rule::Target, index, "a register")?;
        let is_right = !is_scalar(inst, &op) || generation(cx) != Some(8);
        inst.require(is_right, Rule::Target, index, "a VGPR on gfx8")?;
    }
    if cx.since(19) && ["_F32_FP8_sdwa", "_F32_BF8_sdwa"].iter().any(|it| inst.opcode.ends_with(it))
    {
        inst.require(inst.immediate(1)? & 3 == 0, Rule::Target, 1, "without modifiers")?;
    }
    // At the end stand the result's selection and its unused bits, then a selection for each source.
    let is_untied = |&(index, _): &(usize, Op)| inst.description.operands[index].tied_to.is_none();
    let count = sources(inst).filter(is_untied).count();
    let has_result = inst.description.defs > 0 && !inst.opcode.starts_with("V_CMP");
    let selections = (0..count).chain(has_result.then_some(count + 1));
    let mut selections =
        selections.filter_map(|back| last.checked_sub(back)).filter(|_| cx.since(21));
    selections.try_for_each(|index| inst.within(Rule::Target, index, 0, WHOLE))
}

/// These CPUs need a tuple of vector registers to start at an even one, and `DS_GWS` its data too.
fn check_alignment(inst: &Inst) -> Checked {
    let is_gws = matches!(inst.opcode, "DS_GWS_INIT" | "DS_GWS_SEMA_BR" | "DS_GWS_BARRIER");
    let is_misaligned = |op: &Op| match (op.physical_name(), class_name(inst, op)) {
        _ if !is_vector(inst, op) => false,
        (Some(name), _) => {
            let (first, rest) = name.split_once('_').unwrap_or((name, ""));
            first.ends_with(['1', '3', '5', '7', '9']) && (is_gws || rest.contains("gpr"))
        }
        (_, Some(class)) => {
            let is_tuple = class.contains("reg_");
            !class.contains("align2") && (is_gws || is_tuple && op.sub_register().is_none())
        }
        _ => false,
    };
    // Older releases pass over most operands that could also be constants.
    let is_checked = |info: &OperandInfo| info.ty == OperandType::Register || inst.cx.since(22);
    let mut described = inst.operands.iter().zip(&inst.description.operands);
    let Some(index) = described.position(|(op, info)| is_checked(info) && is_misaligned(op)) else {
        return Ok(());
    };
    let is_pseudo = inst.opcode.ends_with("_PSEUDO") || inst.opcode.starts_with("SI_SPILL");
    let needs_even = |cpu: &str| ["gfx90a", "gfx94", "gfx95"].iter().any(|it| cpu.starts_with(it));
    let is_right = is_pseudo || !inst.cx.since(13) || !inst.cx.cpu().is_some_and(needs_even);
    inst.require(is_right, Rule::Target, index, "aligned to an even register on this CPU")
}
