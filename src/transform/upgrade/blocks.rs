//! The attributes of blocks.

use super::UpgradeContext;
use crate::analysis::Graph;
use crate::model::{Function, Instruction};
use crate::transform::edit::call_frame_size;

pub(super) fn upgrade(plan: &UpgradeContext<'_>, function: &mut Function) {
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
fn record_call_frames(plan: &UpgradeContext<'_>, function: &mut Function) {
    let tables = plan.tables.at(plan.to).unwrap_or(plan.tables);
    let (graph, _) = Graph::despite_doubts(function, tables);
    let mut search = graph.search();
    graph.entry().inspect(|&entry| search.run(entry, |it| graph.successors(it).iter().copied()));
    let mut open_at_end = graph.table::<Option<u32>>();
    for (block, from) in search.preorder {
        let open = from.and_then(|from| open_at_end[from]);
        if let Some(size @ 1..) = open {
            function[block].header.call_frame_size.get_or_insert(size);
        }
        let instructions = function.instructions_in(block).map(|id| &function[id]);
        open_at_end[block] = (instructions.filter(|it| adjusts_call_frame(it)))
            .fold(open, |open, it| open.is_none().then(|| call_frame_size(it)));
    }
}
