//! Running one version along one path.
//!
//! The first version leads. A guide chooses the outcome of each condition that is new, and the choice
//! is remembered under the condition's value number. The second version follows those choices, and
//! matches the events that the leader logged.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::events::{EventLog, Unmatched, order_of};
use super::guide::{Guide, NextStep, VISITS_BEFORE_CUT};
use super::numbering::ValueNumbers;
use super::overlap::{Footprint, Objects};
use super::program::{Action, Control, FpExceptions, Operation, Order, Program};
use super::state::State;
use crate::verify::validate::random::mix;

/// How far the follower looks ahead among the leader's decisions for its own next one. The leader may
/// have had branches that made no difference.
const LOOKAHEAD: usize = 16;
/// On one path in so many, no predicated instruction runs unless an earlier choice says so. That gets
/// a path past a row of conditional returns.
const SKIPPING_PATHS: u64 = 4;

/// The outcome of a condition. For a branch, 0 is "not taken". For a switch, it is a table and an entry.
pub(super) type Choice = u64;

/// A condition that the leader met, with its outcome.
pub(super) struct Decision {
    pub key: u64,
    pub choice: Choice,
    pub record: usize,
}

/// How a run ended.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// It returned, or ran into a block that nothing follows.
    Left,
    /// It was stopped.
    Cut,
    /// It was stopped in a loop that has no event and will never end.
    Spins,
    /// Its last operation matched no event.
    Unmatched(Unmatched),
}

/// What the leader leaves for the follower, and both leave for an explanation.
pub(super) struct Shared<'a> {
    pub numbers: ValueNumbers,
    pub log: EventLog<'a>,
    pub choices: FxHashMap<u64, Choice>,
    pub decisions: Vec<Decision>,
    /// The loads of the first version that nothing can change.
    pub invariant: FxHashSet<u64>,
    /// The first version's stack objects.
    pub objects: &'a Objects,
    /// Whether an operation's mask of threads is one of its inputs.
    pub is_guarded: bool,
    /// A condition that only the follower has stands in for one of the leader's. This says whether it
    /// gets the same outcome, and not the opposite.
    pub keeps_outcome: bool,
    pub seed: u64,
}

pub(super) enum Role<'r> {
    /// Makes each new choice: by these hints where they have one, and else by the guide.
    Lead(&'r mut Guide, &'r FxHashMap<u64, Choice>),
    /// Follows for at most so many `steps`. It also stops once it has matched every event and has run
    /// more than so many `blocks`.
    Follow { steps: u64, blocks: usize },
}

/// What a run passed through.
#[derive(Default)]
pub(super) struct Route {
    pub blocks: Vec<usize>,
    pub edges: Vec<usize>,
    pub steps: u64,
    /// The record of the follower's last branch on a condition that the leader had, and that decision.
    pub agreed: Option<(usize, usize)>,
    /// The record of its first branch on a condition that the leader never had, and the decision that
    /// was due.
    pub diverged: Option<(usize, usize)>,
    /// The follower's first step that can trap and that the leader did not run.
    pub speculated: Option<usize>,
}

impl Route {
    pub(super) fn block_numbers(&self, program: &Program<'_>) -> Vec<u32> {
        self.blocks.iter().map(|&it| program.blocks[it].number).collect()
    }
}

pub(super) struct PathRun<'r, 'a> {
    pub program: &'a Program<'a>,
    pub shared: &'r mut Shared<'a>,
    pub state: &'r mut State,
    pub route: &'r mut Route,
    pub role: Role<'r>,
}

enum Flow {
    /// Goes on, past so many steps.
    On(usize),
    To(usize),
    End(Ending),
}

impl<'a> PathRun<'_, 'a> {
    pub(super) fn go(mut self) -> Ending {
        *self.route = Route::default();
        self.shared.log.rewind();
        let (program, mut at) = (self.program, 0);
        // The leader's counts of events and choices, and where on its route they last grew.
        let (mut progress, mut idle_from) = ((0, 0), 0);
        loop {
            self.route.blocks.push(at);
            let block = &program.blocks[at];
            let next = match &mut self.role {
                Role::Lead(guide, _) => {
                    let choices = if guide.can_leave(at) { self.shared.choices.len() } else { 0 };
                    let now = (self.shared.log.events.len(), choices);
                    if std::mem::replace(&mut progress, now) != now {
                        idle_from = self.route.blocks.len();
                    }
                    if guide.is_stuck(at) {
                        let idle = self.route.blocks[idle_from..].iter().filter(|&&it| it == at);
                        let spins = idle.count() > VISITS_BEFORE_CUT as usize / 2;
                        return if spins { Ending::Spins } else { Ending::Cut };
                    }
                    guide.choose(program, at)
                }
                &mut Role::Follow { steps, blocks } => {
                    let is_done = self.route.blocks.len() > blocks && self.shared.log.is_matched();
                    if is_done || self.route.steps > steps {
                        return Ending::Cut;
                    }
                    None
                }
            };
            self.route.steps += 1;
            let to = match (self.steps(block.steps.clone(), next), block.next) {
                (Flow::To(to), _) | (Flow::On(_), Some(to)) => to,
                (Flow::On(_), None) => return Ending::Left,
                (Flow::End(ending), _) => return ending,
            };
            if let Some(edge) = block.edges.clone().find(|&it| program.edges[it].to == to) {
                self.route.edges.push(edge);
                self.steps(program.edges[edge].steps.clone(), None);
            }
            at = to;
        }
    }

    fn steps(&mut self, mut steps: Range<usize>, mut next: Option<NextStep>) -> Flow {
        self.route.steps += steps.len() as u64;
        while let Some(index) = steps.next() {
            let action = &self.program.steps[index].action;
            if self.state.is_traced() {
                self.state.record(index, &action.inputs());
            }
            match *action {
                Action::Copy(from, to) => self.state.copy(from, to),
                Action::Calculate(operator, inputs, to) => {
                    self.state.calculate(operator, inputs, to)
                }
                Action::Jump(to) => return Flow::To(to),
                Action::Apply(ref operation) => match self.apply(index, operation, &mut next) {
                    Flow::On(skipped) => steps.start += skipped,
                    other => return other,
                },
            }
        }
        Flow::On(0)
    }

    fn apply(
        &mut self,
        step: usize,
        operation: &'a Operation<'a>,
        next: &mut Option<NextStep>,
    ) -> Flow {
        let Shared { numbers, log, invariant, is_guarded, seed, .. } = &mut *self.shared;
        let leads = matches!(self.role, Role::Lead(..));
        let key = match leads {
            true => numbers.number(operation, self.state, *is_guarded),
            false => numbers.look_up(operation, self.state, *is_guarded),
        };
        if !leads && operation.can_trap && !numbers.has_run(operation) {
            self.route.speculated.get_or_insert(step);
        }
        let footprint = operation.access.as_ref().map(|access| {
            let address = access.bytes.map(|_| self.state.word(operation.inputs[0], 0));
            let address = address.filter(|it| it.known == u64::MAX).map(|it| it.bits);
            Footprint { access, address }
        });
        let (mut result, mut follows) = (mix(key, *seed), None);
        if let Some(load) =
            footprint.filter(|it| it.access.loads && operation.order != Order::Barrier)
        {
            // Only the first version's flag counts, since merging two loads loses it.
            if leads && load.access.is_invariant {
                invariant.insert(key);
            }
            if !invariant.contains(&key) {
                let version;
                (version, follows) = log.version(load, &self.program.objects);
                result = mix(result, version);
            }
        }
        if let Some(record) = self.state.records.last_mut() {
            let event = follows.map(|it| &log.events[it]);
            record.follows = event.and_then(|it| if leads { Some(it.record) } else { it.partner });
            record.key = key;
        }
        match self.event(key, operation, footprint) {
            Ok(Some(event)) if self.shared.log.events[event].operation.order != Order::Free => {
                let key = self.shared.log.events[event].key;
                result = mix(mix(key, self.shared.seed), event as u64);
            }
            Ok(None) if !leads => self.shared.numbers.note_ambiguity(),
            Ok(_) => {}
            Err(why) => return Flow::End(Ending::Unmatched(why)),
        }
        operation.outputs.iter().for_each(|&(cells, salt)| self.state.fill(cells, result ^ salt));
        self.control(&operation.control, result, next)
    }

    /// Logs or matches the event that `operation` is, if it is one.
    fn event(
        &mut self,
        key: u64,
        operation: &'a Operation<'a>,
        footprint: Option<Footprint<'a>>,
    ) -> Result<Option<usize>, Unmatched> {
        let Shared { numbers, log, objects, .. } = &mut *self.shared;
        let (record, is_event) = (self.state.records.len().saturating_sub(1), operation.is_event());
        if matches!(self.role, Role::Lead(..)) {
            return Ok(is_event.then(|| log.add(key, operation, footprint, record)));
        }
        let is_optional = operation.is_optional_event();
        let is_due = || log.events.get(log.next).is_some_and(|it| it.key == key);
        if !(is_event || is_optional && is_due()) {
            return Ok(None);
        }
        match log.match_event(&numbers.fitting, operation, footprint, record, objects) {
            Err(_) if is_optional => Ok(None),
            matched => matched.map(Some),
        }
    }

    fn control(&mut self, control: &Control, key: u64, next: &mut Option<NextStep>) -> Flow {
        let program = self.program;
        let mut chosen = |targets: &[usize]| next.as_mut()?.way_among(targets);
        let mut among = |targets: &[usize]| chosen(targets).map_or(0, |at| at as u64 + 1);
        let nth = |targets: &[usize], choice: Choice| {
            choice.checked_sub(1).and_then(|at| targets.get(at as usize).copied())
        };
        let to = match control {
            Control::Continue => None,
            Control::Return => return Flow::End(Ending::Left),
            &Control::Predicate { steps, is_negated } => {
                let flip = u64::from(is_negated);
                let runs =
                    if self.shared.seed.is_multiple_of(SKIPPING_PATHS) { 0 } else { key & 1 };
                return Flow::On(if self.decide(key, runs ^ flip) == flip { steps } else { 0 });
            }
            Control::Branch { targets, is_negated } => {
                let flip = u64::from(*is_negated);
                nth(targets, self.decide(key, among(targets) ^ flip) ^ flip)
            }
            Control::Unwind(pads) => nth(pads, self.decide(key, among(pads))),
            Control::Switch(tables) => {
                let entries = &program.tables[&tables[0]];
                let any = key as usize % entries.len();
                let wanted = chosen(entries).unwrap_or(any);
                let choice = self.decide(key, u64::from(tables[0]) << 32 | wanted as u64);
                let table = tables.iter().find(|&&it| u64::from(it) == choice >> 32);
                let entry = program.tables[table.unwrap_or(&tables[0])].get(choice as u32 as usize);
                Some(*entry.unwrap_or(&entries[any]))
            }
        };
        to.map_or(Flow::On(0), Flow::To)
    }

    /// The outcome of the condition `key`, which is `wanted` if the leader is free to choose.
    fn decide(&mut self, key: u64, wanted: Choice) -> Choice {
        let Shared { choices, decisions, keeps_outcome, .. } = &mut *self.shared;
        let record = self.state.records.len().saturating_sub(1);
        if let Role::Lead(_, hints) = self.role {
            let choice = *choices.entry(key).or_insert_with(|| *hints.get(&key).unwrap_or(&wanted));
            decisions.push(Decision { key, choice, record });
            return choice;
        }
        let due = self.route.agreed.map_or(0, |(_, decision)| decision + 1);
        if let Some(ahead) = decisions[due..].iter().take(LOOKAHEAD).position(|it| it.key == key) {
            self.route.agreed = Some((record, due + ahead));
            return decisions[due + ahead].choice;
        }
        // Nothing ties a condition of the follower's own to the one that it replaces.
        *choices.entry(key).or_insert_with(|| {
            self.route.diverged.get_or_insert((record, due));
            decisions.get(due).map_or(key & 1, |it| it.choice ^ 1) ^ u64::from(*keeps_outcome)
        })
    }
}

impl Operation<'_> {
    fn is_event(&self) -> bool {
        self.order != Order::Free
            || self.fp_exceptions == FpExceptions::Observed
            || self.access.as_ref().is_some_and(|it| it.stores)
    }

    /// Whether the follower's operation is an event just if the leader's is. Merging a plain load with
    /// an ordered one gives such a load, and `nofpexcept` can be lost or gained.
    fn is_optional_event(&self) -> bool {
        let is_free = |operands| order_of(operands) == Order::Free;
        match &self.access {
            Some(access) if access.stores => false,
            _ if self.order == Order::Free && self.fp_exceptions != FpExceptions::None => true,
            Some(access) if order_of(access.operands) == self.order => {
                access.operands.is_empty()
                    || self.order != Order::Free && access.operands.chunks(1).any(is_free)
            }
            _ => false,
        }
    }
}
