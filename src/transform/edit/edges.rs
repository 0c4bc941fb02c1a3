//! Splitting and retargeting edges.

use super::call_frames::open_call_frame;
use super::liveness::{refresh_live_ins, set_live_ins};
use super::{Refusal, checked, phis};
use crate::analysis::View;
use crate::model::{
    BlockFlag, BlockId, BlockRef, Entity, Function, Instruction, Position, RegisterFlag, Successor,
};
use crate::target::machine::Machine;
use crate::target::successors;
use crate::target::tables::{OpcodeFlag, Tables};

/// Puts a new block on the edge from `from` to `to`, and returns it.
///
/// It is laid out between the two if `from` falls through to `to`. Otherwise it comes last, and jumps.
pub fn split_edge(
    function: &mut Function,
    machine: &Machine<'_>,
    from: BlockId,
    to: BlockId,
) -> Result<BlockId, Refusal> {
    checked(function, machine, |function| split(function, machine, from, to))
}

fn split(
    function: &mut Function,
    machine: &Machine<'_>,
    from: BlockId,
    to: BlockId,
) -> Result<BlockId, Refusal> {
    let view = View::new(function, machine)?;
    let causes = EdgeSources::of(&view, from, to)?;
    let jump = (!causes.falls_through).then(|| jump(&view, to)).transpose()?;
    let open_frame = open_call_frame(&view, from, &Vec::from_iter(function.instructions_in(from)));
    let above = if causes.falls_through { from } else { function.blocks().last().unwrap_or(from) };

    list_successors_of(function, from, machine.tables());
    list_successors_of(function, above, machine.tables());
    let middle = function.add_block();
    function.move_block(middle, Some(above));
    function[middle].header.call_frame_size = open_frame;
    function.add_edge(middle, to, None);
    jump.map(|jump| function.insert(Position::End(middle), jump));
    causes.redirect(function, middle);
    phis::rename(function, to, from, middle);
    set_live_ins(function, machine, middle)?;
    Ok(middle)
}

/// Makes `from` go to `new` wherever it went to `old`.
///
/// A PHI of `new` takes for this edge the value that it has for `old`, or already has for `from`.
pub fn retarget_edge(
    function: &mut Function,
    machine: &Machine<'_>,
    from: BlockId,
    old: BlockId,
    new: BlockId,
) -> Result<(), Refusal> {
    checked(function, machine, |function| {
        move_edge(function, machine, from, old, new)?;
        Ok(refresh_live_ins(function, machine)?)
    })
}

pub(super) fn move_edge(
    function: &mut Function,
    machine: &Machine<'_>,
    from: BlockId,
    old: BlockId,
    new: BlockId,
) -> Result<(), Refusal> {
    let view = View::new(function, machine)?;
    let causes = EdgeSources::of(&view, from, old)?;
    function.block_with_index(new.index()).ok_or(Refusal::Removed)?;
    let [source, detour, destination] = [from, old, new].map(|it| function[it].reference());
    if is_entered_sideways(function, new) || view.graph().entry() == Some(new) {
        return Err(Refusal::NotABranch(source, destination));
    } else if old == new {
        return Ok(());
    }
    let jump = causes.falls_through.then(|| jump(&view, new)).transpose()?;
    for id in phis::of(function, new) {
        let value =
            |it: BlockRef| phis::value_from(&function[id], it.number)?.as_register().copied();
        match (value(source), value(detour)) {
            (None, Some(mut value)) => {
                value.flags.remove(RegisterFlag::Killed);
                function[id].operands.extend([value.into(), source.into()]);
            }
            (Some(_), None) => {}
            (Some(a), Some(b)) if (a.register, a.sub_register) == (b.register, b.sub_register) => {}
            _ => return Err(Refusal::NoPhiValue(destination)),
        }
    }
    list_successors_of(function, from, machine.tables());
    jump.map(|jump| function.insert(Position::End(from), jump));
    causes.redirect(function, new);
    phis::retain(function, old, |number| number != source.number);
    drop_pointless_branches(function, machine.tables(), from);
    Ok(())
}

/// llc's verifier refuses a conditional branch whose two ways fall into one block.
fn drop_pointless_branches(function: &mut Function, tables: Tables<'_>, block: BlockId) {
    let next = function.next_block(block).map(|next| function[next].header.number);
    let leads_on = matches!(function[block].successors.as_deref(), Some([only]) if Some(only.block.number) == next);
    if leads_on && successors::falls_through(function, block, tables) == Some(true) {
        let only_branches = |it: &Instruction| {
            it.defs().next().is_none()
                && tables.opcode(&it.opcode).is_some_and(|it| it.is(OpcodeFlag::Branch))
        };
        let branches: Vec<_> =
            function.instructions_in(block).filter(|&id| only_branches(&function[id])).collect();
        branches.into_iter().for_each(|id| function.remove(id));
    }
}

/// What makes one edge, besides the operands of its block.
struct EdgeSources {
    from: BlockId,
    to: BlockId,
    falls_through: bool,
    jump_tables: Vec<u32>,
}

impl EdgeSources {
    fn of(view: &View<'_>, from: BlockId, to: BlockId) -> Result<Self, Refusal> {
        let (function, graph) = (view.function(), view.graph());
        [from, to]
            .iter()
            .try_for_each(|it| function.block_with_index(it.index()).map(drop))
            .ok_or(Refusal::Removed)?;
        let (source, destination) = (function[from].reference(), function[to].reference());
        if !graph.successors(from).contains(&to) {
            return Err(Refusal::NoEdge(source, destination));
        }
        let tables = view.machine().tables();
        let falls_through = function.next_block(from) == Some(to)
            && successors::falls_through(function, from, tables) == Some(true);
        let is_named = function.instructions_in(from).map(|id| &function[id]).any(|it| {
            !it.is_phi()
                && it
                    .operands
                    .iter()
                    .any(|it| it.entity() == Some(Entity::Block(destination.number)))
        });

        // The address of a table may be taken far from the branch, so go by where the table leads.
        let computes = |block| {
            function.instructions_in(block).any(|id| view.opcode(id).is(OpcodeFlag::IndirectBranch))
        };
        let may_use = |block, table: &[BlockRef]| {
            let is_successor = |it: &BlockRef| {
                graph
                    .block_numbered(it.number)
                    .is_some_and(|it| graph.predecessors(it).contains(&block))
            };
            computes(block) && table.iter().all(is_successor)
        };
        let leading_there = function
            .jump_tables()
            .filter(|it| it.blocks.iter().any(|it| it.number == destination.number));
        let used: Vec<_> = leading_there.filter(|table| may_use(from, &table.blocks)).collect();
        let mut others = graph.predecessors(to).iter().filter(|&&it| it != from);
        let is_shared = others.any(|&other| used.iter().any(|table| may_use(other, &table.blocks)));
        let is_computed = computes(from)
            && (used.is_empty() && !is_named || function[to].has_its_address_taken());
        let is_explained = falls_through || is_named || !used.is_empty();
        if !is_explained || is_shared || is_computed || is_entered_sideways(function, to) {
            return Err(Refusal::NotABranch(source, destination));
        }
        Ok(Self {
            from,
            to,
            falls_through,
            jump_tables: used.iter().map(|table| table.id).collect(),
        })
    }

    /// Points the branches, the jump tables and the listed edge at `new`.
    fn redirect(&self, function: &mut Function, new: BlockId) {
        let (old, new) = (function[self.to].header.number, function[new].reference());
        for id in function.instructions_in(self.from).collect::<Vec<_>>() {
            if !function[id].is_phi() {
                function[id].blocks_mut().filter(|it| it.number == old).for_each(|it| *it = new);
            }
        }
        for &table in &self.jump_tables {
            let entries =
                function.jump_table_mut(table).into_iter().flat_map(|list| list.iter_mut());
            for entry in entries.filter(|entry| entry.as_block().is_some_and(|it| it.number == old))
            {
                *entry = new.to_string().into();
            }
        }
        let edges = function[self.from].successors.get_or_insert_default();
        let place =
            |edges: &[Successor], number| edges.iter().position(|it| it.block.number == number);
        match (place(edges, old), place(edges, new.number)) {
            (Some(moved), Some(kept)) => {
                let weights = edges[kept].probability.zip(edges[moved].probability);
                edges[kept].probability =
                    weights.map(|(a, b)| a.saturating_add(b)).or(edges[kept].probability);
                edges.remove(moved);
            }
            (Some(moved), None) => edges[moved].block = new,
            (None, _) => {}
        }
    }
}

/// Whether the way into `block` is by unwinding or out of inline assembly, and not by a branch.
pub(super) fn is_entered_sideways(function: &Function, block: BlockId) -> bool {
    use BlockFlag::{EhFuncletEntry, InlineAsmBrIndirectTarget, LandingPad};
    let flags = function[block].header.flags;
    [LandingPad, EhFuncletEntry, InlineAsmBrIndirectTarget].into_iter().any(|it| flags.contains(it))
}

fn jump(view: &View<'_>, to: BlockId) -> Result<Instruction, Refusal> {
    let (function, to) = (view.function(), view.function()[to].reference());
    let is_generic = |id| view.opcode(id).is(OpcodeFlag::PreIselGeneric);
    if !function.has_property("selected") && function.instructions().any(is_generic) {
        return Ok(Instruction::new("G_BR").operand(to));
    }
    // A jump that the function already has suits its mode, such as Thumb, better than any other.
    let mut jumps =
        function.instructions().filter(|&id| view.opcode(id).is_jump()).map(|id| &function[id]);
    let Some(model) = jumps.find(|it| it.defs().next().is_none() && it.uses().next().is_none())
    else {
        return view.machine().jump(to).ok_or(Refusal::NoJump);
    };
    let mut jump = Instruction::new(model.opcode);
    jump.operands.clone_from(&model.operands);
    jump.blocks_mut().for_each(|block| *block = to);
    Ok(jump)
}

/// Writes out each block's successors where llc would guess them.
pub(crate) fn list_successors(function: &mut Function, tables: Tables<'_>) {
    for block in function.blocks().collect::<Vec<_>>() {
        list_successors_of(function, block, tables);
    }
}

pub(super) fn list_successors_of(function: &mut Function, block: BlockId, tables: Tables<'_>) {
    if function[block].successors.is_none() {
        let guess = successors::guess(function, block, tables).edges;
        let edges = guess.iter().map(|edge| Successor::new(BlockRef::new(edge.block)));
        function[block].successors = Some(edges.collect());
    }
}
