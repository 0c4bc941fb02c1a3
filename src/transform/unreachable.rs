//! Removing the blocks that control cannot reach.

use rustc_hash::FxHashMap;

use super::edit::delete_blocks;
use crate::analysis::Graph;
use crate::model::{BlockId, Entity, Function};
use crate::target::tables::Tables;

/// A block also stays if its address is taken, or if a key or a reachable instruction names it.
/// Where the tables do not tell whether a block falls through, it is taken to.
pub(crate) fn remove_unreachable_blocks(function: &mut Function, tables: Tables<'_>) {
    let (graph, _) = Graph::despite_doubts(function, tables);
    let jump_tables: FxHashMap<_, _> =
        function.jump_tables().map(|it| (it.id, it.blocks)).collect();
    let onward = |block: BlockId| {
        let instructions = function.instructions_in(block).map(|id| &function[id]);
        let operands = instructions.filter(|it| !it.is_phi()).flat_map(|it| &it.operands);
        let named = operands.flat_map(|operand| match operand.entity() {
            Some(Entity::Block(number)) => vec![number],
            Some(Entity::JumpTable(id)) => {
                jump_tables.get(&id).into_iter().flatten().map(|it| it.number).collect()
            }
            _ => Vec::new(),
        });
        named
            .filter_map(|it| graph.block_numbered(it))
            .chain(graph.successors(block).iter().copied())
    };
    let frame = function.frame_info();
    let points = frame.save_points.iter().chain(&frame.restore_points);
    let roots = (graph.entry().into_iter())
        .chain(function.blocks().filter(|&block| function[block].has_its_address_taken()))
        .chain(points.filter_map(|point| graph.block_numbered(point.number)));
    let mut search = graph.search();
    roots.for_each(|root| search.run(root, onward));
    let doomed = function.blocks().filter(|&block| search.rank(block).is_none()).collect();
    delete_blocks(function, &doomed);
}
