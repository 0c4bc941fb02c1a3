//! Where one register is live.

use std::ops::Range;

use crate::analysis::Point;
use crate::target::machine::Lanes;

/// The bits of [`Lanes`], and [`ITSELF`].
pub(super) type Parts = u128;

/// The register as a whole. A write of one lane keeps the register, and so needs it to be live,
/// even where none of the lanes that it keeps is ever read.
pub(super) const ITSELF: Parts = 1 << 64;

pub(super) fn parts(lanes: Lanes) -> Parts {
    lanes.bits().into()
}

fn lanes(parts: Parts) -> Option<Lanes> {
    (parts != 0).then_some(Lanes::from_bits(parts as u64))
}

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
    /// They can be none, before a write of one lane that keeps others which nothing reads.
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

    /// `point` is the last so far, and overrules what was said of it before.
    pub(super) fn set_from(&mut self, point: Point, live: Parts) {
        self.changes.pop_if(|&mut (last, _)| last == point);
        if self.changes.last().and_then(|&(_, lanes)| lanes) != lanes(live) {
            self.changes.push((point, lanes(live)));
        }
    }
}
