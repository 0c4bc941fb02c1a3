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

pub(crate) use inst::{Checked, Inst, Op, Stop, Value};

use super::finding::Findings;
use super::subject::Subject;
use crate::model::Name;
use inst::Facts;

/// In this order, each may rely on what the earlier ones have found in order.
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

pub(super) fn check(cx: &Subject, findings: &mut Findings) {
    let mut known = FxHashMap::<Name, Option<Facts>>::default();
    let stage = inst::Stage::of(cx);
    for id in cx.function.instructions() {
        let opcode = cx.function[id].opcode;
        let Some(facts) = known.entry(opcode).or_insert_with(|| Facts::of(cx, id)) else {
            continue;
        };
        let inst = Inst::new(cx, stage, id, facts);
        findings.extend(RULES.iter().find_map(|rule| match rule(&inst) {
            Err(Stop::Found(finding)) => Some(*finding),
            _ => None,
        }));
    }
}

/// A fork may have changed what these rules know by heart.
fn own_rules(inst: &Inst) -> Checked {
    let is_upstream = inst.cx.machine.is_some_and(|it| it.tables().is_built_in());
    if is_upstream { (inst.cx.rules.instruction)(inst) } else { Ok(()) }
}
