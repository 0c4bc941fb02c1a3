//! The rules that look at one instruction at a time.
//!
//! Each returns at the first thing that is wrong, or that it cannot tell. They need no more than
//! the opcode's description, so they also run in a function with other mistakes, and for a target
//! whose registers are not described.

mod annotations;
mod banks;
mod classes;
mod generic;
mod inline_asm;
mod inst;
pub(super) mod operands;
mod pseudos;
mod ties;
mod ty;

use rustc_hash::FxHashMap;

pub(crate) use inst::{Checked, Inst, Op, RegKind, Stop};

use super::context::Context;
use super::finding::Findings;
use crate::model::Name;
use inst::OpcodeInfo;

/// Each rule may assume that the earlier ones passed.
const RULES: [fn(&Inst) -> Checked; 10] = [
    operands::check,
    inline_asm::check,
    ties::check,
    banks::check,
    generic::check,
    pseudos::check,
    classes::check,
    annotations::check,
    own_rules,
    ties::check_early_clobbers,
];

pub(super) fn check(cx: &Context, findings: &mut Findings) {
    let mut known = FxHashMap::<Name, Option<OpcodeInfo>>::default();
    let (stage, mut operands) = (inst::GlobalIselState::of(cx), Vec::new());
    for id in cx.function.instructions() {
        let opcode = cx.function[id].opcode;
        let Some(info) = known.entry(opcode).or_insert_with(|| OpcodeInfo::of(cx, id)) else {
            continue;
        };
        let inst = Inst::new(cx, stage, id, info, &mut operands);
        findings.extend(RULES.iter().find_map(|rule| match rule(&inst) {
            Err(Stop::Found(finding)) => Some(*finding),
            _ => None,
        }));
    }
}

/// The target's rules hard-code upstream's opcodes, which a fork may have changed.
fn own_rules(inst: &Inst) -> Checked {
    let is_upstream = inst.cx.machine.is_some_and(|it| it.tables().is_built_in());
    if is_upstream { (inst.cx.rules.instruction)(inst) } else { Ok(()) }
}
