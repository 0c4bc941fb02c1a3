//! Choosing paths so that every edge of a version lies on some.
//!
//! A path heads for one edge, its goal. From there it takes edges that few paths have taken for as
//! long as it finds them, and then heads for an exit, where a wrong value is most likely to show.
//! Every leg takes random turns, since a fault often needs two particular edges on one path. A coin
//! that is already decided overrules the guide, so a goal can be missed.

use std::collections::VecDeque;

use super::hash::Dice;
use super::program::Program;
use super::run::Trail;

const FAR: u32 = u32::MAX;
/// A path heads for an exit once it has been in a block this often, and is cut at the second number.
const VISITS_BEFORE_LEAVING: u32 = 8;
const VISITS_BEFORE_CUT: u32 = 32;
/// How many turns a path takes without finding a new edge before it heads for an exit, at most.
const PATIENCE: u64 = 12;

/// An edge that a path should take, and how often.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub edge: usize,
    pub laps: u32,
    /// Which of the edge's ways, if that matters.
    pub way: Option<usize>,
}

/// The block that a path should go to next.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub to: usize,
    /// How many of the [ways](Program::ways_out) there to pass by.
    pub way: usize,
}

impl Wish {
    /// Passes by the ways to `targets`, up to the one that is wished for.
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
enum Habit {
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
    pub is_lapped: Vec<bool>,
    /// How many paths an edge should lie on.
    pub wanted: u32,
    dice: Dice,
    habit: Habit,
    goal: Option<Goal>,
    patience: u64,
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
            is_lapped: vec![false; blocks],
            wanted: 1,
            dice: Dice(0),
            habit: Habit::Any,
            goal: None,
            patience: 0,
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
        self.dice = Dice(seed);
        self.habit = [Habit::First, Habit::Last, Habit::Any, Habit::Any][seed as usize % 4];
        (self.goal, self.is_leaving, self.patience) = (goal, false, self.dice.next() % PATIENCE);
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
    pub(super) fn choose(&mut self, program: &Program<'_>, block: usize) -> Option<Wish> {
        let (edges, mut wanted_way) = (program.blocks[block].edges.clone(), None);
        let edge = match self.goal.filter(|_| self.to_goal[block] != FAR && !self.is_leaving) {
            Some(Goal { edge, laps, way }) if edges.contains(&edge) => {
                self.goal = (laps > 1).then(|| Goal { edge, laps: laps - 1, way });
                wanted_way = way;
                Some(edge)
            }
            _ if edges.len() <= 1 => edges.clone().next(),
            Some(_) => toward(&self.to_goal, program, block, &mut self.dice),
            None => self.wander(program, block),
        }?;
        self.is_taken[edge] = true;
        Some(Wish { to: program.edges[edge].to, way: wanted_way.unwrap_or_else(|| self.way(edge)) })
    }

    fn way(&mut self, edge: usize) -> usize {
        match (self.ways[edge], self.habit) {
            (..=1, _) | (_, Habit::First) => 0,
            (ways, Habit::Last) => ways - 1,
            (ways, Habit::Any) => self.dice.next() as usize % ways,
        }
    }

    fn wander(&mut self, program: &Program<'_>, block: usize) -> Option<usize> {
        let edges = program.blocks[block].edges.clone();
        let fresh = edges.clone().filter(|&it| self.counts[it] < self.wanted && !self.is_taken[it]);
        if !self.is_leaving
            && let Some(edge) = self.dice.pick(fresh)
        {
            return Some(edge);
        }
        self.patience = self.patience.saturating_sub(1);
        if self.patience > 0 && !self.is_leaving || !self.can_leave(block) {
            return self.dice.pick(edges);
        }
        toward(&self.to_exit, program, block, &mut self.dice)
    }

    /// Counts a finished path, and leaves its trail out of order.
    pub(super) fn count(&mut self, Trail { edges, blocks, .. }: &mut Trail) {
        edges.sort_unstable();
        edges.chunk_by(usize::eq).for_each(|same| self.counts[same[0]] += 1);
        blocks.sort_unstable();
        blocks.chunk_by(usize::eq).for_each(|same| self.is_lapped[same[0]] |= same.len() > 1);
    }

    /// Forgets all paths.
    pub(super) fn forget(&mut self) {
        self.counts.fill(0);
        self.is_lapped.fill(false);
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
    dice: &mut Dice,
) -> Option<usize> {
    let limit = if dice.one_in(2) { FAR } else { distances[block] };
    dice.pick(
        program.blocks[block].edges.clone().filter(|&it| distances[program.edges[it].to] < limit),
    )
}
