//! Which calls and returns leave results on the x87 stack. The stackifier drops the operands that
//! said so, but the stack is empty at every call, so the pushes and pops around them still tell.
//!
//! A result that goes from a call to a return untouched leaves no such trace.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::stack::Spelling;
use crate::execute::Inst;
use crate::model::{BlockId, Function, InstId, Instruction, Register};

const RESULTS: [&str; 2] = ["st0", "st1"];

/// Names the results of the return `inst`.
pub(in super::super) fn pass_results(inst: Inst<'_>) {
    let function = inst.function();
    if !function.instructions().any(|id| effect(&function[id]).is_some()) {
        return;
    }
    let mut results = 0;
    Paths::of(function).walk(function.instructions().next(), |id, depth| {
        if Some(id) == inst.id() {
            results = depth.max(results);
        }
        Some(match effect(&function[id]) {
            _ if function[id].opcode.starts_with("CALL") => 0,
            Some((needed, change)) => depth.max(needed) + change,
            None => depth,
        })
    });
    RESULTS.iter().zip(0..results).for_each(|(name, _)| inst.pass(name));
}

/// Names the results of the call `inst`: what the code after it uses without having pushed it.
pub(in super::super) fn receive_results(inst: Inst<'_>) {
    let (function, mut results) = (inst.function(), 0);
    let after = inst.id().and_then(|id| function.next_instruction(id));
    let mut step = |id: InstId, depth: i32| {
        let (needed, change) = effect(&function[id]).unwrap_or((depth, 0));
        results = (needed - depth).max(results);
        (!function[id].opcode.starts_with("CALL")).then_some(depth + change)
    };
    let paths = Paths::of(function);
    match after {
        Some(_) => paths.walk(after, step),
        None => {
            let blocks =
                inst.id().and_then(|id| function.block_of(id)).map(|it| paths.successors(it));
            blocks
                .into_iter()
                .flatten()
                .for_each(|it| paths.walk(function.instructions_in(it).next(), &mut step));
        }
    }
    RESULTS.iter().zip(0..results).for_each(|(name, _)| inst.receive(name));
}

/// How many registers an instruction needs on the stack, and how many more it leaves there.
fn effect(instruction: &Instruction) -> Option<(i32, i32)> {
    let Spelling { pushes, pops, .. } = Spelling::of(instruction.opcode.as_str())?;
    let named = || {
        let Register::Physical(name) = instruction.operands.first()?.as_register()?.register else {
            return None;
        };
        name.strip_prefix("st")?.parse::<i32>().ok().filter(|it| *it < 8)
    };
    let pops = pops as i32;
    Some((named().map_or(i32::from(!pushes), |it| it + 1).max(pops), i32::from(pushes) - pops))
}

struct Paths<'a> {
    function: &'a Function,
    /// Most walks end within their block, and never need this.
    blocks: OnceCell<FxHashMap<u32, BlockId>>,
}

impl<'a> Paths<'a> {
    fn of(function: &'a Function) -> Self {
        Self { function, blocks: OnceCell::new() }
    }

    /// Carries a depth from `start` along every path, until `step` gives none.
    fn walk(&self, start: Option<InstId>, mut step: impl FnMut(InstId, i32) -> Option<i32>) {
        let function = self.function;
        let mut pending =
            Vec::from_iter(start.and_then(|id| Some((function.block_of(id)?, Some(id), 0))));
        let mut deepest = FxHashMap::default();
        while let Some((block, first, depth)) = pending.pop() {
            let mut instructions =
                std::iter::successors(first, |&id| function.next_instruction(id));
            let Some(depth) =
                instructions.try_fold(depth, |depth, id| step(id, depth)).filter(|it| *it <= 8)
            else {
                continue;
            };
            for next in self.successors(block) {
                if deepest.get(&next).is_none_or(|&known| known < depth) {
                    deepest.insert(next, depth);
                    pending.push((next, function.instructions_in(next).next(), depth));
                }
            }
        }
    }

    fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let blocks = self.blocks.get_or_init(|| self.function.blocks_by_number());
        let listed = self.function[block].successors.iter().flatten();
        listed.filter_map(|it| blocks.get(&it.block.number).copied())
    }
}
