//! Whether two accesses can touch the same bytes.
//!
//! Addresses are made-up numbers, so two that lie close together have the same base and their
//! distance is real. For the others, the memory operands and their metadata have to tell.

use rustc_hash::FxHashSet;

use super::alias::AliasMetadata;
use super::program::Access;
use crate::analysis::aliases::Aliases;
use crate::model::{
    Function, MemoryFlag, MemoryOperand, MemorySource, OperandKind, StackObject, StackObjectKind,
};
use crate::target::semantics::{TargetSemantics, access_bytes};

/// Two addresses with different bases come this close once in 2¹⁹ times, even with 32 bits.
const NEAR: u64 = 1 << 12;
/// The highest bits of the address of a global or a stack object, and of little else.
const OBJECT: u64 = 0x0b1e << 48;

/// The address of the global or stack object with this hash.
pub(super) fn address_of(object: u64) -> u64 {
    OBJECT | object >> 16
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Overlap {
    Never,
    Maybe,
    Surely,
}

/// An access that ran.
#[derive(Clone, Copy)]
pub(super) struct Footprint<'a> {
    pub access: &'a Access<'a>,
    pub address: Option<u64>,
}

/// What is known about memory, apart from the function.
#[derive(Clone, Copy)]
pub(super) struct AliasRules<'a> {
    pub target: &'a dyn TargetSemantics,
    pub metadata: &'a AliasMetadata<'a>,
}

/// What a function says about its stack objects, or its dump shows.
pub(super) struct Objects(Aliases);

impl Objects {
    pub(super) fn new(function: &Function) -> Self {
        let fixed: Vec<_> = function.fixed_stack_objects().collect();
        let mut aliases = Aliases::new(function);
        aliases.unaliased = spill_slots(function);
        aliases.immutable_fixed = immutable(function, &fixed);
        Self(aliases)
    }

    pub(super) fn fixed_offset(&self, id: u32) -> i64 {
        self.0.fixed.get(&id).map_or(0, |it| it.start)
    }

    pub(super) fn is_invariant(&self, operand: &MemoryOperand) -> bool {
        self.0.is_invariant(operand)
    }

    pub(super) fn overlap(
        &self,
        one: Footprint<'_>,
        other: Footprint<'_>,
        rules: AliasRules<'_>,
    ) -> Overlap {
        let addresses = one.address.zip(other.address);
        let mut pairs = one
            .access
            .operands
            .iter()
            .flat_map(|a| other.access.operands.iter().map(move |b| (a, b)));
        let described = pairs.clone().map(|(a, b)| self.by_operands(a, b, rules)).max();
        let is_apart = |(a, b): (&MemoryOperand, &MemoryOperand)| {
            !rules.target.spaces_overlap(space(a), space(b))
        };
        match addresses {
            Some(_) if described.is_some() && pairs.all(is_apart) => Overlap::Never,
            Some((a, b)) if a.abs_diff(b) < NEAR => {
                let lower = if a < b { one } else { other };
                let bytes = lower.access.operands.iter().map(access_bytes).max().flatten();
                let bytes = lower.access.bytes.map(u64::from).into_iter().chain(bytes).min();

                match described {
                    // A scalable register has more bytes than cells.
                    _ if a != b
                        && lower.access.operands.iter().any(|it| access_bytes(it).is_none()) =>
                    {
                        Overlap::Maybe
                    }
                    _ if a != b && bytes.is_some_and(|it| it <= a.abs_diff(b)) => Overlap::Never,
                    // The path may be one that no run takes, such as one past the end of an array.
                    Some(Overlap::Never) => Overlap::Maybe,
                    _ => Overlap::Surely,
                }
            }
            _ if described == Some(Overlap::Never) => Overlap::Never,
            Some((a, b)) if a >> 48 == OBJECT >> 48 && b >> 48 == OBJECT >> 48 => Overlap::Never,
            _ => Overlap::Maybe,
        }
    }

    fn by_operands(
        &self,
        one: &MemoryOperand,
        other: &MemoryOperand,
        AliasRules { target, metadata }: AliasRules<'_>,
    ) -> Overlap {
        let is_apart = !target.spaces_overlap(space(one), space(other))
            || self.0.are_apart(one, other)
            || metadata.are_apart(one, other);
        if is_apart { Overlap::Never } else { Overlap::Maybe }
    }
}

/// Whether the memory of `operand` can be read on any path.
pub(super) fn is_dereferenceable(operand: &MemoryOperand) -> bool {
    use MemorySource::*;
    operand.flags.contains(MemoryFlag::Dereferenceable)
        || !matches!(
            operand.source,
            None | Some(Value(_) | Global(_) | Constant(_) | Custom(_) | UnknownAddress)
        )
}

/// A dump marks no object as a spill slot. There, those count that have no name and whose address
/// is only used to access them.
pub(super) fn spill_slots(function: &Function) -> FxHashSet<u32> {
    let marked = function.stack_objects().filter(|it| it.kind == StackObjectKind::SpillSlot);
    let marked: FxHashSet<_> = marked.map(|it| it.id).collect();
    if !marked.is_empty() {
        return marked;
    }
    let nameless = function.stack_objects().filter(|it| it.name.is_none());
    let mut slots: FxHashSet<_> = nameless.map(|it| it.id).collect();
    for instruction in function.instructions().map(|id| &function[id]).filter(|it| !it.is_debug()) {
        for operand in &instruction.operands {
            let OperandKind::Stack(object) = operand.kind else { continue };
            let is_plainly_on_it = |it: &MemoryOperand| {
                matches!(it.source, Some(MemorySource::StackObject(it)) if it.id == object.id)
                    && it.flags.is_empty()
                    && it.atomic.is_none()
            };
            if object.name.is_some() || !instruction.memory.iter().any(is_plainly_on_it) {
                slots.remove(&object.id);
            }
        }
    }
    slots
}

/// A dump marks no fixed object as immutable. There, those count that are only ever loaded from.
fn immutable(function: &Function, fixed: &[StackObject]) -> FxHashSet<u32> {
    let marked: FxHashSet<_> = fixed.iter().filter(|it| it.is_immutable).map(|it| it.id).collect();
    if fixed.is_empty() || !marked.is_empty() {
        return marked;
    }
    let mut exposed = FxHashSet::default();
    for instruction in function.instructions().map(|id| &function[id]).filter(|it| !it.is_debug()) {
        let is_on = |it: &MemoryOperand, id| it.source == Some(MemorySource::FixedStackObject(id));
        for operand in &instruction.operands {
            if let OperandKind::FixedStack(id) = operand.kind
                && !instruction.memory.iter().any(|it| is_on(it, id) && !it.access.stores())
            {
                exposed.insert(id);
            }
        }
        let stores = instruction.memory.iter().filter(|it| it.access.stores());
        exposed
            .extend(stores.flat_map(|store| {
                fixed.iter().map(|it| it.id).filter(move |&id| is_on(store, id))
            }));
    }
    // A tail call writes its arguments to objects of its own, in the places of the function's.
    let starts_within = |one: &StackObject, other: &StackObject| {
        one.offset >= other.offset && one.offset.abs_diff(other.offset) < other.size.max(1)
    };
    let is_safe = |it: &&StackObject| {
        let mut others = fixed.iter().filter(|other| exposed.contains(&other.id));
        others.all(|other| !starts_within(it, other) && !starts_within(other, it))
    };
    fixed.iter().filter(is_safe).map(|it| it.id).collect()
}

fn space(operand: &MemoryOperand) -> u32 {
    operand.address_space.unwrap_or(0)
}
