//! ARM and Thumb for the validator: predicates, conditions and spills.

use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Site, TargetSemantics};

/// The condition that always holds. Of the others, each even one is the opposite of the next.
const ALWAYS: i64 = 14;

pub(super) struct Arm;

impl TargetSemantics for Arm {
    fn serves(&self, machine: &Machine<'_>) -> bool {
        machine.tables().name() == "arm"
    }

    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let (name, value) = (site.name(), |operand| site.value(operand));
        let predicate = site.opcode.operands.iter().position(|it| it.predicate);
        let condition = predicate.and_then(|at| site.immediate(at)).unwrap_or(ALWAYS);
        match name {
            "Bcc" | "tBcc" | "t2Bcc" if let Some(code) = site.immediate(1) => {
                meaning.is_branch("branch", vec![(code & !1).into(), value(2)], code & 1 == 1);
            }
            "MOVCCr" | "t2MOVCCr" if let Some(code) = site.immediate(3) => {
                meaning.replace(3, (code & !1).into());
                meaning.swap(1, 1 + (code & 1) as usize);
                meaning.commutes = None;
            }
            // What may not run is no plain move.
            _ if condition != ALWAYS => {}
            "tMOVr" | "VMOVD" | "VMOVS" => meaning.is_move(value(1)),
            "MOVr" | "t2MOVr" if site.physical(4).is_none() => meaning.is_move(value(1)),
            "STRi12" | "t2STRi12" => meaning.is_store(value(1) + value(2), value(0)),
            "LDRi12" | "t2LDRi12" => meaning.is_move((value(1) + value(2)).load_whole()),
            "tSTRspi" | "tSTRi" => meaning.is_store(value(1) + value(2) * 4, value(0)),
            "tLDRspi" | "tLDRi" => meaning.is_move((value(1) + value(2) * 4).load_whole()),
            "VSTRD" | "VSTRS" | "VSTRH" | "MVE_VSTRWU32"
                if site.immediate(2) == Some(0) && is_unmasked(site) =>
            {
                meaning.is_store(value(1), value(0));
            }
            "VLDRD" | "VLDRS" | "VLDRH" | "MVE_VLDRWU32"
                if site.immediate(2) == Some(0) && is_unmasked(site) =>
            {
                meaning.is_move(value(1).load_whole());
            }
            "VSTR_P0_off" if site.immediate(2) == Some(0) => meaning.is_store(value(1), value(0)),
            "VLDR_P0_off" if site.immediate(2) == Some(0) => meaning.is_move(value(1).load_whole()),
            "VSTMQIA" | "MQQPRStore" | "MQQQQPRStore" => meaning.is_store(value(1), value(0)),
            "VST1q64" | "VST1d64TPseudo" | "VST1d64QPseudo" => meaning.is_store(value(0), value(2)),
            "VLDMQIA" | "MQQPRLoad" | "MQQQQPRLoad" | "VLD1q64" | "VLD1d64TPseudo"
            | "VLD1d64QPseudo" => {
                meaning.is_move(value(1).load_whole());
            }
            _ => {}
        }
    }

    fn stack_pointers(&self) -> &[&str] {
        &["sp"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["r0", "r1"]
    }
}

fn is_unmasked(site: Site<'_>) -> bool {
    !site.name().starts_with("MVE") || site.immediate(3) == Some(0)
}
