//! Live ranges, from the events at which registers or units are read and written.
//!
//! A part is live where it is *needed*, since some path leads on to a read of it, and *available*,
//! since some path leads there from a write of it. The second condition keeps the undefined half of
//! a register from counting as live back to the entry. Need spreads backwards from the reads, and
//! then availability forwards through the same blocks.
//!
//! Each part is one bit, so up to 128 registers are solved in one walk over the blocks that they span.

use std::ops::Range;

use crate::analysis::table::PerBlock;
use crate::analysis::{Effect, Moment, Point, Site, View};
use crate::model::BlockId;
use crate::target::machine::Lanes;

/// A bit for each part of the registers that are being solved.
pub(super) type Parts = u128;

/// The bits of [`Parts`] that one register has.
///
/// The first stands for the register as a whole. A write of one lane keeps the register, and so
/// needs it to be live, even where none of the lanes that it keeps is ever read.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    pub first: u32,
    /// The lanes that have bits of their own, above the first.
    pub lanes: u64,
}

impl Bits {
    /// Those of a unit, which is solved alone and has no lanes.
    pub(super) const UNIT: Self = Self { first: 0, lanes: 0 };

    pub(super) fn end(self) -> u32 {
        self.first + 1 + (u64::BITS - self.lanes.leading_zeros())
    }

    pub(super) fn whole(self) -> Parts {
        1 << self.first
    }

    pub(super) fn all(self) -> Parts {
        self.whole() | self.of_lanes(Lanes::ALL)
    }

    fn of_lanes(self, lanes: Lanes) -> Parts {
        Parts::from(lanes.bits() & self.lanes) << 1 << self.first
    }

    pub(super) fn lanes_in(self, parts: Parts) -> Lanes {
        Lanes::from_bits((parts >> self.first >> 1) as u64 & self.lanes)
    }
}

/// All that one instruction, or the start or the end of a block, does to the registers.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub point: Point,
    pub read: Parts,
    /// What loses its old value.
    pub ended: Parts,
    pub written: Parts,
    pub written_early: Parts,
}

impl Event {
    pub(super) fn at(point: Point) -> Self {
        Self { point, read: 0, ended: 0, written: 0, written_early: 0 }
    }

    pub(super) fn of(view: &View<'_>, Site { instruction, access }: Site, bits: Bits) -> Self {
        let here = Self::at(view.points().of(instruction, Moment::Before));
        let lanes = bits.of_lanes(access.lanes);
        let (read, written) = (lanes | bits.whole(), lanes | bits.whole());
        match access.effect {
            Effect::Read => Self { read, ..here },
            Effect::ReadFrom(block) => Self { read, ..Self::at(view.points().end(block)) },
            Effect::ReadInBundle => here,
            Effect::Keep => Self { read: bits.whole(), ..here },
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
struct BlockState {
    is_touched: bool,
    events: Range<usize>,
    /// The parts that the block's events overwrite or clobber.
    ended: Parts,
    provided: Parts,
    needed_in: Parts,
    needed_out: Parts,
    available_in: Parts,
}

/// Keeps its tables from one run to the next, and clears only what each run touched.
pub(super) struct Solver<'v> {
    view: &'v View<'v>,
    states: PerBlock<BlockState>,
    touched: Vec<BlockId>,
    pending: Vec<BlockId>,
    pub events: Vec<Event>,
    /// In the last run, some path leads from a clobber to a read.
    pub reads_a_lost_value: bool,
    /// What is needed after each of one block's events, from the last.
    needs: Vec<Parts>,
    /// Each point from which other parts are live, in order.
    changes: Vec<(Point, Parts)>,
}

impl<'v> Solver<'v> {
    pub(super) fn new(view: &'v View<'v>) -> Self {
        let (touched, pending, events, needs, changes) = Default::default();
        Self {
            view,
            states: view.graph().table(),
            touched,
            pending,
            events,
            reads_a_lost_value: false,
            needs,
            changes,
        }
    }

    /// Works out where the events make it needed. Returns what is needed on entry to the function.
    pub(super) fn spread_need(&mut self) -> Parts {
        let (graph, points) = (self.view.graph(), self.view.points());
        self.events.sort_by_key(|event| event.point);
        self.events
            .dedup_by(|next, kept| (next.point == kept.point).then(|| kept.merge(next)).is_some());
        let mut first = 0;
        for events in self.events.chunk_by(|a, b| points.block(a.point) == points.block(b.point)) {
            let block = points.block(events[0].point);
            self.states[block] = BlockState {
                is_touched: true,
                events: first..first + events.len(),
                ended: events.iter().fold(0, |ended, event| ended | event.ended),
                provided: events.iter().fold(0, |parts, event| event.available_after(parts)),
                needed_in: events.iter().rfold(0, |parts, event| event.needed_before(parts)),
                ..BlockState::default()
            };
            first += events.len();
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

    /// Each point from which other parts are live, given the blocks on entry to which some have
    /// values from outside.
    pub(super) fn finish(
        &mut self,
        arrivals: impl Iterator<Item = (BlockId, Parts)>,
    ) -> &[(Point, Parts)] {
        let graph = self.view.graph();
        for (block, parts) in arrivals {
            self.states[block].available_in = self.states[block].needed_in & parts;
        }
        // Nothing is known about what unreachable code is given, and it gives nothing to the rest.
        for &block in self.touched.iter().filter(|&&block| !graph.is_reachable(block)) {
            self.states[block].available_in = self.states[block].needed_in;
        }
        self.touched.sort_by_key(|&block| graph.position(block));
        self.pending.extend(self.touched.iter().rev().filter(|&&block| graph.is_reachable(block)));
        while let Some(block) = self.pending.pop() {
            let BlockState { provided, available_in, ended, needed_out, .. } = self.states[block];
            let available = (provided | available_in & !ended) & needed_out;
            for &to in if available == 0 { &[] } else { graph.successors(block) } {
                let state = &mut self.states[to];
                if available & state.needed_in & !state.available_in != 0 {
                    state.available_in |= available & state.needed_in;
                    self.pending.push(to);
                }
            }
        }
        self.changes.clear();
        self.reads_a_lost_value = false;
        for index in 0..self.touched.len() {
            self.append(self.touched[index]);
        }
        self.touched.clear();
        self.events.clear();
        &self.changes
    }

    fn append(&mut self, block: BlockId) {
        let (state, points) = (std::mem::take(&mut self.states[block]), self.view.points());
        let events = &self.events[state.events];
        let mut needed = state.needed_out;
        for event in events.iter().rev() {
            self.needs.push(needed);
            needed = event.needed_before(needed);
        }
        // What is said of a point overrules what was said of it before.
        let mut set_from = |point: Point, live: Parts| {
            self.changes.pop_if(|&mut (last, _)| last == point);
            if self.changes.last().map_or(0, |&(_, parts)| parts) != live {
                self.changes.push((point, live));
            }
        };
        let mut live = state.available_in;
        let mut available = live;
        set_from(points.start(block), live);
        for (event, needed) in events.iter().zip(self.needs.drain(..).rev()) {
            set_from(event.point.at(Moment::Reading), live | event.written_early);
            available = event.available_after(available);
            self.reads_a_lost_value |= event.ended & !event.written & needed != 0;
            live = available & needed;
            set_from(event.point.at(Moment::Writing), live | event.written);
            set_from(event.point.at(Moment::After), live);
        }
        set_from(points.end(block).at(Moment::After), 0);
    }
}
