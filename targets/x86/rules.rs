//! x86's keys and branches, and the ranges of the numbers in an address.

use crate::model::keys::Shape::OneOf;
use crate::model::keys::key;
use crate::target::tables::{OperandInfo, OperandType};
use crate::verify::target_rules::{
    AfterJump, Branches, Checked, Context, Inst, RegKind, Rule, Rules,
};

pub(super) const RULES: Rules = Rules {
    keys: &[key("amxProgModel", OneOf(&["None", "DirectReg", "ManagedRA"]))
        .default("None")
        .since(19)],
    branches: Branches { after_jump: AfterJump::Mixes, ..Branches::of(&["JMP_1"], &["JCC_1"]) },
    plain_conventions: &["x86_stdcallcc", "x86_fastcallcc", "x86_thiscallcc", "ghccc"],
    instruction: check_address,
    may_reserve,
    may_select_class,
    has_unsampled_classes,
    may_pad: |register, _| register.starts_with(['x', 'k', 'f', 's']),
    ..Rules::NONE
};

/// The bits of `TSFlags` that give the form of the encoding, which a pseudo-instruction lacks.
const FORM: u64 = 0x7f;

/// An address is a base, a scale, an index, a displacement and a segment.
fn check_address(inst: &Inst) -> Checked {
    let is_address = |it: &[OperandInfo]| it.iter().all(|it| it.ty == OperandType::Memory);
    // The descriptions of most forms of `LEA` do not mark their address.
    let is_lea = inst.opcode.starts_with("LEA") && inst.description.operands.len() == 6;
    let base = inst.description.operands.windows(5).position(is_address).or(is_lea.then_some(1));
    let Some(base) = base.filter(|_| inst.target_flags() & FORM != 0) else {
        return Ok(());
    };
    let (scale, displacement) = (inst.op(base + 1)?.operand, inst.op(base + 3)?.operand);
    if !inst.op(base)?.is_register() || displacement.as_immediate().is_none() {
        return Ok(());
    }
    let is_scale = inst.op(base + 2)?.kind == RegKind::NoRegister
        || scale.as_immediate().is_none_or(|it| matches!(it, 1 | 2 | 4 | 8));
    // llc's verifier looks at addresses only from LLVM 15, but no release can encode another scale.
    inst.require(is_scale, Rule::Target, base + 1, "a scale of 1, 2, 4 or 8")?;
    if !inst.cx.since(15) {
        return Ok(());
    }
    inst.within(Rule::Target, base + 3, i32::MIN.into(), i32::MAX.into())
}

/// GraalVM's convention keeps its heap base and its thread in `$r14` and `$r15`.
fn may_reserve(cx: &Context, register: &str) -> Option<bool> {
    let is_graals = register.starts_with("r14") || register.starts_with("r15");
    (is_graals && cx.definition().is_some_and(|it| it.mentions("graalcc"))).then_some(true)
}

/// 32-bit addresses in 64-bit code are x32's.
fn may_select_class(cx: &Context, class: &str) -> bool {
    let is_narrow = class.starts_with("low32") || class.starts_with("gr32");
    !(is_narrow && cx.pointer_bits(0) == Some(64))
}

/// A calling convention such as HiPE's lets a tail call use further registers.
fn has_unsampled_classes(cx: &Context, class: &str) -> bool {
    class.ends_with("_tc") && cx.definition().is_none_or(|it| it.convention().is_some())
}
