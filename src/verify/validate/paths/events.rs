//! What the first version did that can be seen from outside, and whether the second does the same.
//!
//! An event is a store, a call, a return, a label, a volatile or atomic access, an instruction with
//! side effects, or one whose floating-point exceptions count. The second version must match each, and may change the order of two only if
//! neither is a barrier, not both are sequenced, and they cannot overlap. A plain load is no event:
//! its value depends on the last barrier, and on the stores since then that it can overlap.

use super::overlap::{AliasRules, Footprint, Objects, Overlap};
use super::program::{FpExceptions, Operation, Order};
use crate::model::{MemoryFlag, MemoryOperand, Name, Ordering};
use crate::verify::validate::random::mix;

/// When two accesses may change places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strictness {
    /// Never.
    SameOrder,
    /// If they cannot overlap.
    Provable,
    /// Unless they surely overlap. Guards do not count either.
    Possible,
}

pub(super) struct Event<'a> {
    pub key: u64,
    pub operation: &'a Operation<'a>,
    footprint: Option<Footprint<'a>>,
    /// Its record in the first version's trace, and in the second's once that has matched it.
    pub record: usize,
    pub partner: Option<usize>,
}

/// Why an operation of the second version matches no event.
#[derive(Clone, Copy)]
pub(super) enum Unmatched {
    Unknown,
    /// It is the first of these events, and has passed the second.
    Overtakes(usize, usize),
    /// It is this event, but no longer as volatile or as atomic.
    Weakens(usize),
}

pub(super) struct EventLog<'a> {
    pub strictness: Strictness,
    rules: AliasRules<'a>,
    pub events: Vec<Event<'a>>,
    /// All before this one are matched.
    pub next: usize,
    /// The running version's last barrier, and its stores since then.
    barrier: Option<usize>,
    stores: Vec<(usize, Footprint<'a>)>,
    /// How many pairs of accesses have been compared.
    pub work: u64,
    /// Past this much work the budget is spent, so the run only has to end.
    pub allowance: u64,
}

impl<'a> EventLog<'a> {
    pub(super) fn new(rules: AliasRules<'a>) -> Self {
        let (strictness, events, stores) = (Strictness::SameOrder, Vec::new(), Vec::new());
        Self {
            strictness,
            rules,
            events,
            next: 0,
            barrier: None,
            stores,
            work: 0,
            allowance: u64::MAX,
        }
    }

    /// Goes back to the start of the path.
    pub(super) fn rewind(&mut self) {
        (self.next, self.barrier) = (0, None);
        self.stores.clear();
    }

    pub(super) fn is_matched(&self) -> bool {
        self.next == self.events.len()
    }

    /// The events that are yet to be matched.
    pub(super) fn open(&self) -> impl Iterator<Item = usize> {
        (self.next..self.events.len()).filter(|&at| self.events[at].partner.is_none())
    }

    /// A hash of what a load can see, and the last event that counts for it.
    pub(super) fn version(
        &mut self,
        load: Footprint<'_>,
        objects: &Objects,
    ) -> (u64, Option<usize>) {
        let start = (self.barrier.map_or(1, |it| mix(it as u64, 1)), self.barrier);
        if self.strictness == Strictness::SameOrder || self.work > self.allowance {
            let last = self.stores.last().map(|it| it.0);
            return (start.0.wrapping_add(self.stores.len() as u64), last.or(start.1));
        }
        self.work += self.stores.len() as u64;
        let visible = self.stores.iter().filter(|(_, store)| self.conflict(load, *store, objects));
        visible.fold(start, |(sum, _), &(event, _)| {
            (sum.wrapping_add(mix(event as u64, 2)), Some(event))
        })
    }

    /// Adds an event of the first version.
    pub(super) fn add(
        &mut self,
        key: u64,
        operation: &'a Operation<'a>,
        footprint: Option<Footprint<'a>>,
        record: usize,
    ) -> usize {
        self.events.push(Event { key, operation, footprint, record, partner: None });
        self.pass(self.events.len() - 1, footprint)
    }

    /// Finds the event that an operation of the second version is, by one of its `keys`. `objects`
    /// are the first version's.
    pub(super) fn match_event(
        &mut self,
        keys: &[u64],
        operation: &Operation<'_>,
        footprint: Option<Footprint<'a>>,
        record: usize,
        objects: &Objects,
    ) -> Result<usize, Unmatched> {
        let found = self
            .open()
            .find(|&at| keys.contains(&self.events[at].key))
            .ok_or(Unmatched::Unknown)?;
        let event = &self.events[found];
        if let Some(passed) = self
            .open()
            .take_while(|&at| at < found)
            .find(|&at| self.must_precede(&self.events[at], event, objects))
        {
            return Err(Unmatched::Overtakes(found, passed));
        }
        if self.is_weaker(operation, event.operation) {
            return Err(Unmatched::Weakens(found));
        }
        self.work += (found - self.next) as u64;
        self.events[found].partner = Some(record);
        self.next += self.events[self.next..].iter().take_while(|it| it.partner.is_some()).count();
        Ok(self.pass(found, footprint))
    }

    /// Whether `new` lacks a guarantee of `old`, which has the same key.
    fn is_weaker(&self, new: &Operation<'_>, old: &Operation<'_>) -> bool {
        let (Some(new), Some(old)) = (&new.access, &old.access) else { return false };
        let scopes = |operands: &[MemoryOperand]| {
            Vec::from_iter(operands.iter().filter(|it| it.atomic.is_some()).map(|it| it.sync_scope))
        };
        let includes = |wide: Option<Name>, narrow: Option<Name>| match (wide, narrow) {
            (Some(wide), Some(narrow)) => {
                wide == narrow || self.rules.target.scope_includes(&wide, &narrow)
            }
            (wide, _) => wide.is_none(),
        };
        let is_kept =
            |&scope: &Option<Name>| scopes(new.operands).iter().any(|&it| includes(it, scope));
        let is_weakened = guarantees(old.operands) & !guarantees(new.operands) != 0
            || !scopes(old.operands).iter().all(is_kept);
        // LLVM takes an access without memory operands for one of any kind.
        new.bytes != old.bytes || is_weakened && !new.operands.is_empty()
    }

    fn pass(&mut self, event: usize, footprint: Option<Footprint<'a>>) -> usize {
        if self.events[event].operation.order == Order::Barrier {
            self.barrier = Some(event);
            self.stores.clear();
        } else if let Some(store) = footprint.filter(|it| it.access.stores) {
            self.stores.push((event, store));
        }
        event
    }

    fn must_precede(&self, first: &Event<'_>, second: &Event<'_>, objects: &Objects) -> bool {
        let orders = [first, second].map(|it| it.operation.order);
        self.strictness == Strictness::SameOrder
            || orders.contains(&Order::Barrier)
            || !orders.contains(&Order::Free)
            || orders.contains(&Order::Sequenced)
                && [first, second]
                    .iter()
                    .any(|it| it.operation.fp_exceptions == FpExceptions::Observed)
            || first
                .footprint
                .zip(second.footprint)
                .is_some_and(|(a, b)| self.conflict(a, b, objects))
    }

    fn conflict(&self, one: Footprint<'_>, other: Footprint<'_>, objects: &Objects) -> bool {
        let least =
            if self.strictness == Strictness::Possible { Overlap::Surely } else { Overlap::Maybe };
        objects.overlap(one, other, self.rules) >= least
    }
}

const VOLATILE: u16 = 1;
const INDIVISIBLE: u16 = 2;
const COHERENT: u16 = 4;
const ACQUIRES: u16 = 8;
const RELEASES: u16 = 16;
const TOTAL_ORDER: u16 = 32;
/// The guarantees of a compare-and-exchange that fails stand so many bits higher.
const ON_FAILURE: u32 = 8;

/// What any of these memory operands guarantees, as bits.
fn guarantees(operands: &[MemoryOperand]) -> u16 {
    let of_ordering = |ordering| match ordering {
        Ordering::Unordered => INDIVISIBLE,
        Ordering::Monotonic => INDIVISIBLE | COHERENT,
        Ordering::Acquire => INDIVISIBLE | COHERENT | ACQUIRES,
        Ordering::Release => INDIVISIBLE | COHERENT | RELEASES,
        Ordering::AcquireRelease => INDIVISIBLE | COHERENT | ACQUIRES | RELEASES,
        Ordering::SequentiallyConsistent => {
            INDIVISIBLE | COHERENT | ACQUIRES | RELEASES | TOTAL_ORDER
        }
    };
    let of_operand = |it: &MemoryOperand| {
        let on_failure = it.atomic.and_then(|it| it.failure).map_or(0, of_ordering);
        it.atomic.map_or(0, |it| of_ordering(it.ordering))
            | on_failure << ON_FAILURE
            | (VOLATILE * u16::from(it.flags.contains(MemoryFlag::Volatile)))
    };
    operands.iter().map(of_operand).fold(0, |all, one| all | one)
}

/// What an access with these memory operands must keep its order with.
pub(super) fn order_of(operands: &[MemoryOperand]) -> Order {
    match guarantees(operands) {
        it if (it | it >> ON_FAILURE) & (ACQUIRES | RELEASES) != 0 => Order::Barrier,
        it if it & (VOLATILE | COHERENT) != 0 => Order::Sequenced,
        _ => Order::Free,
    }
}
