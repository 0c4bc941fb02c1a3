//! Running one version along one path.
//!
//! The first version leads: a guide decides each branch whose condition is new, and the outcome is
//! remembered for that condition. The second version follows those coins and settles the events.

use rustc_hash::{FxHashMap, FxHashSet};

use super::guide::{Guide, Wish};
use super::hash::mix;
use super::ledger::{Ledger, Refusal, order_of};
use super::names::Names;
use super::overlap::{Footprint, Objects};
use super::program::{Action, Control, Operation, Order, Program};
use super::state::State;

/// How far past the last toss that both made the second version looks for its next one. The first
/// may have had branches that made no difference.
const TOSSES_SKIPPED: usize = 16;

/// The outcome of a condition. For a branch, 0 is no; for a switch, it is a table and an entry.
pub(super) type Coin = u64;

/// A branch of the first version.
pub(super) struct Toss {
    key: u64,
    coin: Coin,
    pub record: usize,
}

impl Toss {
    pub(super) fn outcome(&self) -> (u64, Coin) {
        (self.key, self.coin)
    }
}

/// How a run ended.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// It returned, or ran into a block that nothing follows.
    Left,
    /// It was stopped.
    Cut,
    /// Its last operation matched no event.
    Refused(Refusal),
}

/// What one version leaves for the other, and for an explanation.
pub(super) struct Shared<'a> {
    pub names: Names,
    pub ledger: Ledger<'a>,
    pub coins: FxHashMap<u64, Coin>,
    pub tosses: Vec<Toss>,
    /// The loads of the first version that nothing can change.
    pub invariant: FxHashSet<u64>,
    /// The first version's stack objects.
    pub objects: &'a Objects,
    pub is_guarded: bool,
    /// Whether a condition that only the second version has goes as the one that it replaces.
    pub mimics: bool,
    pub seed: u64,
}

pub(super) enum Role<'r> {
    /// Decides new coins: by these hints where they have one, and else by the guide.
    Lead(&'r mut Guide, &'r FxHashMap<u64, Coin>),
    /// Follows for at most so many steps. If the leader was cut, only until all events are settled.
    Follow { steps: u64, is_cut: bool },
}

/// What a run passed through.
#[derive(Default)]
pub(super) struct Trail {
    pub blocks: Vec<usize>,
    pub edges: Vec<usize>,
    pub steps: u64,
    /// The follower's last branch on a condition that the leader had, and that toss.
    pub agreed: Option<(usize, usize)>,
    /// Its first branch since then on a condition that the leader never had, and the toss that was due.
    pub strayed: Option<(usize, usize)>,
}

pub(super) struct Run<'r, 'a> {
    pub program: &'a Program<'a>,
    pub shared: &'r mut Shared<'a>,
    pub state: &'r mut State,
    pub trail: &'r mut Trail,
    pub role: Role<'r>,
}

enum Flow {
    On,
    To(usize),
    End(Ending),
}

impl<'a> Run<'_, 'a> {
    pub(super) fn go(mut self) -> Ending {
        *self.trail = Trail::default();
        self.shared.ledger.rewind();
        let (program, mut at) = (self.program, 0);
        loop {
            self.trail.blocks.push(at);
            let block = &program.blocks[at];
            let wish = match &mut self.role {
                Role::Lead(guide, _) => {
                    if guide.is_stuck(at) {
                        return Ending::Cut;
                    }
                    guide.choose(program, at)
                }
                &mut Role::Follow { steps, is_cut }
                    if self.trail.steps > steps || is_cut && self.shared.ledger.is_settled() =>
                {
                    return Ending::Cut;
                }
                Role::Follow { .. } => None,
            };
            self.trail.steps += 1;
            let to = match (self.steps(block.steps.clone(), wish), block.next) {
                (Flow::To(to), _) | (Flow::On, Some(to)) => to,
                (Flow::On, None) => return Ending::Left,
                (Flow::End(ending), _) => return ending,
            };
            if let Some(edge) = block.edges.clone().find(|&it| program.edges[it].to == to) {
                self.trail.edges.push(edge);
                self.steps(program.edges[edge].steps.clone(), None);
            }
            at = to;
        }
    }

    fn steps(&mut self, steps: std::ops::Range<usize>, mut wish: Option<Wish>) -> Flow {
        self.trail.steps += steps.len() as u64;
        for index in steps {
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
                Action::Apply(ref operation) => match self.apply(operation, &mut wish) {
                    Flow::On => {}
                    other => return other,
                },
            }
        }
        Flow::On
    }

    fn apply(&mut self, operation: &'a Operation<'a>, wish: &mut Option<Wish>) -> Flow {
        let Shared { names, ledger, invariant, is_guarded, seed, .. } = &mut *self.shared;
        let leads = matches!(self.role, Role::Lead(..));
        let key = match leads {
            true => names.coin(operation, self.state, *is_guarded),
            false => names.look_up(operation, self.state, *is_guarded),
        };
        let footprint = operation.access.as_ref().map(|access| {
            let address = access.bytes.map(|_| self.state.word(operation.inputs[0], 0));
            Footprint {
                access,
                address: address.filter(|it| it.known == u64::MAX).map(|it| it.bits),
            }
        });
        let (mut name, mut follows) = (mix(key, *seed), None);
        if let Some(load) =
            footprint.filter(|it| it.access.loads && operation.order != Order::Barrier)
        {
            // Only the first version's word counts, since merging two loads loses the flag.
            if leads && load.access.is_invariant {
                invariant.insert(key);
            }
            if !invariant.contains(&key) {
                let version;
                (version, follows) = ledger.version(load, &self.program.objects);
                name = mix(name, version);
            }
        }
        if let Some(record) = self.state.records.last_mut() {
            let event = follows.map(|it| &ledger.events[it]);
            record.follows = event.and_then(|it| if leads { Some(it.record) } else { it.partner });
            record.key = key;
        }
        match self.event(key, operation, footprint) {
            Ok(Some(event)) if self.shared.ledger.events[event].operation.order != Order::Free => {
                name =
                    mix(mix(self.shared.ledger.events[event].key, self.shared.seed), event as u64);
            }
            Ok(Some(_)) => {}
            Ok(None) if !leads => self.shared.names.note_guess(),
            Ok(None) => {}
            Err(refusal) => return Flow::End(Ending::Refused(refusal)),
        }
        operation.outputs.iter().for_each(|&(cells, salt)| self.state.fill(cells, name ^ salt));
        self.control(&operation.control, name, wish)
    }

    /// Adds or settles the event that `operation` is, if it is one.
    fn event(
        &mut self,
        key: u64,
        operation: &'a Operation<'a>,
        footprint: Option<Footprint<'a>>,
    ) -> Result<Option<usize>, Refusal> {
        let Shared { names, ledger, objects, .. } = &mut *self.shared;
        let record = self.state.records.len().saturating_sub(1);
        let only_loads =
            operation.access.as_ref().filter(|it| !it.stores && operation.is_plain_access());
        let is_event =
            operation.order != Order::Free || operation.access.as_ref().is_some_and(|it| it.stores);
        if matches!(self.role, Role::Lead(..)) {
            return Ok(is_event.then(|| ledger.add(key, operation, footprint, record)));
        }
        // A load that was merged from a plain and an ordered one is whichever the path needs.
        let is_either = only_loads.is_some_and(|it| {
            it.operands.is_empty()
                || is_event && it.operands.chunks(1).any(|one| order_of(one) == Order::Free)
        });
        if !is_event
            && (!is_either || ledger.events.get(ledger.next).is_none_or(|it| it.key != key))
        {
            return Ok(None);
        }
        match ledger.settle(&names.fitting, operation, footprint, record, objects) {
            Err(_) if is_either => Ok(None),
            settled => settled.map(Some),
        }
    }

    fn control(&mut self, control: &Control, name: u64, wish: &mut Option<Wish>) -> Flow {
        let program = self.program;
        let mut wished = |targets: &[usize]| wish.as_mut()?.way_among(targets);
        let mut among = |targets: &[usize]| wished(targets).map_or(0, |at| at as u64 + 1);
        let nth = |targets: &[usize], coin: Coin| {
            coin.checked_sub(1).and_then(|at| targets.get(at as usize).copied())
        };
        let to = match control {
            Control::Continue => None,
            Control::Return => return Flow::End(Ending::Left),
            Control::Branch { targets, is_negated } => {
                let flip = u64::from(*is_negated);
                nth(targets, self.toss(name, among(targets) ^ flip) ^ flip)
            }
            Control::Unwind(pads) => nth(pads, self.toss(name, among(pads))),
            Control::Switch(tables) => {
                let entries = &program.tables[&tables[0]];
                let start = name as usize % entries.len();
                let wanted = wished(entries).unwrap_or(start);
                let coin = self.toss(name, u64::from(tables[0]) << 32 | wanted as u64);
                let table =
                    tables.iter().find(|&&it| u64::from(it) == coin >> 32).unwrap_or(&tables[0]);
                Some(
                    program.tables[table]
                        .get(coin as u32 as usize)
                        .copied()
                        .unwrap_or(entries[start]),
                )
            }
        };
        to.map_or(Flow::On, Flow::To)
    }

    /// The coin of the condition `key`, which is `wanted` if the leader is free to choose.
    fn toss(&mut self, key: u64, wanted: Coin) -> Coin {
        let Shared { coins, tosses, mimics, .. } = &mut *self.shared;
        let record = self.state.records.len().saturating_sub(1);
        if let Role::Lead(_, hints) = self.role {
            let coin =
                *coins.entry(key).or_insert_with(|| hints.get(&key).copied().unwrap_or(wanted));
            tosses.push(Toss { key, coin, record });
            return coin;
        }
        let due = self.trail.agreed.map_or(0, |(_, toss)| toss + 1);
        if let Some(ahead) = tosses[due..].iter().take(TOSSES_SKIPPED).position(|it| it.key == key)
        {
            self.trail.agreed = Some((record, due + ahead));
            return tosses[due + ahead].coin;
        }
        // A condition of its own is free to go the other way than the one that it replaces.
        *coins.entry(key).or_insert_with(|| {
            self.trail.strayed.get_or_insert((record, due));
            tosses.get(due).map_or(key & 1, |it| it.coin ^ 1) ^ u64::from(*mimics)
        })
    }
}

impl Operation<'_> {
    /// Whether nothing but its memory operands makes it ordered.
    fn is_plain_access(&self) -> bool {
        self.access.as_ref().is_some_and(|it| order_of(it.operands) == self.order)
    }
}
