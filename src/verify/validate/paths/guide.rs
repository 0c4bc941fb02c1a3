//! Choosing paths so that every edge of a version lies on some.
//!
//! A path heads for one edge, its goal. From there it takes edges that few paths have taken for as
//! long as it finds them, and then heads for an exit, where a wrong value is most likely to show.
//! Every leg takes random turns, since a fault often needs two particular edges on one path. A
//! condition that already has an outcome overrules the guide, so a goal can be missed.
//!
//! A *way* is one branch, one entry of a jump table, or falling through. Several ways can lead along
//! one edge, as in `JNE x; JP x`.

use std::collections::VecDeque;

use super::program::Program;
use super::run::Route;
use crate::verify::validate::random::Random;

const FAR: u32 = u32::MAX;
/// A path heads for an exit once it has been in a block this often, and is cut at the second number.
const VISITS_BEFORE_LEAVING: u32 = 8;
pub(super) const VISITS_BEFORE_CUT: u32 = 32;
/// How many turns a path takes without finding a new edge before it heads for an exit, at most.
const IDLE_TURNS: u64 = 12;

/// An edge that a path should take, and how often.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub edge: usize,
    pub iterations: u32,
    /// Which of the edge's ways, if that matters.
    pub way: Option<usize>,
}

/// The block that a path should go to next.
#[derive(Clone, Copy)]
pub(super) struct NextStep {
    pub to: usize,
    /// Which of the [ways](Program::ways_out) to that block, counted from the next one.
    pub way: usize,
}

impl NextStep {
    /// The index of the chosen way among the `targets` of one instruction. If a later instruction has
    /// that way, it counts these as passed.
    pub(super) fn way_among(&mut self, targets: &[usize]) -> Option<usize> {
        let mut ways = (0..targets.len()).filter(|&at| targets[at] == self.to);
        let count = ways.clone().count();
        let found = ways.nth(self.way);
        self.way = self.way.saturating_sub(count);
        found
    }
}

/// Which of an edge's ways a path takes. Some faults need many alike, which chance seldom gives.
#[derive(Clone, Copy)]
enum WayPolicy {
    First,
    Last,
    Any,
}

pub(super) struct Guide {
    /// The edges into each block.
    entering: Vec<Vec<usize>>,
    /// For each edge, how many ways lead along it.
    pub ways: Vec<usize>,
    to_exit: Vec<u32>,
    to_goal: Vec<u32>,
    /// For each edge, on how many finished paths it lay.
    pub counts: Vec<u32>,
    /// For each block, whether a finished path ran through it twice.
    pub is_repeated: Vec<bool>,
    /// How many paths an edge should lie on.
    pub wanted: u32,
    random: Random,
    policy: WayPolicy,
    goal: Option<Goal>,
    idle_turns: u64,
    is_leaving: bool,
    visits: Vec<u32>,
    is_taken: Vec<bool>,
}

impl Guide {
    pub(super) fn new(program: &Program<'_>) -> Self {
        let (blocks, edges) = (program.blocks.len(), program.edges.len());
        let mut entering = vec![Vec::new(); blocks];
        program.edges.iter().enumerate().for_each(|(index, edge)| entering[edge.to].push(index));
        let mut guide = Self {
            entering,
            ways: count_ways(program),
            to_exit: Vec::new(),
            to_goal: Vec::new(),
            counts: vec![0; edges],
            is_repeated: vec![false; blocks],
            wanted: 1,
            random: Random(0),
            policy: WayPolicy::Any,
            goal: None,
            idle_turns: 0,
            is_leaving: false,
            visits: vec![0; blocks],
            is_taken: vec![false; edges],
        };
        guide.to_exit =
            guide.distances(program, (0..blocks).filter(|&it| program.blocks[it].edges.is_empty()));
        guide
    }

    /// Starts a path. The same `seed`, `goal` and counts give the same choices.
    pub(super) fn start(&mut self, program: &Program<'_>, seed: u64, goal: Option<Goal>) {
        self.random = Random(seed);
        self.policy =
            [WayPolicy::First, WayPolicy::Last, WayPolicy::Any, WayPolicy::Any][seed as usize % 4];
        (self.goal, self.is_leaving, self.idle_turns) =
            (goal, false, self.random.next() % IDLE_TURNS);
        self.visits.fill(0);
        self.is_taken.fill(false);
        let start = goal.map(|it| program.edges[it.edge].from);
        if let Some(start) = start.filter(|&it| self.to_goal.get(it) != Some(&0)) {
            self.to_goal = self.distances(program, [start].into_iter());
        }
    }

    /// Whether the path has been in `block` too often, as in a loop whose condition never changes.
    pub(super) fn is_stuck(&mut self, block: usize) -> bool {
        self.visits[block] += 1;
        self.is_leaving |= self.visits[block] > VISITS_BEFORE_LEAVING;
        self.visits[block] > VISITS_BEFORE_CUT
    }

    /// Whether a path that was cut in `block` could have gone on to an exit.
    pub(super) fn can_leave(&self, block: usize) -> bool {
        self.to_exit[block] != FAR
    }

    /// Where to go from `block`.
    pub(super) fn choose(&mut self, program: &Program<'_>, block: usize) -> Option<NextStep> {
        let (edges, mut wanted_way) = (program.blocks[block].edges.clone(), None);
        let edge = match self.goal.filter(|_| self.to_goal[block] != FAR && !self.is_leaving) {
            Some(Goal { edge, iterations, way }) if edges.contains(&edge) => {
                self.goal =
                    (iterations > 1).then(|| Goal { edge, iterations: iterations - 1, way });
                wanted_way = way;
                Some(edge)
            }
            _ if edges.len() <= 1 => edges.clone().next(),
            Some(_) => toward(&self.to_goal, program, block, &mut self.random),
            None => self.wander(program, block),
        }?;
        self.is_taken[edge] = true;
        Some(NextStep {
            to: program.edges[edge].to,
            way: wanted_way.unwrap_or_else(|| self.way(edge)),
        })
    }

    fn way(&mut self, edge: usize) -> usize {
        match (self.ways[edge], self.policy) {
            (..=1, _) | (_, WayPolicy::First) => 0,
            (ways, WayPolicy::Last) => ways - 1,
            (ways, WayPolicy::Any) => self.random.next() as usize % ways,
        }
    }

    fn wander(&mut self, program: &Program<'_>, block: usize) -> Option<usize> {
        let edges = program.blocks[block].edges.clone();
        let fresh = edges.clone().filter(|&it| self.counts[it] < self.wanted && !self.is_taken[it]);
        if !self.is_leaving
            && let Some(edge) = self.random.pick(fresh)
        {
            return Some(edge);
        }
        self.idle_turns = self.idle_turns.saturating_sub(1);
        if self.idle_turns > 0 && !self.is_leaving || !self.can_leave(block) {
            return self.random.pick(edges);
        }
        toward(&self.to_exit, program, block, &mut self.random)
    }

    /// Counts a finished path. That sorts its route.
    pub(super) fn count(&mut self, Route { edges, blocks, .. }: &mut Route) {
        edges.sort_unstable();
        edges.chunk_by(usize::eq).for_each(|same| self.counts[same[0]] += 1);
        blocks.sort_unstable();
        blocks.chunk_by(usize::eq).for_each(|same| self.is_repeated[same[0]] |= same.len() > 1);
    }

    /// Forgets all paths.
    pub(super) fn forget(&mut self) {
        self.counts.fill(0);
        self.is_repeated.fill(false);
    }

    /// For each block, how many edges lead from it to the nearest of `ends`.
    fn distances(&self, program: &Program<'_>, ends: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut distances = vec![FAR; program.blocks.len()];
        let mut queue: VecDeque<_> = ends.inspect(|&it| distances[it] = 0).collect();
        while let Some(block) = queue.pop_front() {
            for from in self.entering[block].iter().map(|&edge| program.edges[edge].from) {
                if distances[from] == FAR {
                    distances[from] = distances[block] + 1;
                    queue.push_back(from);
                }
            }
        }
        distances
    }
}

fn count_ways(program: &Program<'_>) -> Vec<usize> {
    let mut counts = vec![0; program.edges.len()];
    for block in program.blocks.iter() {
        let mut ways = program.ways_out(block);
        ways.sort_unstable();
        for edge in block.edges.clone() {
            let to = program.edges[edge].to;
            counts[edge] =
                ways.partition_point(|&it| it <= to) - ways.partition_point(|&it| it < to);
        }
    }
    counts
}

/// An edge out of `block` that can lead where `distances` are 0. Half the time it is a shortest way.
fn toward(
    distances: &[u32],
    program: &Program<'_>,
    block: usize,
    random: &mut Random,
) -> Option<usize> {
    let limit = if random.one_in(2) { FAR } else { distances[block] };
    random.pick(
        program.blocks[block].edges.clone().filter(|&it| distances[program.edges[it].to] < limit),
    )
}
