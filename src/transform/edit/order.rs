//! Putting the instructions of a block in another order.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::instructions::restore_declarations;
use super::liveness::{Scope, recompute_kill_flags_where};
use super::{Refusal, checked};
use crate::analysis::{Analyses, Dependences};
use crate::model::{BlockId, Function, InstId, Position};
use crate::target::machine::Machine;

/// Gives the instructions of each block that `order` touches the order that they have there.
///
/// `order` must have all of such a block's [`instructions`](Dependences::instructions) once, and
/// keep their dependences. The rest of a bundle, and debug instructions, stay behind the instruction
/// that they follow, whether `order` has them or not. `killed` flags that no longer hold are dropped.
pub fn reorder(
    function: &mut Function,
    machine: &Machine<'_>,
    order: &[InstId],
) -> Result<(), Refusal> {
    let analyses = Analyses::new(function, machine)?;
    let dependences = analyses.dependences();
    let scheduled = function.blocks().flat_map(|block| dependences.instructions(block));
    let scheduled: FxHashSet<_> = scheduled.copied().collect();
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for &id in order {
        let block =
            function.instruction_with_index(id.index()).and_then(|it| function.block_of(it));
        blocks.entry(block.ok_or(Refusal::Removed)?).or_default().extend(scheduled.get(&id));
    }
    blocks.iter().try_for_each(|(&block, order)| vet(function, dependences, block, order))?;
    blocks.retain(|&block, order| order != dependences.instructions(block));
    if blocks.is_empty() {
        return Ok(());
    }
    let declarations = function.declarations();
    checked(function, machine, |function| {
        blocks.iter().for_each(|(&block, order)| arrange(function, block, order, &scheduled));
        restore_declarations(function, &declarations);
        Ok(recompute_kill_flags_where(function, machine, Scope::Stale)?)
    })
}

fn vet(
    function: &Function,
    dependences: &Dependences,
    block: BlockId,
    order: &[InstId],
) -> Result<(), Refusal> {
    let (listed, all) = (FxHashSet::from_iter(order), dependences.instructions(block));
    if listed.len() != order.len() || order.len() != all.len() {
        return Err(Refusal::NotAnOrder(function[block].reference()));
    }
    let mut placed = FxHashSet::default();
    for &id in order {
        if let Some(broken) = dependences.of(id).iter().find(|it| !placed.contains(&it.on)) {
            let [later, earlier] = [id, broken.on].map(|it| function[it].to_string());
            return Err(Refusal::Dependence(later, earlier));
        }
        placed.insert(id);
    }
    Ok(())
}

/// Moves only what is not yet in its place, so that most comments keep their neighbours.
fn arrange(
    function: &mut Function,
    block: BlockId,
    order: &[InstId],
    scheduled: &FxHashSet<InstId>,
) {
    let with_followers = |&id: &InstId| {
        let next =
            |&it: &InstId| function.next_instruction(it).filter(|it| !scheduled.contains(it));
        std::iter::successors(Some(id), next)
    };
    let leading = function.instructions_in(block).take_while(|it| !scheduled.contains(it));
    let all = leading.chain(order.iter().flat_map(with_followers));
    let all: Vec<_> = all.map(|id| (id, function.is_bundled(id))).collect();
    all.iter().filter(|it| it.1).for_each(|&(id, _)| function.set_bundled(id, false));
    let mut previous = None;
    for &(id, _) in &all {
        if function.previous_instruction(id) != previous {
            function.move_to(id, previous.map_or(Position::Start(block), Position::After));
        }
        previous = Some(id);
    }
    all.iter().filter(|it| it.1).for_each(|&(id, _)| function.set_bundled(id, true));
}
