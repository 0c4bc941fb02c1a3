//! The live range of one register or unit, from the steps at which something happens to it.
//!
//! A part is live where it is *needed*, since some path leads on to a read of it, and *available*,
//! since some path leads there from a write of it. The second condition keeps the undefined half of
//! a register from counting as live back to the entry. Need spreads backwards from the reads, and
//! then availability forwards through the same blocks, so the work is the size of the range.

use std::ops::Range;

use super::range::{ITSELF, LiveRange, Parts, parts};
use crate::analysis::table::PerBlock;
use crate::analysis::{Effect, Moment, Point, Site, View};
use crate::model::BlockId;

/// All that one instruction, or the start or the end of a block, does to the register.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub point: Point,
    pub read: Parts,
    /// What loses its old value.
    pub ended: Parts,
    pub written: Parts,
    pub written_early: Parts,
}

impl Step {
    pub(super) fn at(point: Point) -> Self {
        Self { point, read: 0, ended: 0, written: 0, written_early: 0 }
    }

    /// `whole` is all the lanes of the register.
    pub(super) fn of(view: &View<'_>, Site { instruction, access }: Site, whole: Parts) -> Self {
        let here = Self::at(view.points().of(instruction, Moment::Before));
        let lanes = parts(access.lanes) & whole;
        let (read, written) = (lanes | ITSELF, lanes | ITSELF);
        match access.effect {
            Effect::Read => Self { read, ..here },
            Effect::ReadFrom(block) => Self { read, ..Self::at(view.points().end(block)) },
            Effect::ReadInBundle => here,
            Effect::Keep => Self { read: ITSELF, ..here },
            Effect::Discard => Self { ended: lanes, ..here },
            Effect::Write => Self { ended: written, written, ..here },
            Effect::WriteEarly => Self { ended: written, written, written_early: written, ..here },
        }
    }

    fn merge(&mut self, other: &Self) {
        self.read |= other.read;
        self.ended |= other.ended;
        self.written |= other.written;
        self.written_early |= other.written_early;
    }

    fn needed_before(&self, after: Parts) -> Parts {
        self.read | after & !self.ended
    }

    fn available_after(&self, before: Parts) -> Parts {
        self.written | before & !self.ended
    }
}

#[derive(Clone, Default)]
struct State {
    is_touched: bool,
    steps: Range<usize>,
    /// What its steps do to the parts that pass through.
    ended: Parts,
    provided: Parts,
    needed_in: Parts,
    needed_out: Parts,
    available_in: Parts,
}

/// Keeps its tables from one register to the next, and clears only what each one touched.
pub(super) struct Solver<'v> {
    view: &'v View<'v>,
    states: PerBlock<State>,
    touched: Vec<BlockId>,
    pending: Vec<BlockId>,
    pub steps: Vec<Step>,
    /// In the last range, some path leads from a clobber to a read.
    pub reads_a_lost_value: bool,
    /// What is needed after each of one block's steps, from the last.
    needs: Vec<Parts>,
}

impl<'v> Solver<'v> {
    pub(super) fn new(view: &'v View<'v>) -> Self {
        let (touched, pending, steps, needs) = Default::default();
        Self {
            view,
            states: view.graph().table(),
            touched,
            pending,
            steps,
            reads_a_lost_value: false,
            needs,
        }
    }

    /// Works out where the steps make it needed. Returns what is needed on entry to the function.
    pub(super) fn spread_need(&mut self) -> Parts {
        let (graph, points) = (self.view.graph(), self.view.points());
        self.steps.sort_by_key(|step| step.point);
        self.steps
            .dedup_by(|next, kept| (next.point == kept.point).then(|| kept.merge(next)).is_some());
        let mut first = 0;
        for steps in self.steps.chunk_by(|a, b| points.block(a.point) == points.block(b.point)) {
            let block = points.block(steps[0].point);
            self.states[block] = State {
                is_touched: true,
                steps: first..first + steps.len(),
                ended: steps.iter().fold(0, |ended, step| ended | step.ended),
                provided: steps.iter().fold(0, |parts, step| step.available_after(parts)),
                needed_in: steps.iter().rfold(0, |parts, step| step.needed_before(parts)),
                ..State::default()
            };
            first += steps.len();
            self.touched.push(block);
        }
        self.pending.extend(self.touched.iter().filter(|&&it| self.states[it].needed_in != 0));
        while let Some(block) = self.pending.pop() {
            let needed = self.states[block].needed_in;
            for &from in graph.predecessors(block) {
                let state = &mut self.states[from];
                if !std::mem::replace(&mut state.is_touched, true) {
                    self.touched.push(from);
                }
                state.needed_out |= needed;
                if needed & !state.ended & !state.needed_in != 0 {
                    state.needed_in |= needed & !state.ended;
                    self.pending.push(from);
                }
            }
        }
        graph.entry().map_or(0, |entry| self.states[entry].needed_in)
    }

    /// The range, given the blocks on entry to which all of it has a value from outside.
    pub(super) fn finish(&mut self, arrivals: impl Iterator<Item = BlockId>) -> LiveRange {
        let graph = self.view.graph();
        arrivals.for_each(|block| self.states[block].available_in = self.states[block].needed_in);
        // Nothing is known about what unreachable code is given, and it gives nothing to the rest.
        for &block in self.touched.iter().filter(|&&block| !graph.is_reachable(block)) {
            self.states[block].available_in = self.states[block].needed_in;
        }
        self.pending.extend(self.touched.iter().filter(|&&block| graph.is_reachable(block)));
        while let Some(block) = self.pending.pop() {
            let State { provided, available_in, ended, needed_out, .. } = self.states[block];
            let available = (provided | available_in & !ended) & needed_out;
            for &to in if available == 0 { &[] } else { graph.successors(block) } {
                let state = &mut self.states[to];
                if available & state.needed_in & !state.available_in != 0 {
                    state.available_in |= available & state.needed_in;
                    self.pending.push(to);
                }
            }
        }
        self.touched.sort_unstable_by_key(|&block| graph.position(block));
        let mut range = LiveRange::default();
        self.reads_a_lost_value = false;
        for index in 0..self.touched.len() {
            self.append(self.touched[index], &mut range);
        }
        self.touched.clear();
        self.steps.clear();
        range
    }

    fn append(&mut self, block: BlockId, range: &mut LiveRange) {
        let (state, points) = (std::mem::take(&mut self.states[block]), self.view.points());
        let steps = &self.steps[state.steps];
        let mut needed = state.needed_out;
        for step in steps.iter().rev() {
            self.needs.push(needed);
            needed = step.needed_before(needed);
        }
        let mut live = state.available_in;
        let mut available = live;
        range.set_from(points.start(block), live);
        for (step, needed) in steps.iter().zip(self.needs.drain(..).rev()) {
            range.set_from(step.point.at(Moment::Reading), live | step.written_early);
            available = step.available_after(available);
            self.reads_a_lost_value |= step.ended & !step.written & needed != 0;
            live = available & needed;
            range.set_from(step.point.at(Moment::Writing), live | step.written);
            range.set_from(step.point.at(Moment::After), live);
        }
        range.set_from(points.end(block).at(Moment::After), 0);
    }
}
