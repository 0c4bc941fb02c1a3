//! How far it is from one point to the next read of each register.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::table::PerBlock;
use super::{Analyses, Effect, Moment, Point, Reg, Site};
use crate::model::InstId;

/// The shortest ways from one point, counted in instructions.
pub struct NextUses<'x> {
    analyses: &'x Analyses<'x>,
    from: Point,
    to_starts: PerBlock<Option<usize>>,
}

impl<'x> NextUses<'x> {
    /// Finds the way to each block.
    pub fn new(analyses: &'x Analyses<'x>, from: Point) -> Self {
        let (graph, points) = (analyses.graph(), analyses.view().points());
        let (mut to_starts, mut pending) = (graph.table::<Option<_>>(), BinaryHeap::new());
        let home = points.block(from);
        pending.push((Reverse(points.distance(from, points.end(home))), home));
        while let Some((Reverse(to_end), block)) = pending.pop() {
            for &next in graph.successors(block) {
                if to_starts[next].is_none() {
                    to_starts[next] = Some(to_end);
                    let length = points.distance(points.start(next), points.end(next));
                    pending.push((Reverse(to_end + length), next));
                }
            }
        }
        Self { analyses, from, to_starts }
    }

    /// The nearest instruction that reads `register` before any other access in its block replaces
    /// it, and how many instructions away that is.
    pub fn of(&self, register: Reg) -> Option<(InstId, usize)> {
        let (view, def_use) = (self.analyses.view(), self.analyses.def_use());
        let points = view.points();
        let writes = def_use.defs(view, register);
        let covers = |site: &Site| match (site.access.register, register) {
            (Reg::Physical(written), Reg::Physical(it)) => view.machine().is_part_of(it, written),
            _ => site.access.lanes == view.lanes(register),
        };
        let is_replaced = |after: Point, before: Point| {
            let at = |id| points.of(id, Moment::Writing);
            let later = &writes[writes.partition_point(|site| at(site.instruction) <= after)..];
            let mut between = later.iter().take_while(|site| at(site.instruction) < before);
            between.any(covers)
        };
        let ways = def_use.uses(view, register).into_iter().filter_map(|site| {
            let to = match site.access.effect {
                Effect::ReadFrom(block) => points.end(block).at(Moment::Reading),
                _ => points.of(site.instruction, Moment::Reading),
            };
            let block = points.block(to);
            let (start, way) = match block == points.block(self.from) && self.from <= to {
                true => (self.from, 0),
                false => (points.start(block), self.to_starts[block]?),
            };
            let is_reached =
                self.analyses.liveness().is_live(view, register, start) && !is_replaced(start, to);
            is_reached.then(|| (site.instruction, way + points.distance(start, to)))
        });
        ways.min_by_key(|&(_, distance)| distance)
    }
}
