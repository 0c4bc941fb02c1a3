//! The attributes of blocks.

use rustc_hash::FxHashMap;

use super::Plan;
use crate::model::{Function, Instruction};
use crate::target::successors;

pub(super) fn upgrade(plan: &Plan<'_>, function: &mut Function) {
    if plan.to.major() >= 16 {
        let name = function.name();
        for block in function.blocks().collect::<Vec<_>>() {
            plan.ir.block_addresses.split_flag(name, &mut function[block].header);
        }
    }
    if plan.crosses(18) {
        record_call_frames(plan, function);
    }
}

/// Whether it opens or closes the frame of a call. Targets disagree on which is up and which down.
pub(super) fn adjusts_call_frame(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("ADJCALLSTACK")
        || instruction.opcode.starts_with("tADJCALLSTACK")
}

/// From LLVM 18, a block that starts inside a call sequence states the size of that call's frame.
fn record_call_frames(plan: &Plan<'_>, function: &mut Function) {
    let tables = plan.tables.at(plan.to).unwrap_or(plan.tables);
    let mut unvisited: FxHashMap<_, _> =
        function.blocks().map(|it| (function[it].header.number, it)).collect();
    let mut pending =
        Vec::from_iter(function.blocks().next().map(|entry| (function[entry].header.number, None)));
    while let Some((number, mut open)) = pending.pop() {
        let Some(block) = unvisited.remove(&number) else { continue };
        if let Some(size @ 1..) = open {
            function[block].header.call_frame_size.get_or_insert(size);
        }
        for instruction in function
            .instructions_in(block)
            .map(|id| &function[id])
            .filter(|it| adjusts_call_frame(it))
        {
            let sizes = instruction
                .operands
                .iter()
                .take(2)
                .filter_map(|it| u32::try_from(it.as_immediate()?).ok());
            open = open.is_none().then(|| sizes.fold(0, u32::saturating_add));
        }
        pending.extend(
            successors::effective(function, block, tables)
                .edges
                .iter()
                .map(|edge| (edge.block, open)),
        );
    }
}
