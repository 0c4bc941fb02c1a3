//! The allocator's spills and reloads, as memory operands show them.

use rustc_hash::FxHashSet;

use crate::model::{Entity, Function, InstId, StackObject, StackObjectKind};

/// The instructions that touch spill slots, in layout order. One with a folded access counts too.
///
/// Saving and restoring a callee-saved register does not count. Neither does a spill to another
/// register, such as AMDGPU's to a lane.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spills {
    /// The instructions that write a spill slot.
    pub spills: Vec<InstId>,
    /// The instructions that read a spill slot.
    pub reloads: Vec<InstId>,
}

impl Spills {
    /// Finds them. This needs no target.
    pub fn new(function: &Function) -> Self {
        let is_slot = |it: &StackObject| {
            it.kind == StackObjectKind::SpillSlot && it.callee_saved_register.is_none()
        };
        let fixed =
            function.fixed_stack_objects().filter(is_slot).map(|it| Entity::FixedStack(it.id));
        let others = function.stack_objects().filter(is_slot).map(|it| Entity::Stack(it.id));
        let slots: FxHashSet<_> = fixed.chain(others).collect();
        let mut found = Self::default();
        // A bundle's header repeats the memory operands of its members.
        for id in function.instructions().filter(|&id| function[id].opcode != "BUNDLE") {
            let operands = function[id].memory.iter();
            let mut on_slots = operands.filter(|it| {
                it.source.and_then(|it| it.entity()).is_some_and(|it| slots.contains(&it))
            });
            found.spills.extend(on_slots.clone().any(|it| it.access.stores()).then_some(id));
            found.reloads.extend(on_slots.any(|it| it.access.loads()).then_some(id));
        }
        found
    }
}
