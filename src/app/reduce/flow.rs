//! Removing and merging blocks so that edges, branches, PHIs and jump tables still agree.
//!
//! Every new edge stands for a path that there was before, so each def still dominates its uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::repair::{self, Substitute, edges};
use crate::analysis::Graph;
use crate::model::{BlockId, BlockRef, Function, InstId, OperandKind, Position};
use crate::target::successors::{branch_targets, falls_through};
use crate::target::tables::Tables;
use crate::transform::edit::{delete_blocks, phis};

/// For each doomed block, the block that stays and that control can reach from it, if any.
type Detours = FxHashMap<u32, Option<u32>>;

/// Removes blocks other than the entry. What led to one leads on to where that one led.
pub(super) fn remove_blocks(
    function: &mut Function,
    doomed: &FxHashSet<BlockId>,
    tables: Tables<'_>,
) {
    let detours = detours(function, doomed);
    let kept: Vec<_> = function.blocks().filter(|block| !doomed.contains(block)).collect();
    let mut instructions = FxHashSet::default();
    for (index, &block) in kept.iter().enumerate() {
        if edges(function, block).iter().any(|to| detours.contains_key(to)) {
            let next = kept.get(index + 1).map(|&next| function[next].header.number);
            redirect(function, block, next, &detours, tables);
        }
    }
    // Their values need stand-ins, and the entry dominates every use.
    let entry = kept[0];
    let end_of_entry = (function.instructions_in(entry))
        .find(|&id| repair::is_terminator(&function[id], tables))
        .map_or(Position::End(entry), Position::Before);
    for block in function.blocks().filter(|block| doomed.contains(block)).collect::<Vec<_>>() {
        for id in function.instructions_in(block).collect::<Vec<_>>() {
            let mut defs = function[id].clone();
            defs.opcode = "IMPLICIT_DEF".into();
            defs.operands.retain(|it| {
                it.as_register().is_some_and(|it| it.is_def() && it.register.is_virtual())
            });
            instructions.insert(function.insert(end_of_entry, defs));
        }
    }
    delete_blocks(function, doomed);
    instructions.extend(mend_phis(function, tables));
    repair::remove_instructions(function, &instructions, Substitute::ImplicitDef, tables);
}

/// Prefers the nearest block further down, which a predecessor is likeliest to fall through to.
fn detours(function: &Function, doomed: &FxHashSet<BlockId>) -> Detours {
    let layout: Vec<_> = function.blocks().collect();
    let number = |block: BlockId| function[block].header.number;
    let positions: FxHashMap<_, _> = layout.iter().map(|&block| number(block)).zip(0..).collect();
    let mut detours: Detours = doomed.iter().map(|&block| (number(block), None)).collect();
    for (position, &block) in layout.iter().enumerate().rev().filter(|(_, it)| doomed.contains(it))
    {
        let onward = edges(function, block).into_iter().filter_map(|to| arrival(to, &detours));
        let nearest =
            onward.min_by_key(|to| positions.get(to).map(|&at: &usize| (at < position, at)));
        detours.insert(number(block), nearest);
    }
    detours
}

fn arrival(block: u32, detours: &Detours) -> Option<u32> {
    detours.get(&block).copied().unwrap_or(Some(block))
}

/// Points the branches and edges of `block` past the doomed blocks. `next` will follow it.
fn redirect(
    function: &mut Function,
    block: BlockId,
    next: Option<u32>,
    detours: &Detours,
    tables: Tables<'_>,
) {
    let old_edges = edges(function, block);
    let old_targets = FxHashSet::from_iter(branch_targets(function, block));
    let old_next = function.next_block(block).map(|next| function[next].header.number);
    let fell = falls_through(function, block, tables) != Some(false);
    let branches = |function: &Function| -> Vec<InstId> {
        function.instructions_in(block).filter(|&id| repair::is_branch(&function[id])).collect()
    };
    for id in branches(function) {
        let mut leads_nowhere = false;
        for operand in &mut function[id].operands {
            if let OperandKind::Block(target) = &mut operand.kind {
                match arrival(target.number, detours) {
                    Some(number) if number != target.number => *target = BlockRef::new(number),
                    arrival => leads_nowhere |= arrival.is_none(),
                }
            }
        }
        if leads_nowhere {
            function.remove(id);
        }
    }
    let falls = falls_through(function, block, tables) != Some(false);
    let next = next
        .filter(|&next| falls && old_edges.iter().any(|&to| arrival(to, detours) == Some(next)));
    if falls && next.is_none() {
        // A conditional branch needs a block to fall through to.
        branches(function).into_iter().for_each(|id| function.remove(id));
    }
    // These are the edges of a jump table, and those to landing pads.
    let unnamed = old_edges.into_iter().filter(|to| {
        !(detours.contains_key(to) || old_targets.contains(to) || fell && Some(*to) == old_next)
    });
    let mut seen = FxHashSet::default();
    let new_edges = branch_targets(function, block).into_iter().chain(unnamed).chain(next);
    let new_edges = new_edges.filter(|&to| seen.insert(to)).map(repair::successor).collect();
    function[block].successors = Some(new_edges);
}

/// Removes from each PHI the values of blocks that no longer lead to it. Returns the PHIs that
/// then lack a value for some predecessor, or have none at all.
pub(super) fn mend_phis(function: &mut Function, tables: Tables<'_>) -> Vec<InstId> {
    let ((graph, _), mut broken) = (Graph::despite_doubts(function, tables), Vec::new());
    for &block in graph.blocks() {
        let sources = graph.predecessors(block).iter().map(|&it| function[it].header.number);
        let sources: FxHashSet<_> = sources.collect();
        phis::retain(function, block, |from| sources.contains(&from));
        let lacks_values = |&id: &InstId| function[id].operands.len() / 2 < sources.len().max(1);
        broken.extend(phis::of(function, block).into_iter().filter(lacks_values));
    }
    broken
}

/// Appends each tail to its head, which lies just before it. The pairs are in layout order.
pub(super) fn merge_blocks(function: &mut Function, pairs: &[(BlockId, BlockId)]) {
    let mut merged_into = FxHashMap::<u32, BlockId>::default();
    let mut renamed = FxHashMap::default();
    for &(head, tail) in pairs {
        let head = *merged_into.get(&function[head].header.number).unwrap_or(&head);
        merged_into.insert(function[tail].header.number, head);
        renamed.insert(function[tail].header.number, function[head].reference());
        // With one predecessor, a PHI is a copy.
        for id in phis::of(function, tail) {
            function[id].opcode = "COPY".into();
            function[id].operands.truncate(2);
        }
        let moved: Vec<_> =
            function.instructions_in(tail).map(|id| (id, function.is_bundled(id))).collect();
        for (id, is_bundled) in moved {
            function.move_to(id, Position::End(head));
            function.set_bundled(id, is_bundled);
        }
        function[head].successors = function[tail].successors.take();
        for live_in in std::mem::take(&mut function[tail].live_ins) {
            if !function[head].live_ins.contains(&live_in) {
                function[head].live_ins.push(live_in);
            }
        }
    }
    function.edit_instructions(|instruction| {
        instruction.blocks_mut().for_each(|it| *it = *renamed.get(&it.number).unwrap_or(it));
    });
    delete_blocks(function, &pairs.iter().map(|&(_, tail)| tail).collect());
}
