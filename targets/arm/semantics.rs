//! ARM and Thumb for the validator: predicates, conditions and spills.

use crate::model::{Function, Register, RegisterOperand};
use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Site, TargetSemantics};
use crate::target::tables::OpcodeFlag;

/// The condition that always holds. Of the others, each even one is the opposite of the next.
const ALWAYS: i64 = 14;
/// The conditions of which one, or its opposite, implies the other: `hs` and `hi`, `eq` and `hi`, `ge` and `gt`.
const RELATED: [[i64; 2]; 3] = [[2, 8], [0, 8], [10, 12]];

pub(super) struct Arm;

impl TargetSemantics for Arm {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let (name, value) = (site.name(), |operand| site.value(operand));
        let predicate = site.opcode.operands.iter().position(|it| it.predicate);
        let predicate = predicate.filter(|at| site.physical(at + 1) == Some("cpsr"));
        let condition =
            predicate.and_then(|at| Some((at, site.immediate(at).filter(|&it| it != ALWAYS)?)));
        if let Some((at, code)) = condition {
            let (test, is_negated) = (vec![(code & !1).into(), value(at + 1)], code & 1 == 1);
            match name {
                "Bcc" | "tBcc" | "t2Bcc" => return meaning.is_branch("branch", test, is_negated),
                "MOVCCr" | "t2MOVCCr" => {
                    meaning.replace(at, (code & !1).into());
                    meaning.commutes = None;
                    return meaning.swap(1, 1 + usize::from(is_negated));
                }
                // Until allocation, what a result keeps is an operand that is tied to it.
                _ if !site.is_allocated || site.opcode.is(OpcodeFlag::Branch) => return,
                _ => meaning.runs_if("branch", test, is_negated),
            }
            meaning.replace(at, ALWAYS.into());
            meaning.replace(at + 1, 0.into());
        }
        match name {
            "tMOVr" | "VMOVD" | "VMOVS" => meaning.is_move(value(1)),
            "MOVr" | "t2MOVr" if site.physical(4).is_none() => meaning.is_move(value(1)),
            "STRi12" | "t2STRi12" => meaning.is_store(value(1) + value(2), value(0)),
            "LDRi12" | "t2LDRi12" => meaning.is_move((value(1) + value(2)).load_whole()),
            "tSTRspi" | "tSTRi" => meaning.is_store(value(1) + value(2) * 4, value(0)),
            "tLDRspi" | "tLDRi" => meaning.is_move((value(1) + value(2) * 4).load_whole()),
            "VSTRD" | "VSTRS" if site.immediate(2) == Some(0) => {
                meaning.is_store(value(1), value(0))
            }
            "VLDRD" | "VLDRS" if site.immediate(2) == Some(0) => {
                meaning.is_move(value(1).load_whole())
            }
            // The others differ in the order of their elements or in their alignment, so only a spill is plain.
            "VST1q64" | "VST1d64TPseudo" | "VST1d64QPseudo" if site.is_stack_object(0) => {
                meaning.is_store(value(0), value(2))
            }
            _ if !site.is_stack_object(1) => {}
            "VSTRH" | "VSTR_P0_off" | "MVE_VSTRWU32" if is_whole(site) => {
                meaning.is_store(value(1), value(0))
            }
            "VLDRH" | "VLDR_P0_off" | "MVE_VLDRWU32" if is_whole(site) => {
                meaning.is_move(value(1).load_whole())
            }
            "VSTMQIA" | "MQQPRStore" | "MQQQQPRStore" => meaning.is_store(value(1), value(0)),
            "VLDMQIA" | "MQQPRLoad" | "MQQQQPRLoad" | "VLD1q64" | "VLD1d64TPseudo"
            | "VLD1d64QPseudo" => meaning.is_move(value(1).load_whole()),
            _ => {}
        }
    }

    fn is_big_endian(&self, machine: &Machine<'_>) -> bool {
        machine.architecture().is_some_and(|it| it.contains("eb"))
    }

    fn stack_pointers(&self) -> &[&str] {
        &["sp"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["r0", "r1"]
    }

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        let has = |code: &i64| conditions(before).any(|(_, it)| it & !1 == *code);
        let predicated = |function| conditions(function).filter(|it| !it.0).count();
        (predicated(after) > predicated(before) && RELATED.iter().any(|it| it.iter().all(has)))
            .then_some("if-conversion may know that one condition implies another")
    }
}

/// The condition of each instruction that has one, and whether that instruction is a branch.
fn conditions(function: &Function) -> impl Iterator<Item = (bool, i64)> {
    let is_flags = |it: &RegisterOperand| !it.is_def() && it.register == Register::physical("cpsr");
    function.instructions().filter_map(move |id| {
        let operands = &function[id].operands;
        let predicate = operands.windows(2).find(|it| it[1].as_register().is_some_and(is_flags))?;
        Some((operands[0].as_block().is_some(), predicate[0].as_immediate()?))
    })
}

/// Whether an access has no offset and no mask.
fn is_whole(site: Site<'_>) -> bool {
    site.immediate(2) == Some(0)
        && (!site.name().starts_with("MVE") || site.immediate(3) == Some(0))
}
