//! What the frame and two memory operands say about whether they name the same bytes.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Function, MemoryFlag, MemoryOperand, MemorySource, StackObjectKind};
use crate::target::semantics::access_bytes;

/// What a function says about its stack objects.
pub(crate) struct Aliases {
    /// Those that no pointer of the IR leads to.
    pub unaliased: FxHashSet<u32>,
    unaliased_fixed: FxHashSet<u32>,
    pub immutable_fixed: FxHashSet<u32>,
    /// Where each fixed object lies. Those of a tail call overlap the arguments.
    pub fixed: FxHashMap<u32, Range<i64>>,
}

impl Aliases {
    pub(crate) fn new(function: &Function) -> Self {
        let fixed: Vec<_> = function.fixed_stack_objects().collect();
        let slots = function.stack_objects().filter(|it| it.kind == StackObjectKind::SpillSlot);
        Self {
            unaliased: slots.map(|it| it.id).collect(),
            unaliased_fixed: fixed.iter().filter(|it| !it.is_aliased).map(|it| it.id).collect(),
            immutable_fixed: fixed.iter().filter(|it| it.is_immutable).map(|it| it.id).collect(),
            fixed: fixed
                .iter()
                .map(|it| (it.id, it.offset..it.offset.saturating_add_unsigned(it.size)))
                .collect(),
        }
    }

    /// Whether nothing changes what `operand` loads.
    pub(crate) fn is_invariant(&self, operand: &MemoryOperand) -> bool {
        use MemorySource::*;
        match operand.source {
            Some(Got | JumpTable | ConstantPool | GlobalCallEntry(_) | ExternalCallEntry(_)) => {
                true
            }
            Some(FixedStackObject(id)) if self.immutable_fixed.contains(&id) => true,
            _ => operand.flags.contains(MemoryFlag::Invariant),
        }
    }

    /// Whether the sources and offsets of the two show that they share no byte.
    pub(crate) fn are_apart(&self, one: &MemoryOperand, other: &MemoryOperand) -> bool {
        use MemorySource::*;
        let ends_before = |a: &MemoryOperand, b: &MemoryOperand| {
            access_bytes(a)
                .is_some_and(|it| i128::from(a.offset) + i128::from(it) <= b.offset.into())
        };
        let are_disjoint = || ends_before(one, other) || ends_before(other, one);
        match (one.source, other.source) {
            (Some(UnknownAddress | Custom(_)), _) | (_, Some(UnknownAddress | Custom(_))) => false,
            (Some(a), Some(b)) if a == b => are_disjoint(),
            // `%stack.0.x` and `%stack.0`
            (Some(StackObject(a)), Some(StackObject(b))) if a.id == b.id => are_disjoint(),
            (Some(FixedStackObject(a)), Some(FixedStackObject(b))) => {
                let places = self.fixed.get(&a).zip(self.fixed.get(&b));
                places.is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start)
            }
            (
                Some(Global(_) | StackObject(_) | FixedStackObject(_)),
                Some(Global(_) | StackObject(_) | FixedStackObject(_)),
            ) => true,
            (a, b) => a.into_iter().chain(b).any(|it| self.is_unaliased(it)),
        }
    }

    fn is_unaliased(&self, source: MemorySource) -> bool {
        match source {
            MemorySource::StackObject(object) => self.unaliased.contains(&object.id),
            MemorySource::FixedStackObject(id) => self.unaliased_fixed.contains(&id),
            source => source == MemorySource::Stack,
        }
    }
}
