//! The order within a block: PHIs first and terminators last. Also what must stand only once: a
//! successor in its list, and the number that debug values know an instruction by.

use std::cell::OnceCell;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bundles::bundle_is;
use crate::model::{BlockId, Clause, Function};
use crate::target::tables::OpcodeFlag;
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings};
use crate::verify::{Location, Rule};

pub(super) fn check(cx: &Context, findings: &mut Findings) {
    let function = cx.function;
    // A bad line may have been meant to begin a block.
    let is_whole = cx.view.is_some() || function.bad_lines().next().is_none();
    let mut seen = FxHashMap::with_capacity_and_hasher(function.block_index_limit(), FxBuildHasher);
    for block in function.blocks() {
        for (index, successor) in function[block].successors.iter().flatten().enumerate() {
            if seen.insert(successor.block.number, block) == Some(block) {
                let message = format!("`%bb.{}` is already a successor", successor.block.number);
                let place = Location::Successor(block, index);
                findings.add(Finding::new(Rule::RepeatedSuccessor, place, message));
            }
        }
        if is_whole && !is_plainly_in_order(cx, block) {
            findings.extend(late_phi(function, block));
            findings.extend(after_terminator(cx, block));
        }
    }
    check_numbers(cx, findings);
}

/// Whether the block has PHIs, then other instructions, then terminators, as nearly all have.
fn is_plainly_in_order(cx: &Context, block: BlockId) -> bool {
    let mut stage = 0;
    cx.function.instructions_in(block).all(|id| {
        let is_terminator = cx.opcode(id).is_some_and(|it| it.is(OpcodeFlag::Terminator));
        let own = if cx.function[id].is_phi() { 0 } else { 1 + u8::from(is_terminator) };
        std::mem::replace(&mut stage, own) <= own
    })
}

fn late_phi(function: &Function, block: BlockId) -> Option<Finding> {
    let mut rest = function.instructions_in(block);
    let other = rest.find(|&id| !function[id].is_phi())?;
    let phi = rest.find(|&id| function[id].is_phi())?;
    let message = "a PHI must stand before all other instructions of its block";
    let finding = Finding::new(Rule::Phi, Location::Instruction(phi), message);
    Some(finding.with_related(Location::Instruction(other), "this is not a PHI"))
}

fn after_terminator(cx: &Context, block: BlockId) -> Option<Finding> {
    let function = cx.function;
    let terminates = |id| bundle_is(cx, id, OpcodeFlag::Terminator);
    let mut rest = function.instructions_in(block).filter(|&id| !function.is_bundled(id));
    // This opcode only marks where the code of an `invoke` begins.
    let first = rest
        .find(|&id| terminates(id) == Some(true))
        .filter(|&id| function[id].opcode != "G_INVOKE_REGION_START")?;
    let stray = rest.find(|&id| terminates(id) == Some(false))?;
    let message = format!("`{}` follows a terminator, but is none", function[stray].opcode);
    let finding = Finding::new(Rule::AfterTerminator, Location::Instruction(stray), message);
    Some(finding.with_related(Location::Instruction(first), "the block's terminators begin here"))
}

fn check_numbers(cx: &Context, findings: &mut Findings) {
    let (function, mut firsts) = (cx.function, FxHashMap::default());
    let has_debug_info = OnceCell::new();
    let outer = function.instructions().filter(|&id| !function[id].clauses.is_empty());
    for id in outer.filter(|&id| !function.is_bundled(id)) {
        for clause in &function[id].clauses {
            if let &Clause::DebugInstrNumber(number @ 1..) = clause
                && let first = *firsts.entry(number).or_insert(id)
                && first != id
                && *has_debug_info
                    .get_or_init(|| cx.definition().is_some_and(|it| it.mentions("!dbg")))
            {
                let message = format!("`debug-instr-number {number}` is repeated");
                let finding = Finding::new(Rule::DebugInfo, Location::Instruction(id), message);
                findings
                    .add(finding.with_related(Location::Instruction(first), "first given here"));
            }
        }
    }
}
