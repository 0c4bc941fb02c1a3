//! Keeping PHIs in step with the edges that lead to them.

use crate::model::{BlockId, Function, InstId, Instruction, Operand};

/// The PHIs of `block`.
pub(crate) fn of(function: &Function, block: BlockId) -> Vec<InstId> {
    function.instructions_in(block).filter(|&id| function[id].is_phi()).collect()
}

/// The value that `phi` takes from the block with that number.
pub(super) fn value_from(phi: &Instruction, number: u32) -> Option<&Operand> {
    let mut pairs = phi.operands.get(1..)?.chunks_exact(2);
    pairs.find(|pair| pair[1].as_block().is_some_and(|it| it.number == number)).map(|pair| &pair[0])
}

/// Leaves the PHIs of `block` only the values from the blocks whose numbers `keep` accepts.
pub(crate) fn retain(function: &mut Function, block: BlockId, keep: impl Fn(u32) -> bool) {
    for id in of(function, block) {
        let operands = &mut function[id].operands;
        let incoming = operands.split_off(operands.len().min(1));
        let stays = |pair: &&[Operand]| {
            pair.get(1).and_then(Operand::as_block).is_some_and(|it| keep(it.number))
        };
        operands.extend(incoming.chunks(2).filter(stays).flatten().cloned());
    }
}

/// Makes the PHIs of `block` take from `new` what they took from `old`.
pub(super) fn rename(function: &mut Function, block: BlockId, old: BlockId, new: BlockId) {
    let (old, new) = (function[old].reference(), function[new].reference());
    for id in of(function, block) {
        function[id].blocks_mut().filter(|it| it.number == old.number).for_each(|it| *it = new);
    }
}
