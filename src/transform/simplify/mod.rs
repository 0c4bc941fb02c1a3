//! Removing from a file all that llc would infer. Its meaning and its comments stay.

mod computed;
mod defaults;
mod registers;

use std::convert::Infallible;

use crate::model::{BlockId, BodyItem, Function, Module, weights};
use crate::target::successors;
use crate::target::tables::Tables;

pub(crate) use defaults::UnknownKeys;

/// Removes default keys, register lists and the successors that llc would guess.
pub(crate) fn simplify(module: &mut Module, tables: Tables<'_>, unknown: UnknownKeys) {
    module.functions_mut().for_each(|function| simplify_function(function, tables, unknown));
}

/// The text of the simplified module, whose functions may be stubs.
pub(crate) fn simplified_text(mut module: Module, tables: Tables<'_>) -> String {
    let Ok(text) = module.rewrite(|function| {
        simplify_function(function, tables, UnknownKeys::Keep);
        Ok::<_, Infallible>(())
    });
    text
}

fn simplify_function(function: &mut Function, tables: Tables<'_>, unknown: UnknownKeys) {
    registers::declare_in_body(function);
    computed::remove(function);
    defaults::remove(function, unknown);
    remove_guessed_successors(function, tables);
}

/// Removes each `successors:` line that llc would guess, and the weights that it would fill in.
pub(crate) fn remove_guessed_successors(function: &mut Function, tables: Tables<'_>) {
    for block in function.blocks().collect::<Vec<_>>() {
        let Some(listed) = &function[block].successors else { continue };
        let has_remark = function
            .lines_in(block)
            .any(|line| line.remark().is_some() && line.value() == Some(&BodyItem::Successors));
        let (edges, guess) = (weights::scaled(listed), successors::guess(function, block, tables));
        let mut unweighted = listed.clone();
        unweighted.iter_mut().for_each(|edge| edge.probability = None);
        if guess.is_certain && guess.edges == edges && !has_remark {
            function[block].successors = None;
            if function[block].live_ins.is_empty() {
                close_gap_after_lists(function, block);
            }
        } else if weights::scaled(&unweighted) == edges {
            function[block].successors = Some(unweighted);
        }
    }
}

/// Removes the blank line that sets a block's instructions off from its lists.
pub(crate) fn close_gap_after_lists(function: &mut Function, block: BlockId) {
    // In an empty block, that line sets off the next block.
    if function.last_instruction(block).is_some() {
        let mut follows_list = false;
        function.retain_layout(block, |line| {
            let is_list = matches!(line.value(), Some(BodyItem::Successors | BodyItem::LiveIns));
            !(std::mem::replace(&mut follows_list, is_list) && line.is_blank())
        });
    }
}
