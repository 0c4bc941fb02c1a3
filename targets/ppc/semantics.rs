//! PowerPC for the validator: conditions, counted loops and spills.

use crate::model::{Function, InstId, Register};
use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Site, TargetSemantics, Value};

/// The bit of a predicate that says whether the branch wants its condition set.
const IF_SET: i64 = 8;
/// The bits of a predicate that only say how likely the branch is.
const HINT: i64 = 3;

pub(super) struct PowerPc;

impl TargetSemantics for PowerPc {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let (name, value) = (site.name(), |operand| site.value(operand));
        let address = || value(1) + value(2);
        let in_order = |it: Value| if self.is_big_endian(site.machine) { it } else { it.swapped() };
        match name {
            "BCC" if let Some(code) = site.immediate(0) => {
                meaning.replace(0, (code & !IF_SET & !HINT).into());
                meaning.is_negated = code & IF_SET == 0;
            }
            "BC" | "BCn" => meaning.is_branch("BC", vec![value(0)], name == "BCn"),
            "BDZ" | "BDZ8" | "BDNZ" | "BDNZ8" => {
                (meaning.operation, meaning.is_negated) =
                    ("BDZ".into(), matches!(name, "BDNZ" | "BDNZ8"));
            }
            "STW" | "STD" | "STFD" | "STXV" | "DFSTOREf64" | "STXSDX" | "EVSTDD" => {
                meaning.is_store(address(), value(0))
            }
            "LWZ" | "LD" | "LFD" | "LXV" | "DFLOADf64" | "LXSDX" | "EVLDD" => {
                meaning.is_move(address().load_whole())
            }
            // These move two doublewords, the first from the lower address in either byte order.
            "STXVD2X" => meaning.is_store(address(), in_order(value(0))),
            "LXVD2X" => meaning.is_move(in_order(address().load_whole())),
            // These convert their value or round their address, which the reload of a spill undoes.
            "STFS" | "DFSTOREf32" | "STXSSPX" | "STVX" | "STXVP" | "SPILLTOVSR_ST" | "SPILL_CR"
            | "SPILL_CRBIT" | "SPILL_ACC" | "SPILL_UACC" | "SPILL_QUADWORD"
                if site.is_stack_object(2) =>
            {
                meaning.is_store(address(), value(0))
            }
            "LFS" | "DFLOADf32" | "LXSSPX" | "LVX" | "LXVP" | "SPILLTOVSR_LD" | "RESTORE_CR"
            | "RESTORE_CRBIT" | "RESTORE_ACC" | "RESTORE_UACC" | "RESTORE_QUADWORD"
                if site.is_stack_object(2) =>
            {
                meaning.is_move(address().load_whole())
            }
            "ADDI" | "ADDI8" => meaning.is_move(address()),
            // They emit nothing, and machine-cse merges those of two calls.
            "ADJCALLSTACKDOWN" | "ADJCALLSTACKUP" => meaning.has_effects = false,
            // Its swap also inverts the mask.
            "RLWIMI" | "RLWIMI_rec" | "RLWIMI8" | "RLWIMI8_rec" => meaning.commutes = None,
            // The addend of a fused multiply-add comes first, and is tied to the result.
            _ if site.opcode.operands.get(1).is_some_and(|it| it.tied_to.is_some()) => {
                meaning.commutes = meaning.commutes.map(|_| [1, 2]);
            }
            _ => {}
        }
    }

    fn destroying_writes(&self) -> &[(&str, u32)] {
        &[("sub_32", 8), ("sub_64", 16)]
    }

    fn is_big_endian(&self, machine: &Machine<'_>) -> bool {
        machine.architecture().is_some_and(|it| !it.ends_with("le"))
    }

    fn stack_pointers(&self) -> &[&str] {
        &["x1", "r1"]
    }

    fn zero_registers(&self) -> &[&str] {
        &["zero", "zero8"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["x3", "x4"]
    }

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        (hoisted_toc_saves(after) > hoisted_toc_saves(before))
            .then_some("a save of the TOC pointer was hoisted")
    }
}

/// The stores to the ABI's slot for the TOC pointer in blocks without a call that reloads it.
fn hoisted_toc_saves(function: &Function) -> usize {
    let is_save = |&id: &InstId| match &function[id].operands[..] {
        [_, offset, base] if function[id].opcode == "STD" => {
            matches!(offset.as_immediate(), Some(24 | 40))
                && base.as_register().is_some_and(|it| it.register == Register::physical("x1"))
        }
        _ => false,
    };
    let reloads = |id: InstId| function[id].opcode.contains("into_toc");
    let without_call = function.blocks().filter(|&it| !function.instructions_in(it).any(reloads));
    without_call.flat_map(|it| function.instructions_in(it)).filter(is_save).count()
}
