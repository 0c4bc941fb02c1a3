//! Splitting and removing blocks.

use rustc_hash::FxHashSet;

use super::call_frames::open_call_frame;
use super::edges::{is_entered_sideways, list_successors_of, move_edge};
use super::liveness::{refresh_live_ins, set_live_ins};
use super::{Refusal, checked, phis};
use crate::analysis::View;
use crate::model::{BlockId, Entity, Function, InstId, Rewrite};
use crate::target::machine::Machine;
use crate::target::tables::OpcodeFlag;

/// Moves `first` and all that follows it to a new block, which the old one falls through to.
///
/// An edge to a landing pad stays with the half that has the call.
pub fn split_block(
    function: &mut Function,
    machine: &Machine<'_>,
    first: InstId,
) -> Result<BlockId, Refusal> {
    checked(function, machine, |function| split(function, machine, first))
}

fn split(
    function: &mut Function,
    machine: &Machine<'_>,
    first: InstId,
) -> Result<BlockId, Refusal> {
    let head =
        function.block_of(first).filter(|it| function.block_with_index(it.index()).is_some());
    let (head, view) = (head.ok_or(Refusal::Removed)?, View::new(function, machine)?);
    let all: Vec<_> = function.instructions_in(head).collect();
    let (above, below) = all.split_at(all.iter().position(|&id| id == first).unwrap_or(0));
    let is_in_terminators = above.iter().any(|&id| view.opcode(id).is(OpcodeFlag::Terminator));
    if function[first].is_phi() || function.is_bundled(first) || is_in_terminators {
        return Err(Refusal::NoBoundary);
    }
    let leaves = |&id: &InstId| {
        view.opcode(id).is(OpcodeFlag::Call) || function[id].opcode == "INLINEASM_BR"
    };
    let leaves_above = above.iter().any(leaves) && !below.iter().any(leaves);
    let stays = |&to: &BlockId| leaves_above && is_entered_sideways(function, to);
    let (staying, moving): (Vec<_>, Vec<_>) =
        view.graph().successors(head).iter().copied().partition(stays);
    let open_frame = open_call_frame(&view, head, above);

    list_successors_of(function, head, machine.tables());
    let tail = function.split_block(first);
    function[tail].header.call_frame_size = open_frame;
    moving.into_iter().for_each(|to| phis::rename(function, to, head, tail));
    for to in staying {
        function.remove_edge(tail, to);
        function.add_edge(head, to, None);
    }
    // The epilogue goes at the end of its block.
    let (old, new) =
        (Entity::Block(function[head].header.number), Entity::Block(function[tail].header.number));
    function.rewrite_key_references(|path, it| match it == old && path.contains(&"restorePoint") {
        true => Rewrite::Replace(new),
        false => Rewrite::Keep,
    });
    set_live_ins(function, machine, tail)?;
    Ok(tail)
}

/// Removes a block that nothing leads to, or one that only passes control on.
///
/// What led to the second kind then leads to its successor.
pub fn remove_block(
    function: &mut Function,
    machine: &Machine<'_>,
    block: BlockId,
) -> Result<(), Refusal> {
    function.block_with_index(block.index()).ok_or(Refusal::Removed)?;
    let view = View::new(function, machine)?;
    let (graph, in_use) = (view.graph(), Refusal::InUse(function[block].reference()));
    let mut sources = graph.predecessors(block).to_vec();
    sources.retain(|&from| from != block);
    let frame = function.frame_info();
    let mut points = frame.save_points.iter().chain(&frame.restore_points);
    let is_named = function[block].has_its_address_taken()
        || points.any(|it| it.number == function[block].header.number);
    let only_jumps = |id: InstId| function[id].is_debug() || view.opcode(id).is_jump();
    let onward = match (graph.successors(block), &sources[..]) {
        _ if is_named || graph.entry() == Some(block) => return Err(in_use),
        (_, []) => None,
        (&[to], _) if to != block && function.instructions_in(block).all(only_jumps) => Some(to),
        _ => return Err(in_use),
    };
    checked(function, machine, |function| {
        // What llc guesses for the block above would change with the layout.
        if let Some(above) = function.previous_block(block) {
            list_successors_of(function, above, machine.tables());
        }
        for (from, to) in sources.into_iter().zip(onward.into_iter().cycle()) {
            move_edge(function, machine, from, block, to)?;
        }
        delete_blocks(function, &FxHashSet::from_iter([block]));
        Ok(refresh_live_ins(function, machine)?)
    })
}

/// Takes blocks out of the function, with every PHI's value from them and every key's reference to
/// them. Edges and branches to them are the caller's to remove.
pub(crate) fn delete_blocks(function: &mut Function, doomed: &FxHashSet<BlockId>) {
    let numbers: FxHashSet<_> = doomed.iter().map(|&block| function[block].header.number).collect();
    doomed.iter().for_each(|&block| function.remove_block(block));
    for block in function.blocks().collect::<Vec<_>>() {
        phis::retain(function, block, |from| !numbers.contains(&from));
    }
    function.rewrite_key_references(|_, entity| match entity {
        Entity::Block(number) if numbers.contains(&number) => Rewrite::Remove,
        _ => Rewrite::Keep,
    });
}
