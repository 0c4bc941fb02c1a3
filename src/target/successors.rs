//! The edges that a block has once llc has read it, whether they are listed or left to be guessed.

use rustc_hash::FxHashSet;

use super::tables::{OpcodeFlag, Tables};
use crate::model::weights::{ALWAYS, Edge, scaled};
use crate::model::{BlockId, Function, Instruction};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Successors {
    pub edges: Vec<Edge>,
    /// False where the tables cannot say whether the block falls through. The edge to the next
    /// block is then included, as the last one.
    pub is_certain: bool,
}

/// The listed successors with their weights scaled as llc does, or else llc's [`guess`].
///
/// With no target known, pass `TableSet::common`, which knows `G_BR` and its like.
pub(crate) fn effective(function: &Function, block: BlockId, tables: Tables<'_>) -> Successors {
    match &function[block].successors {
        Some(listed) => Successors { edges: scaled(listed), is_certain: true },
        None => guess(function, block, tables),
    }
}

/// What llc's `guessSuccessors` makes of the block's instructions, whatever it lists.
pub(crate) fn guess(function: &Function, block: BlockId, tables: Tables<'_>) -> Successors {
    let mut blocks = branch_targets(function, block);
    let mut is_certain = true;
    let next = function.next_block(block).map(|next| function[next].header.number);
    if let Some(next) = next.filter(|next| !blocks.contains(next)) {
        let falls = falls_through(function, block, tables);
        is_certain = falls.is_some();
        blocks.extend((falls != Some(false)).then_some(next));
    }
    let probability = ALWAYS / blocks.len().max(1) as u32;
    let edges = blocks.into_iter().map(|block| Edge { block, probability }).collect();
    Successors { edges, is_certain }
}

/// The blocks that its instructions name, each once. PHIs and bundle members do not count.
pub(crate) fn branch_targets(function: &Function, block: BlockId) -> Vec<u32> {
    let outer = function.instructions_in(block).filter(|&id| !function.is_bundled(id));
    let branches = outer.map(|id| &function[id]).filter(|it| !it.is_phi());
    let named = branches.flat_map(|it| &it.operands).filter_map(|operand| operand.as_block());
    let mut seen = FxHashSet::default();
    named.map(|target| target.number).filter(|&number| seen.insert(number)).collect()
}

/// Whether control can run off the block's end, if the tables know its last instruction or bundle.
pub(crate) fn falls_through(
    function: &Function,
    block: BlockId,
    tables: Tables<'_>,
) -> Option<bool> {
    let backwards = std::iter::successors(function.last_instruction(block), |&id| {
        function.previous_instruction(id)
    });
    let mut is_known = true;
    for id in backwards {
        let instruction = &function[id];
        if instruction.is_debug() || instruction.opcode == "PSEUDO_PROBE" {
            continue;
        }
        match is_barrier(instruction, tables) {
            Some(true) => return Some(false),
            answer => is_known &= answer.is_some(),
        }
        if !function.is_bundled(id) {
            break;
        }
    }
    is_known.then_some(true)
}

/// `None` if the opcode is unknown, or if the releases of the tables disagree.
fn is_barrier(instruction: &Instruction, tables: Tables<'_>) -> Option<bool> {
    let history = tables.opcode_history(&instruction.opcode);
    let mut answers = history.map(|(_, opcode)| opcode.is(OpcodeFlag::Barrier));
    answers.next().filter(|&newest| answers.all(|answer| answer == newest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::tables::TableSet;

    /// The first block's edges, and whether they are certain.
    fn first_block(lines: &str, target: Option<&str>) -> (Vec<(u32, u32)>, bool) {
        let lines = lines.replace('\n', "\n    ");
        let text = format!("name: f\nbody: |\n  bb.0:\n    {lines}\n  bb.1:\n  bb.2:\n  bb.3:\n");
        let (module, set) = (crate::parse(text).module, TableSet::built_in());
        let function = module.function("f").unwrap();
        let tables = target.map_or(set.common(), |target| set.target(target).unwrap());
        let found = effective(function, function.blocks().next().unwrap(), tables);
        (found.edges.iter().map(|edge| (edge.block, edge.probability)).collect(), found.is_certain)
    }

    #[test]
    fn the_guess_is_each_branch_and_then_the_next_block() {
        let x86 = |lines| first_block(lines, Some("x86_64"));
        let third = 0x2aaaaaaa;
        let branches = "JCC_1 %bb.3, 4\nJCC_1 %bb.2, 5\nJCC_1 %bb.3, 6";
        assert_eq!(x86(branches), (vec![(3, third), (2, third), (1, third)], true));
        assert_eq!(x86("%0 = PHI %1, %bb.3\nJMP_1 %bb.2\nDBG_LABEL !1"), (vec![(2, ALWAYS)], true));
        assert_eq!(x86("BUNDLE {\nJMP_1 %bb.2\nNOOP\n}"), (vec![], true));
    }

    #[test]
    fn an_unknown_last_opcode_makes_the_guess_uncertain() {
        let half = ALWAYS / 2;
        assert_eq!(first_block("JMP_1 %bb.2", None), (vec![(2, half), (1, half)], false));
        assert_eq!(first_block("JMP_1 %bb.1", None), (vec![(1, ALWAYS)], true));
        assert_eq!(first_block("G_BR %bb.2", None), (vec![(2, ALWAYS)], true));
    }

    #[test]
    fn listed_weights_are_scaled() {
        let weights = |list: &str| -> Vec<_> {
            let (edges, _) = first_block(&format!("successors: {list}"), None);
            edges.into_iter().map(|(_, probability)| probability).collect()
        };
        assert_eq!(weights("%bb.1, %bb.2, %bb.3"), [0x2aaaaaab; 3]);
        assert_eq!(weights("%bb.1(1), %bb.2(3), %bb.3"), [0x20000000, 0x60000000, 0]);
        assert_eq!(weights("%bb.1(0x10000000), %bb.2(0xffffffff)"), [0x10000000, 0x70000000]);
        assert_eq!(weights(""), [0; 0]);
    }
}
