//! Operands whose spelling changed, whatever the target's opcode.

use super::{UpgradeContext, pattern};
use crate::model::{Instruction, Name, Operand, OperandKind, TargetFlag};
use crate::target::tables::NameKind;
use crate::target::upgrades::Rename;
use crate::target::{OperandSite, spelling};

pub(super) fn upgrade(plan: &UpgradeContext<'_>, instruction: &mut Instruction) {
    if plan.to.major() >= 16 {
        spelling::modernize_debug_reference(instruction, |node| plan.ir.text_of(node));
    }
    if plan.crosses(18) {
        mark_convergent(plan, instruction);
    }
    let opcode = instruction.opcode.as_str();
    for (index, operand) in instruction.operands.iter_mut().enumerate() {
        let site = OperandSite::new(opcode, index).on_cpu(plan.cpu).in_release(plan.to);
        respell_immediate(plan, operand, site);
        rename_flags(plan, operand);
        if let OperandKind::RegisterMask(mask) = &mut operand.kind {
            *mask = renamed(plan, NameKind::Mask, *mask);
        }
    }
}

/// The new name of a class, a mask or a flag, or the same one if it has none.
pub(super) fn renamed(plan: &UpgradeContext<'_>, kind: NameKind, name: Name) -> Name {
    let rules =
        plan.tables.backend().upgrades.names.iter().filter(|rule| rule.0 <= plan.to.major());
    let rewrite = |name: Name, &(_, old, new): &Rename| {
        pattern::rewrite(old, new, &name).map_or(name, Name::from)
    };
    let new = rules.fold(name, rewrite);
    let has = |name: Name| plan.tables.at(plan.to).is_some_and(|tables| tables.has(kind, &name));
    if new != name && !has(name) && has(new) { new } else { name }
}

fn rename_flags(plan: &UpgradeContext<'_>, operand: &mut Operand) {
    let name = |flag: &TargetFlag| {
        if let TargetFlag::Named(name) = flag { Some(name.as_str()) } else { None }
    };
    let names: Option<Vec<_>> = operand.target_flags().iter().map(name).collect();
    let Some(mut names) = names.filter(|names| !names.is_empty()) else { return };
    names.sort_unstable();
    let old = Name::from(names.join("+"));
    let new = renamed(plan, NameKind::DirectFlag, old);
    if new != old {
        operand.set_target_flags(vec![TargetFlag::Named(new)]);
    }
}

fn respell_immediate(plan: &UpgradeContext<'_>, operand: &mut Operand, site: OperandSite<'_>) {
    let respelt = match operand.kind {
        // The numbers of sub-register indices shift, so a name replaces one that did.
        OperandKind::Immediate(value) if spelling::is_sub_register_index(site) => {
            let name_in = |it| {
                plan.tables.at(it)?.name_of(NameKind::SubRegisterIndex, value.try_into().ok()?)
            };
            let name = name_in(plan.from).filter(|&name| Some(name) != name_in(plan.to));
            name.map(|name| OperandKind::SubRegisterIndex(name.into()))
        }
        OperandKind::Immediate(value) if plan.from != plan.to => {
            plan.formatter.map(|it| it.immediate(site, value).kind)
        }
        OperandKind::Mnemonic(name) => plan.formatter.and_then(|formatter| {
            Some(formatter.immediate(site, formatter.immediate_value(site, &name)?).kind)
        }),
        _ => None,
    };
    if let Some(kind) = respelt {
        operand.kind = kind;
    }
}

/// LLVM 18 gave convergent intrinsics opcodes of their own.
fn mark_convergent(plan: &UpgradeContext<'_>, instruction: &mut Instruction) {
    let convergent = match &*instruction.opcode {
        "G_INTRINSIC" => "G_INTRINSIC_CONVERGENT",
        "G_INTRINSIC_W_SIDE_EFFECTS" => "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS",
        _ => return,
    };
    let is_convergent = |it: &Operand| matches!(it.kind, OperandKind::Intrinsic(name) if plan.ir.is_convergent(name));
    if instruction.operands.iter().any(is_convergent) {
        instruction.opcode = convergent.into();
    }
}
