//! Where one register is live.

use std::ops::Range;

use crate::analysis::Point;
use crate::target::machine::Lanes;

/// The points at which a virtual register or a unit holds a value that may yet be read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveRange {
    /// Each point from which other parts are live, in order. The last has none.
    changes: Vec<(Point, Option<Lanes>)>,
}

impl LiveRange {
    pub(super) const EMPTY: &Self = &Self { changes: Vec::new() };

    /// The lanes that are live at `point`, if the register is.
    ///
    /// The mask is empty before `%0.sub0 = ...` if nothing reads the other lanes afterwards.
    pub fn at(&self, point: Point) -> Option<Lanes> {
        self.changes[..self.changes.partition_point(|&(from, _)| from <= point)].last()?.1
    }

    /// The runs of points with the same live lanes, in order.
    pub fn segments(&self) -> impl Iterator<Item = (Range<Point>, Lanes)> {
        self.changes.windows(2).filter_map(|pair| Some((pair[0].0..pair[1].0, pair[0].1?)))
    }

    /// The runs of points at which any of `ranges` is live, in order.
    pub fn union<'r>(ranges: impl IntoIterator<Item = &'r Self>) -> Vec<Range<Point>> {
        let mut runs: Vec<_> =
            ranges.into_iter().flat_map(Self::segments).map(|(run, _)| run).collect();
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, kept| {
            (next.start <= kept.end).then(|| kept.end = kept.end.max(next.end)).is_some()
        });
        runs
    }

    /// Makes `lanes` live from `point` on, which is later than all so far.
    pub(super) fn push(&mut self, point: Point, lanes: Option<Lanes>) {
        self.changes.push((point, lanes));
    }
}
