//! Reading the cause of a mismatch from the traces of both versions.
//!
//! Either an event is missing, extra or out of order, or two operations that should have matched
//! have an input that differs. `value` follows that input back to its cause.

mod doubt;
mod trace;
mod value;

pub(super) use doubt::Doubt;
pub(super) use trace::Trace;

use super::events::{Event, Unmatched};
use super::program::Order;
use super::run::{Ending, Route, Shared};
use super::storage::Storage;
use crate::verify::validate::{Finding, Note, Reason};
use trace::{Executed, Pair};

/// An extra event is compared with so many of those that were due, to see whether it replaces one.
const EVENTS_COMPARED: usize = 16;

/// A path on which the two versions mismatch.
pub(super) struct Counterexample<'a> {
    pub old: Trace<'a>,
    pub new: Trace<'a>,
    pub routes: &'a [Route; 2],
    pub storage: &'a Storage<'a>,
    pub shared: &'a Shared<'a>,
    /// The signs that the mismatch is no fault.
    pub doubts: Vec<Doubt>,
}

impl<'a> Counterexample<'a> {
    /// `ending` is the second version's.
    pub(super) fn explain(mut self, ending: Ending) -> (Finding, Vec<Doubt>) {
        self.doubt_new_shapes();
        let finding = match (self.diverged(), ending) {
            (Some(pair), _) => self.inputs_differ(pair),
            (None, Ending::Unmatched(why)) => self.unmatched(why),
            (None, _) => self.missing(self.shared.log.next, None),
        };
        let paths = [
            self.routes[0].block_numbers(self.old.program),
            self.routes[1].block_numbers(self.new.program),
        ];
        (finding.with_paths(paths), self.doubts)
    }

    fn pair(&self, old: usize, new: usize) -> Pair<'a> {
        Pair { old: self.old.at(old), new: self.new.at(new) }
    }

    /// The branch at which the second version went by a condition of its own, and the first's.
    fn diverged(&mut self) -> Option<Pair<'a>> {
        let (record, decision) = self.routes[1].diverged?;
        let pair = self.pair(self.shared.decisions.get(decision)?.record, record);
        self.doubt_replacement(pair);
        (pair.are_alike() && !pair.mismatches().is_empty()).then_some(pair)
    }

    fn unmatched(&mut self, why: Unmatched) -> Finding {
        let (log, old, own) = (&self.shared.log, self.old, self.new.at(self.new.records.len() - 1));
        let with = |event: usize| Pair { old: old.at(log.events[event].record), new: own };
        match why {
            Unmatched::Weakens(event) => return weakened(with(event)),
            Unmatched::Overtakes(event, passed) => return self.missing(passed, Some(with(event))),
            Unmatched::Unknown => {}
        }
        let open = log.open().collect::<Vec<_>>();
        let is_barrier = |&event: &usize| log.events[event].operation.order == Order::Barrier;
        let due = open.split_inclusive(is_barrier).next().unwrap_or_default();
        if let Some(pair) = due.iter().find_map(|&event| self.as_plain_load(event)) {
            return weakened(pair);
        }
        let alike = due.iter().map(|&event| with(event)).filter(|pair| pair.are_alike());
        let differing = alike.map(|pair| (pair.mismatches().len(), pair)).filter(|it| it.0 > 0);
        if let Some((_, pair)) = differing.min_by_key(|it| it.0) {
            return self.inputs_differ(pair);
        }
        due.iter().take(EVENTS_COMPARED).for_each(|&event| self.doubt_replacement(with(event)));
        self.doubt_lone_event(own);
        let message = format!("`{}` runs on a path where it did not", own.instruction().opcode);
        let mut finding = Finding::new(Reason::Extra, message).with_note(own.note("this runs"));
        finding.notes.extend(due.first().map(|&it| with(it).old.note("this ran in its place")));
        self.with_last_branch(finding)
    }

    /// The second version has not matched `event`, and perhaps has gone on to a `later` one.
    fn missing(&mut self, event: usize, later: Option<Pair<'a>>) -> Finding {
        let Some(old) = self.shared.log.events.get(event).map(|it| self.old.at(it.record)) else {
            return self.with_last_branch(Finding::new(Reason::Missing, "the path no longer ends"));
        };
        if let Some(pair) = self.as_plain_load(event) {
            return weakened(pair);
        }
        self.doubt_lone_event(old);
        let lost = old.instruction().opcode;
        let finding = match later {
            None => Finding::new(
                Reason::Missing,
                format!("`{lost}` no longer runs on a path where it did"),
            )
            .with_note(old.note("this runs")),
            Some(later) => {
                let own = later.new.instruction().opcode;
                Finding::new(Reason::Missing, format!("`{lost}` no longer runs before `{own}`"))
                    .with_note(later.new.note(format!("`{lost}` has not run when this does")))
                    .with_note(old.note("this runs"))
                    .with_note(later.old.note("and then this"))
            }
        };
        self.with_last_branch(finding)
    }

    /// An ordered load, and the load that the second version has made of it and that is no event.
    fn as_plain_load(&self, event: usize) -> Option<Pair<'a>> {
        let events = &self.shared.log.events;
        let Event { key, operation, record, .. } = events[event];
        operation.access.as_ref().filter(|it| !it.stores)?;
        let new = self.new.all().rfind(|it| it.record().key == key)?;
        let is_unmatched = events.iter().all(|it| it.partner != Some(new.index));
        is_unmatched.then(|| Pair { old: self.old.at(record), new })
    }

    fn with_last_branch(&self, mut finding: Finding) -> Finding {
        if let Some((record, decision)) = self.routes[1].agreed {
            let Pair { old, new } = self.pair(self.shared.decisions[decision].record, record);
            finding.notes.extend([new, old].map(|it| it.note("the last branch that both share")));
        }
        finding
    }
}

fn weakened(Pair { old, new }: Pair<'_>) -> Finding {
    let on_memory = |step: Executed<'_>, text| {
        let (note, span) =
            (step.note(text), step.instruction().memory.first().and_then(|it| it.span()));
        Note { span: span.or(note.span), ..note }
    };
    let opcode = new.instruction().opcode;
    Finding::new(
        Reason::Ordering,
        format!("`{opcode}` is no longer as atomic or as volatile as it was"),
    )
    .with_note(on_memory(new, "this promises less"))
    .with_note(on_memory(old, "this promises more"))
}
