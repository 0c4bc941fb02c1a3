//! Trying paths until two versions mismatch, or until their edges are covered.
//!
//! First each edge of the first version is made a goal. The second version may have edges of its own
//! left, as after tail duplication. For each, it runs alone, and its choices guide the next path.
//! While the effort is modest, each block of a loop is then run twice on one path, each edge gets a
//! second path, and an edge with several ways gets one for each. A block with predicated instructions
//! gets several more. Last come paths without a goal.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::events::{EventLog, Strictness};
use super::explain::{Counterexample, Doubt, Trace};
use super::guide::{Goal, Guide};
use super::lower::unreached;
use super::numbering::ValueNumbers;
use super::overlap::AliasRules;
use crate::verify::validate::random::mix;

use super::program::{Control, Edge, Program};
use super::run::{Choice, Ending, PathRun, Role, Route, Shared};
use super::state::State;
use super::storage::Storage;
use crate::verify::validate::{Coverage, Finding, Reason, Side};

/// Once every edge has been a goal, a search ends after this many steps and so many more for each
/// step of the two programs.
const EFFORT: (u64, u64) = (20_000, 24);
/// How often an edge is made the goal before it is given up.
const ATTEMPTS: u32 = 3;
/// The number of paths without a goal: this many, and one for each edge up to the second number.
const FREE_PATHS: (usize, usize) = (2, 48);
/// The further paths along a way on which the second version has a condition of its own, so that
/// this meets the first one's in each combination.
const DIVERGENT_PATHS: usize = 16;
/// The paths through a block with predicated instructions: more of them while the effort is modest.
const PREDICATED_PATHS: Range<usize> = 8..24;
/// How often a path is run again with what its last run has taught.
const RERUNS: usize = 64;
/// How many more paths are tried for a mismatch that is shorter to read.
const SHORTER_PATHS: usize = 24;

pub(super) enum Outcome {
    Same(Coverage),
    Mismatch(Mismatch),
}

/// All that it takes to run a path again.
pub(super) struct Mismatch {
    strictness: Strictness,
    seed: u64,
    keeps_outcome: bool,
    choices: FxHashMap<u64, Choice>,
    merged: FxHashMap<u64, u64>,
    invariant: FxHashSet<u64>,
    length: usize,
}

pub(super) struct Search<'a> {
    programs: &'a [Program<'a>; 2],
    storage: &'a Storage<'a>,
    /// Whether masks of threads are compared at all.
    counts_guards: bool,
    /// The steps that are left.
    budget: u64,
    full_budget: u64,
    shared: Shared<'a>,
    guides: [Guide; 2],
    states: [State; 2],
    routes: [Route; 2],
    paths: usize,
    /// Whether any path did more than run off the end without an event.
    has_compared: bool,
    /// The first sign that the versions may differ although their events match.
    caveat: Option<Finding>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        programs: &'a [Program<'a>; 2],
        storage: &'a Storage<'a>,
        rules: AliasRules<'a>,
        counts_guards: bool,
        budget: u64,
    ) -> Self {
        let shared = Shared {
            numbers: ValueNumbers::default(),
            log: EventLog::new(rules),
            choices: FxHashMap::default(),
            decisions: Vec::new(),
            invariant: Default::default(),
            objects: &programs[0].objects,
            is_guarded: false,
            keeps_outcome: false,
            seed: 0,
        };
        let (guides, states, routes) =
            (programs.each_ref().map(Guide::new), Default::default(), Default::default());
        Self {
            programs,
            storage,
            counts_guards,
            budget,
            full_budget: budget,
            shared,
            guides,
            states,
            routes,
            paths: 0,
            has_compared: false,
            caveat: None,
        }
    }

    /// An error is the reason why there is no mismatch and yet the versions are not cleared.
    pub(super) fn run(&mut self, strictness: Strictness) -> Result<Outcome, Finding> {
        self.set_strictness(strictness);
        (self.paths, self.shared.keeps_outcome, self.caveat) =
            (0, false, unreached(&self.programs[1]));
        self.guides.iter_mut().for_each(Guide::forget);
        let first = match self.cover() {
            Ok(()) if !self.has_compared && self.programs[0].computes() => {
                let message = "no path has a store, a call or a return that would show a value";
                return Err(Finding::new(Reason::Unseen, message));
            }
            Ok(()) if matches!(self.coverage(), Coverage { covered_edges: 0, edges: 1.., .. }) => {
                return Err(Finding::new(Reason::Unseen, "no path could be followed to its end"));
            }
            // The mildest search only asks whether a mismatch is certain.
            Ok(())
                if strictness != Strictness::Possible
                    && let Some(caveat) = self.caveat.take() =>
            {
                return Err(caveat);
            }
            Ok(()) => return Ok(Outcome::Same(self.coverage())),
            Err(None) => return Err(Finding::over_budget(self.full_budget, self.coverage())),
            Err(Some(first)) => first,
        };
        let tries = if strictness == Strictness::SameOrder { 0 } else { SHORTER_PATHS };
        let goal = self.routes[0].edges.last().map(|&edge| Goal { edge, iterations: 1, way: None });
        let others = (0..tries).filter_map(|_| self.try_path(Side::Before, goal).err()?);
        let shorter = |best, it| std::cmp::min_by_key(best, it, |it: &Mismatch| it.length);
        Ok(Outcome::Mismatch(others.fold(first, shorter)))
    }

    /// Runs the path of `mismatch` again with a trace, and reads the cause from that.
    pub(super) fn explain(&mut self, mismatch: &Mismatch) -> (Finding, Vec<Doubt>) {
        self.set_strictness(mismatch.strictness);
        (self.shared.seed, self.shared.keeps_outcome) = (mismatch.seed, mismatch.keeps_outcome);
        self.shared.numbers.merged.clone_from(&mismatch.merged);
        self.shared.invariant.clone_from(&mismatch.invariant);
        let (_, ending) = self.run_both(None, &mismatch.choices, true);
        let Self { programs, storage, shared, states, routes, .. } = &*self;
        let [old, new] =
            [0, 1].map(|at| Trace { program: &programs[at], records: &states[at].records });
        Counterexample { old, new, routes, storage, shared, doubts: Vec::new() }.explain(ending)
    }

    fn set_strictness(&mut self, strictness: Strictness) {
        self.shared.log.strictness = strictness;
        self.shared.is_guarded = self.counts_guards && strictness != Strictness::Possible;
    }

    /// The error is `None` if the budget ran out.
    fn cover(&mut self) -> Result<(), Option<Mismatch>> {
        let size = self.programs.iter().map(|it| it.steps.len() as u64).sum::<u64>();
        let enough = self.budget.saturating_sub(EFFORT.0 + EFFORT.1 * size);
        self.take_each_edge(1, 0)?;
        // A value that is wrong only once a loop has gone round shows in its second iteration.
        let Program { edges, blocks, .. } = &self.programs[0];
        let enough_iterations = enough.min(self.budget.saturating_sub(EFFORT.1 / 4 * size));
        self.pursue(Side::Before, 2, enough_iterations, |guide, edge| {
            let Edge { from, to, .. } = edges[edge];
            blocks[from].is_in_cycle && blocks[to].is_in_cycle && !guide.is_repeated[to]
        })?;
        [Side::Before, Side::After]
            .into_iter()
            .try_for_each(|it| self.vary_predicates(it, enough))?;
        self.take_each_edge(2, enough)?;
        [Side::Before, Side::After]
            .into_iter()
            .try_for_each(|it| self.take_each_way(it, enough))?;
        for path in 0..FREE_PATHS.0 + edges.len().min(FREE_PATHS.1) {
            if path < FREE_PATHS.0 || self.budget > enough {
                self.try_path(Side::Before, None)?;
            }
        }
        Ok(())
    }

    fn take_each_edge(&mut self, times: u32, enough: u64) -> Result<(), Option<Mismatch>> {
        [Side::Before, Side::After].into_iter().try_for_each(|side| {
            self.guides[side as usize].wanted = times;
            self.pursue(side, 1, enough, |guide, edge| guide.counts[edge] < times)
        })
    }

    /// A predicated instruction has no edges of its own, so its block is run often enough for both cases.
    fn vary_predicates(&mut self, side: Side, enough: u64) -> Result<(), Option<Mismatch>> {
        let program = &self.programs[side as usize];
        for block in
            (0..program.blocks.len()).filter(|&it| program.has_predicate(&program.blocks[it]))
        {
            let edge = program.edges.iter().position(|it| it.to == block && block > 0);
            let goal = edge.map(|edge| Goal { edge, iterations: 1, way: None });
            for path in 0..PREDICATED_PATHS.end {
                if path < PREDICATED_PATHS.start || self.budget >= enough {
                    self.try_path(side, goal)?;
                }
            }
        }
        Ok(())
    }

    /// One of `JNE x; JP x` can be lost, or one entry of a table be wrong, with every edge still right.
    fn take_each_way(&mut self, side: Side, enough: u64) -> Result<(), Option<Mismatch>> {
        let ways = self.guides[side as usize].ways.clone();
        let shared = ways.into_iter().enumerate().filter(|&(_, count)| count > 1);
        for (edge, way) in shared.flat_map(|(edge, count)| (0..count).map(move |way| (edge, way))) {
            if self.budget < enough {
                break;
            }
            let goal = Some(Goal { edge, iterations: 1, way: Some(way) });
            self.try_path(side, goal)?;
            let has_own_condition = self.routes[1].diverged.is_some();
            for path in (1..=DIVERGENT_PATHS).filter(|_| has_own_condition) {
                self.shared.keeps_outcome = path % 2 == 1;
                self.try_path(side, goal)?;
            }
            self.shared.keeps_outcome = false;
        }
        Ok(())
    }

    /// Makes a goal of each edge of `side` while it `is_due`, until the budget is down to `enough`.
    fn pursue(
        &mut self,
        side: Side,
        iterations: u32,
        enough: u64,
        is_due: impl Fn(&Guide, usize) -> bool,
    ) -> Result<(), Option<Mismatch>> {
        // Late edges go first, since the way to them covers early ones.
        for edge in (0..self.programs[side as usize].edges.len()).rev() {
            for _ in 0..ATTEMPTS {
                if self.budget >= enough && is_due(&self.guides[side as usize], edge) {
                    let goal = Some(Goal { edge, iterations, way: None });
                    self.try_path(side, goal)?;
                    // A new condition may be the opposite of the old one, or may not. Both must do.
                    if self.routes[1].diverged.is_some() {
                        self.shared.keeps_outcome = true;
                        self.try_path(side, goal)?;
                        self.shared.keeps_outcome = false;
                    }
                }
            }
        }
        Ok(())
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
    fn try_path(&mut self, side: Side, mut goal: Option<Goal>) -> Result<(), Option<Mismatch>> {
        self.paths += 1;
        self.shared.seed = mix(self.paths as u64, 0);
        self.shared.numbers.merged.clear();
        let mut hints = FxHashMap::default();
        if side == Side::After {
            self.lead(side, goal.take(), &hints, false);
            hints = std::mem::take(&mut self.shared.choices);
        }
        self.shared.invariant.clear();
        // A path that is still ambiguous after all these runs counts for nothing.
        for _ in 0..=RERUNS {
            let invariant_loads = self.shared.invariant.len();
            let (first, second) = self.run_both(goal, &hints, false);
            if self.budget == 0 {
                return Err(None);
            }
            let is_cut = self.is_open_ended(first);
            if self.shared.log.is_matched() && (is_cut || matches!(second, Ending::Left)) {
                let was_stopped = matches!(first, Ending::Cut | Ending::Spins);
                self.has_compared |= !self.shared.log.events.is_empty() || was_stopped;
                if self.caveat.is_none() {
                    self.caveat = self.caveat_of(first, second);
                }
                // The values that a path holds when it is cut have not been looked at.
                let last = self.routes[0].blocks.last().copied().unwrap_or_default();
                if !was_stopped || !self.guides[0].can_leave(last) {
                    self.guides
                        .iter_mut()
                        .zip(&mut self.routes)
                        .for_each(|(guide, it)| guide.count(it));
                }
                break;
            }
            // The first version may have made the same load earlier, without the flag.
            if self.shared.invariant.len() > invariant_loads {
                continue;
            }
            let merged = self.shared.numbers.merged.clone();
            if !self.shared.numbers.merge_ambiguous() {
                let (strictness, seed) = (self.shared.log.strictness, self.shared.seed);
                let choices = self.shared.decisions.iter().map(|it| (it.key, it.choice)).collect();
                return Err(Some(Mismatch {
                    strictness,
                    seed,
                    keeps_outcome: self.shared.keeps_outcome,
                    choices,
                    merged,
                    invariant: self.shared.invariant.clone(),
                    length: self.routes[1].blocks.len(),
                }));
            }
        }
        Ok(())
    }

    /// What the matching events of the last path do not show.
    fn caveat_of(&self, first: Ending, second: Ending) -> Option<Finding> {
        let (side, step, reason, message) = match (first, second) {
            (Ending::Cut, _) => return None,
            (Ending::Spins, Ending::Left | Ending::Unmatched(_)) => {
                let block = &self.programs[0].blocks[*self.routes[0].blocks.last()?];
                let step =
                    block.steps.clone().next_back().unwrap_or(block.steps.start.saturating_sub(1));
                (
                    Side::Before,
                    step,
                    Reason::Loop,
                    "is in a loop that never ended on a path, and now does",
                )
            }
            _ => (
                Side::After,
                self.routes[1].speculated?,
                Reason::Trap,
                "runs on a path where it did not, and may trap there",
            ),
        };
        let program = &self.programs[side as usize];
        let id = program.steps.get(step)?.instruction;

        let paths = [0, 1].map(|at| self.routes[at].block_numbers(&self.programs[at]));
        Some(program.finding(reason, id, message).with_paths(paths))
    }

    /// Whether anything may follow the first version's last event: it was cut, or is unreachable.
    fn is_open_ended(&self, ending: Ending) -> bool {
        let last = self.shared.log.events.last();
        matches!(ending, Ending::Cut | Ending::Spins)
            || !last.is_some_and(|it| matches!(it.operation.control, Control::Return))
    }

    fn run_both(
        &mut self,
        goal: Option<Goal>,
        hints: &FxHashMap<u64, Choice>,
        is_traced: bool,
    ) -> (Ending, Ending) {
        let first = self.lead(Side::Before, goal, hints, is_traced);
        let program = &self.programs[1];
        let blocks = match first {
            // Enough to see whether the follower leaves the loop.
            Ending::Spins => self.routes[0].blocks.len() * 2,
            _ if self.is_open_ended(first) => 0,
            _ => usize::MAX,
        };
        // Enough for any spill code, and soon reached by a loop that no longer ends.
        let steps = self.routes[0].steps * 8 + program.steps.len() as u64 * 2;
        let (state, route) = (&mut self.states[1], &mut self.routes[1]);
        state.reset(program, self.storage, self.shared.seed, is_traced);
        let second = PathRun {
            program,
            shared: &mut self.shared,
            state,
            route,
            role: Role::Follow { steps, blocks },
        }
        .go();
        self.spend(Side::After);
        (first, second)
    }

    fn lead(
        &mut self,
        side: Side,
        goal: Option<Goal>,
        hints: &FxHashMap<u64, Choice>,
        is_traced: bool,
    ) -> Ending {
        let (at, shared) = (side as usize, &mut self.shared);
        let (program, guide, state, route) =
            (&self.programs[at], &mut self.guides[at], &mut self.states[at], &mut self.routes[at]);
        shared.numbers.clear();
        shared.log.allowance = if is_traced { u64::MAX } else { self.budget };
        shared.log.events.clear();
        shared.choices.clear();
        shared.decisions.clear();
        guide.start(program, shared.seed, goal);
        state.reset(program, self.storage, shared.seed, is_traced);
        let ending = PathRun { program, shared, state, route, role: Role::Lead(guide, hints) }.go();
        self.spend(side);
        ending
    }

    fn spend(&mut self, side: Side) {
        // Starting a path takes time for each edge and each cell.
        let program = &self.programs[side as usize];
        let start = program.edges.len() as u64 / 4 + u64::from(program.variables_end) / 256;
        let steps =
            start + self.routes[side as usize].steps + std::mem::take(&mut self.shared.log.work);
        self.budget = self.budget.saturating_sub(steps);
    }
}
