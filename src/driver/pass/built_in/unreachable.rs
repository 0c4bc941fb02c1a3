//! `remove-unreachable-blocks`

use rustc_hash::{FxHashMap, FxHashSet};

use crate::driver::pass::context::TABLES;
use crate::driver::pass::{Context, PassError};
use crate::model::yaml::Value;
use crate::model::{BlockFlag, BlockId, Function, Instruction, Operand, OperandKind};
use crate::target::successors;
use crate::target::tables::Tables;

pub(super) fn remove_blocks(
    function: &mut Function,
    context: &Context<'_>,
) -> Result<(), PassError> {
    let reached = reachable(function, context.tables().unwrap_or_else(|| TABLES.common()));
    let mut removed = FxHashSet::default();
    for block in function.blocks().collect::<Vec<_>>() {
        let number = function[block].header.number;
        if !reached.contains(&number) {
            removed.insert(number);
            function.remove_block(block);
        }
    }
    function.edit_instructions(|instruction| drop_incoming(instruction, &removed));
    if let Some(tables) = function.properties_mut().get_mut("jumpTable") {
        drop_destinations(tables, &removed);
    }
    Ok(())
}

/// The numbers of the blocks that control may reach, or that something outside the code names.
fn reachable(function: &Function, tables: Tables<'_>) -> FxHashSet<u32> {
    let number = |block: BlockId| function[block].header.number;
    let numbered: FxHashMap<_, _> = function.blocks().map(|block| (number(block), block)).collect();
    let mut jump_tables: FxHashMap<_, _> =
        function.jump_tables().map(|table| (table.id, table.blocks)).collect();

    let frame = function.frame_info();
    let named = function.blocks().filter(|&block| has_its_address_taken(function, block));
    let mut pending: Vec<_> = function.blocks().take(1).chain(named).map(number).collect();
    pending.extend(frame.save_points.iter().chain(&frame.restore_points).map(|it| it.number));

    let mut reached = FxHashSet::default();
    while let Some(next) = pending.pop() {
        let Some(&block) = numbered.get(&next).filter(|_| reached.insert(next)) else { continue };
        let edges = successors::effective(function, block, tables).edges;
        pending.extend(edges.iter().map(|edge| edge.block));
        let instructions = function.instructions_in(block).map(|id| &function[id]);
        for operand in instructions.filter(|it| !it.is_phi()).flat_map(|it| &it.operands) {
            match operand.kind {
                OperandKind::Block(target) => pending.push(target.number),
                OperandKind::JumpTable(id) => {
                    pending.extend(jump_tables.remove(&id).iter().flatten().map(|it| it.number));
                }
                _ => {}
            }
        }
    }
    reached
}

fn has_its_address_taken(function: &Function, block: BlockId) -> bool {
    let header = &function[block].header;
    header.ir_block_address_taken.is_some()
        || header.flags.contains(BlockFlag::AddressTaken)
        || header.flags.contains(BlockFlag::MachineBlockAddressTaken)
}

fn drop_incoming(instruction: &mut Instruction, removed: &FxHashSet<u32>) {
    if instruction.is_phi() && !instruction.operands.is_empty() {
        let incoming = instruction.operands.split_off(1);
        let stays = |pair: &&[Operand]| {
            pair.last().and_then(|it| it.as_block()).is_none_or(|it| !removed.contains(&it.number))
        };
        instruction.operands.extend(incoming.chunks(2).filter(stays).flatten().cloned());
    }
}

/// Only a table that no remaining block uses can name a removed one.
fn drop_destinations(value: &mut Value, removed: &FxHashSet<u32>) {
    match value {
        Value::Map(map) => map.iter_mut().for_each(|(_, it)| drop_destinations(it, removed)),
        Value::List(list) => {
            list.retain(|it| it.as_block().is_none_or(|block| !removed.contains(&block.number)));
            list.iter_mut().for_each(|it| drop_destinations(it, removed));
        }
        _ => {}
    }
}
