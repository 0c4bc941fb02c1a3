//! Removing blocks, edges and what blocks list.

use rustc_hash::FxHashSet;

use crate::analysis::Graph;
use crate::app::reduce::flow;
use crate::app::reduce::picker::Picker;
use crate::app::reduce::repair::{self, Context, Substitute, edges};
use crate::model::{BlockHeader, BlockId, Function, Register};

/// Offers each block but the entry.
pub(super) fn remove(function: &mut Function, context: &Context, picker: &mut Picker) {
    let doomed: FxHashSet<_> = function.blocks().skip(1).filter(|_| picker.pick()).collect();
    if !doomed.is_empty() {
        repair::edit_body(function, context, |function| {
            flow::remove_blocks(function, &doomed, context.tables);
        });
    }
}

/// Offers each block's branches. It then falls through if it could reach the next block before.
pub(super) fn remove_branches(function: &mut Function, context: &Context, picker: &mut Picker) {
    let has_branch = |&block: &BlockId| {
        function.instructions_in(block).any(|id| repair::is_branch(&function[id]))
    };
    let picked: Vec<_> = function.blocks().filter(has_branch).filter(|_| picker.pick()).collect();
    if picked.is_empty() {
        return;
    }
    repair::edit_body(function, context, |function| {
        let mut doomed = FxHashSet::default();
        for block in picked {
            let next = function.next_block(block).map(|next| function[next].header.number);
            let kept = next.filter(|next| edges(function, block).contains(next));
            function[block].successors = Some(kept.map(repair::successor).into_iter().collect());
            doomed.extend(
                function.instructions_in(block).filter(|&id| repair::is_branch(&function[id])),
            );
        }
        doomed.extend(flow::mend_phis(function, context.tables));
        repair::remove_instructions(function, &doomed, Substitute::ImplicitDef, context.tables);
    });
}

/// Offers to append each block to the one before it, where nothing else leads to or from there.
pub(super) fn merge(function: &mut Function, context: &Context, picker: &mut Picker) {
    let (graph, _) = Graph::despite_doubts(function, context.tables);
    let can_merge = |&(head, tail): &(BlockId, BlockId)| {
        let ends_open = function
            .last_instruction(head)
            .is_none_or(|last| !repair::is_terminator(&function[last], context.tables));
        ends_open
            && graph.successors(head).iter().all(|&to| to == tail)
            && graph.predecessors(tail).iter().all(|&from| from == head)
    };
    let pairs = function.blocks().zip(function.blocks().skip(1));
    let picked: Vec<_> = pairs.filter(can_merge).filter(|_| picker.pick()).collect();
    if !picked.is_empty() {
        repair::edit_body(function, context, |function| flow::merge_blocks(function, &picked));
    }
}

/// Offers each live-in. Reads of it become `undef`.
pub(super) fn live_ins(function: &mut Function, context: &Context, picker: &mut Picker) {
    for block in function.blocks().collect::<Vec<_>>() {
        let live_ins = std::mem::take(&mut function[block].live_ins);
        let (lost, kept): (Vec<_>, _) = live_ins.into_iter().partition(|_| picker.pick());
        function[block].live_ins = kept;
        if !lost.is_empty() {
            let lost = lost.iter().map(|live_in| Register::Physical(live_in.register));
            repair::mark_lost_physical_registers(
                function,
                block,
                lost,
                &FxHashSet::default(),
                context.tables,
            );
            crate::transform::simplify::close_gap_after_lists(function, block);
        }
    }
}

/// Offers each block's attributes, and the weights of its edges.
pub(super) fn attributes(function: &mut Function, context: &Context, picker: &mut Picker) {
    let mut has_lost_weights = false;
    for block in function.blocks().collect::<Vec<_>>() {
        let block = &mut function[block];
        let plain = BlockHeader::new(block.header.number);
        if block.header != plain && picker.pick() {
            block.header = plain;
        }
        let edges = block.successors.as_deref_mut().unwrap_or_default();
        if edges.iter().any(|edge| edge.probability.is_some()) && picker.pick() {
            edges.iter_mut().for_each(|edge| edge.probability = None);
            has_lost_weights = true;
        }
    }
    if has_lost_weights {
        crate::transform::simplify::remove_guessed_successors(function, context.tables);
    }
}
