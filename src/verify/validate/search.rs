//! Trying paths until two versions mismatch, or until their edges are covered.
//!
//! First each edge of the first version is made a goal. Then the second version scouts for its own
//! edges that are left, as tail duplication makes them, and the first follows its coins as hints.
//! Last come paths without a goal, more of them for a function with more branches.

use rustc_hash::FxHashMap;

use super::explain::{Explanation, Witness};
use super::guide::Guide;
use super::hash::mix;
use super::ledger::{Ledger, Strictness};
use super::names::Names;
use super::program::Program;
use super::run::{Coin, Ending, Role, Run, Shared, Trail};
use super::state::State;
use super::storage::Storage;
use super::verdict::{Coverage, Side};

/// How many paths each edge should lie on, and how often one is made the goal for each of those.
const PATHS_PER_EDGE: u32 = 2;
const ATTEMPTS: u32 = 3;
/// The number of paths without a goal: this many, and one for each edge up to the second number.
const FREE_PATHS: (usize, usize) = (2, 48);
/// How often a path is run again with more keys merged.
const MERGES: usize = 64;
/// How many more paths are tried for a mismatch that is shorter to read.
const SHORTER_PATHS: usize = 24;

pub(super) enum Outcome {
    Same(Coverage),
    Mismatch(Mismatch),
    OverBudget(Coverage),
}

/// All that it takes to run a path again.
pub(super) struct Mismatch {
    strictness: Strictness,
    seed: u64,
    coins: FxHashMap<u64, Coin>,
    merged: FxHashMap<u64, u64>,
    length: usize,
}

pub(super) struct Search<'a> {
    programs: &'a [Program<'a>; 2],
    storage: &'a Storage<'a>,
    ignores_guards: bool,
    /// The steps that are left.
    budget: u64,
    shared: Shared<'a>,
    guides: [Guide; 2],
    states: [State; 2],
    trails: [Trail; 2],
    paths: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        programs: &'a [Program<'a>; 2],
        storage: &'a Storage<'a>,
        budget: u64,
        ignores_guards: bool,
    ) -> Self {
        let shared = Shared {
            names: Names::default(),
            ledger: Ledger::new(storage.target),
            coins: FxHashMap::default(),
            tosses: Vec::new(),
            invariant: Default::default(),
            objects: &programs[0].objects,
            is_guarded: false,
            seed: 0,
        };
        let (guides, states, trails) =
            (programs.each_ref().map(Guide::new), Default::default(), Default::default());
        Self { programs, storage, ignores_guards, budget, shared, guides, states, trails, paths: 0 }
    }

    pub(super) fn run(&mut self, strictness: Strictness) -> Outcome {
        self.set_strictness(strictness);
        self.paths = 0;
        self.guides.iter_mut().for_each(|guide| guide.counts.fill(0));
        match self.cover() {
            Ok(()) => Outcome::Same(self.coverage()),
            Err(None) => Outcome::OverBudget(self.coverage()),
            Err(Some(first)) if strictness == Strictness::SameOrder => Outcome::Mismatch(first),
            Err(Some(first)) => {
                let goal = self.trails[0].edges.last().copied();
                let others =
                    (0..SHORTER_PATHS).filter_map(|_| self.try_path(Side::Before, goal).err()?);
                Outcome::Mismatch(
                    others.fold(first, |best, it| if it.length < best.length { it } else { best }),
                )
            }
        }
    }

    /// Runs the path of `mismatch` again with a trace, and reads the cause from that.
    pub(super) fn explain(&mut self, mismatch: &Mismatch) -> Explanation {
        self.set_strictness(mismatch.strictness);
        self.shared.seed = mismatch.seed;
        self.shared.names.merged.clone_from(&mismatch.merged);
        let (_, ending) = self.run_both(None, &mismatch.coins, true);
        let Self { programs, storage, shared, states, trails, .. } = self;
        Witness { programs, storage, shared, states, trails }.explain(ending)
    }

    fn set_strictness(&mut self, strictness: Strictness) {
        self.shared.ledger.strictness = strictness;
        self.shared.is_guarded = !self.ignores_guards && strictness != Strictness::Possible;
    }

    /// The error is `None` if the budget ran out.
    fn cover(&mut self) -> Result<(), Option<Mismatch>> {
        for wanted in 1..=PATHS_PER_EDGE {
            for side in [Side::Before, Side::After] {
                self.guides[side as usize].wanted = wanted;
                // Late edges go first, since the way to them covers early ones.
                for edge in (0..self.programs[side as usize].edges.len()).rev() {
                    for _ in 0..ATTEMPTS {
                        if self.guides[side as usize].counts[edge] < wanted {
                            self.try_path(side, Some(edge))?;
                        }
                    }
                }
            }
        }
        let free = FREE_PATHS.0 + self.programs[0].edges.len().min(FREE_PATHS.1);
        (0..free).try_for_each(|_| self.try_path(Side::Before, None))
    }

    fn coverage(&self) -> Coverage {
        let counts = self.guides.iter().flat_map(|guide| &guide.counts);
        Coverage {
            paths: self.paths,
            covered_edges: counts.clone().filter(|&&it| it > 0).count(),
            edges: counts.count(),
        }
    }

    /// Tries one path to `goal`, an edge of `side`.
    fn try_path(&mut self, side: Side, mut goal: Option<usize>) -> Result<(), Option<Mismatch>> {
        self.paths += 1;
        self.shared.seed = mix(self.paths as u64, 0);
        self.shared.names.merged.clear();
        let mut hints = FxHashMap::default();
        if side == Side::After {
            self.lead(side, goal.take(), &hints, false);
            hints = std::mem::take(&mut self.shared.coins);
        }
        for merges in 0.. {
            if self.budget == 0 {
                return Err(None);
            }
            let (first, second) = self.run_both(goal, &hints, false);
            let is_cut = self.is_open_ended(first);
            if self.shared.ledger.is_settled() && (is_cut || matches!(second, Ending::Left)) {
                // The values that a path holds when it is cut have not been looked at.
                let last = self.trails[0].blocks.last().copied().unwrap_or_default();
                if !matches!(first, Ending::Cut) || !self.guides[0].can_leave(last) {
                    self.guides
                        .iter_mut()
                        .zip(&mut self.trails)
                        .for_each(|(guide, it)| guide.count(&mut it.edges));
                }
                break;
            }
            let merged = self.shared.names.merged.clone();
            if !self.shared.names.merge_rivals() {
                let (strictness, seed) = (self.shared.ledger.strictness, self.shared.seed);
                let coins = self.shared.tosses.iter().map(|it| it.outcome()).collect();
                return Err(Some(Mismatch {
                    strictness,
                    seed,
                    coins,
                    merged,
                    length: self.trails[1].blocks.len(),
                }));
            }
            if merges == MERGES {
                // The path counts for nothing.
                break;
            }
        }
        Ok(())
    }

    /// Whether anything may follow the first version's last event: it was cut, or is unreachable.
    fn is_open_ended(&self, ending: Ending) -> bool {
        let last = self.shared.ledger.events.last();
        matches!(ending, Ending::Cut)
            || !last
                .is_some_and(|it| matches!(it.operation.control, super::program::Control::Return))
    }

    fn run_both(
        &mut self,
        goal: Option<usize>,
        hints: &FxHashMap<u64, Coin>,
        is_traced: bool,
    ) -> (Ending, Ending) {
        let first = self.lead(Side::Before, goal, hints, is_traced);
        let (program, is_cut) = (&self.programs[1], self.is_open_ended(first));
        // Enough for any spill code, and soon reached by a loop that no longer ends.
        let steps = self.trails[0].steps * 8 + program.steps.len() as u64 * 2;
        let (state, trail) = (&mut self.states[1], &mut self.trails[1]);
        state.reset(program, self.storage, self.shared.seed, is_traced);
        let second = Run {
            program,
            shared: &mut self.shared,
            state,
            trail,
            role: Role::Follow { steps, is_cut },
        }
        .go();
        self.spend(Side::After);
        (first, second)
    }

    fn lead(
        &mut self,
        side: Side,
        goal: Option<usize>,
        hints: &FxHashMap<u64, Coin>,
        is_traced: bool,
    ) -> Ending {
        let (at, shared) = (side as usize, &mut self.shared);
        let (program, guide, state, trail) =
            (&self.programs[at], &mut self.guides[at], &mut self.states[at], &mut self.trails[at]);
        shared.names.clear();
        shared.ledger.events.clear();
        shared.coins.clear();
        shared.tosses.clear();
        shared.invariant.clear();
        guide.start(program, shared.seed, goal);
        state.reset(program, self.storage, shared.seed, is_traced);
        let ending = Run { program, shared, state, trail, role: Role::Lead(guide, hints) }.go();
        self.spend(side);
        ending
    }

    fn spend(&mut self, side: Side) {
        // Starting a path takes time for each edge and each cell.
        let program = &self.programs[side as usize];
        let start = program.edges.len() as u64 / 4 + u64::from(program.variables_end) / 256;
        let steps =
            start + self.trails[side as usize].steps + std::mem::take(&mut self.shared.ledger.work);
        self.budget = self.budget.saturating_sub(steps);
    }
}
