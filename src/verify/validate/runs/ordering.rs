//! Whether the second version keeps the volatile and atomic accesses and the fences of the first.
//!
//! Between two effects, it must make each of those in the same order. An access must be no weaker by its
//! memory operand, which later passes go by, nor by its opcode, which the processor goes by. And no plain
//! access may rise above an acquire, or sink below a release.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::trace::RecordId;
use super::version::Version;
use super::world::Touch;
use crate::execute::ordering::{Fence, Strength};

/// A loop of barriers would take quadratic time, so only those among so many accesses are looked at.
const MAX_CROSSING: usize = 64;

/// What another thread could tell from a run.
#[derive(Clone, Copy)]
pub(super) enum Shared {
    Access(Touch),
    Fence(Fence, RecordId),
}

/// What a first version has shared between two effects, if any of it is ordered.
#[derive(Default)]
pub(super) struct Order {
    all: Vec<Shared>,
    /// The ordered ones, with a range for each instruction. Its parts may come in any order.
    groups: Vec<Range<usize>>,
}

/// How the second version fails something that the first has shared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    /// The processor does not do it.
    Unmade,
    /// It does, but out of turn or under a weaker memory operand.
    Unstated,
    /// It is a plain access, and has crossed an acquire or a release.
    Crossed,
}

impl Shared {
    pub(super) fn record(self) -> RecordId {
        match self {
            Self::Access(Touch { record, .. }) | Self::Fence(_, record) => record,
        }
    }

    pub(super) fn access(self) -> Option<Touch> {
        if let Self::Access(touch) = self { Some(touch) } else { None }
    }

    fn is_ordered(self) -> bool {
        self.access()
            .is_none_or(|it| !matches!(it.access.strength, Strength::Plain | Strength::Unstated))
    }

    /// Whether it acquires, and whether it releases.
    fn barriers(self) -> [bool; 2] {
        match self {
            Self::Access(it) => {
                [!it.stores, it.stores].map(|is| is && it.access.order > Strength::Atomic)
            }
            Self::Fence(it, _) => [Fence::ACQUIRE, Fence::RELEASE].map(|kind| it.includes(kind)),
        }
    }

    /// A fence nearby may make up for a weaker opcode, as x86's does after a plain store.
    fn is_made_by(self, own: Self, has_fence: bool) -> bool {
        match (self, own) {
            (Self::Fence(needed, _), Self::Fence(own, _)) => own.includes(needed),
            (Self::Access(needed), Self::Access(own)) if needed.stores == own.stores => {
                let ([a, b], [old, new]) =
                    ([needed.access, own.access], [needed.range(), own.range()]);
                if a.strength == Strength::Volatile {
                    return b.strength >= a.strength && new.start < old.end && old.start < new.end;
                }
                (new.start <= old.start && old.end <= new.end)
                    && (b.order >= a.order || has_fence)
                    && b.is_update >= a.is_update
            }
            _ => false,
        }
    }

    fn is_stated_by(self, own: Self) -> bool {
        self.access().zip(own.access()).is_none_or(|(a, b)| b.access.strength >= a.access.strength)
    }
}

impl Version<'_> {
    /// What a later version must keep of the run since the last call.
    pub(super) fn order(&self) -> Order {
        let (all, records) = (&self.world.shared, &self.world.trace.records);
        if !all.iter().any(|it| it.is_ordered()) {
            return Order::default();
        }
        let stores = |it: &Shared| it.access().is_some_and(|it| it.stores);
        let is_same_run = |a: &Shared, b: &Shared| {
            self.instruction_of(a.record()) == self.instruction_of(b.record())
                && stores(a) <= stores(b)
        };
        // x86 has a fence on the stack do for an `atomicrmw` that changes nothing.
        let is_idle = |group: &[Shared]| {
            matches!(group, [load, store] if !stores(load) && stores(store)
                && records[load.record() as usize].result == records[store.record() as usize].values[1])
        };
        // The selectors differ on whether the load of the stack guard is volatile.
        let is_constant = |it: Shared| {
            it.access()
                .and_then(|it| self.world.image.object_at(it.address))
                .is_some_and(|it| it.is_constant)
        };
        let (mut groups, mut end) = (Vec::new(), 0);
        for group in all.chunk_by(is_same_run) {
            end += group.len();
            groups.extend(
                (!is_idle(group) && !is_constant(group[0])).then_some(end - group.len()..end),
            );
        }
        Order { all: all.clone(), groups }
    }
}

impl Order {
    /// Looks for it in all that the second version has shared since the last call.
    pub(super) fn check(&self, actual: &[Shared]) -> Result<(), (Shared, Loss)> {
        let has_fence = !self.groups.is_empty() && actual.iter().any(|it| it.access().is_none());
        let mut next = 0;
        for group in &self.groups {
            let start = next;
            for index in group.clone().filter(|&it| self.all[it].is_ordered()) {
                let expected = self.all[index];
                let makes = |own: &Shared| expected.is_made_by(*own, has_fence);
                let is_match =
                    |&at: &usize| makes(&actual[at]) && expected.is_stated_by(actual[at]);
                let Some(at) = (start..actual.len()).find(is_match) else {
                    let loss = if actual.iter().any(makes) { Loss::Unstated } else { Loss::Unmade };
                    return Err((expected, loss));
                };
                next = next.max(at + 1);
                let ((above, below), (own_above, own_below)) =
                    (self.all.split_at(index), actual.split_at(at));
                let [acquires, releases] = expected.barriers().map(|it| it && index < MAX_CROSSING);
                let risen = acquires.then(|| crossed([below, above], [own_below, own_above]));
                let sunk = releases.then(|| crossed([above, below], [own_above, own_below]));
                if let Some(it) = risen.flatten().or(sunk.flatten()) {
                    return Err((it, Loss::Crossed));
                }
            }
        }
        Ok(())
    }
}

/// A plain access that the first version makes only on one side of a barrier, and the second only on the other.
fn crossed([home, away]: [&[Shared]; 2], [own_home, own_away]: [&[Shared]; 2]) -> Option<Shared> {
    let key = |it: &Shared| it.access().map(|it| (it.address, it.stores));
    let keys = |side: &[Shared]| FxHashSet::from_iter(side.iter().map(key));
    let moved = &(&keys(own_away) - &keys(own_home)) - &keys(away);
    let may_change = |it: Touch| it.stores || it.supplied.is_some() && !it.access.is_invariant;
    home.iter().copied().find(|it| {
        !it.is_ordered() && it.access().is_some_and(may_change) && moved.contains(&key(it))
    })
}
