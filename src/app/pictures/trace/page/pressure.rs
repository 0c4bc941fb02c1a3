//! A stage's pressure and live ranges, by the lines of its text. `data::Stage` has the formats.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::data::SetPressure;
use super::listing::Listing;
use crate::analysis::{Analyses, Moment, Point, Reg, View};
use crate::model::InstId;
use crate::target::machine::{ClassId, Holds, Lanes, PressureSet, Unit};

pub(super) fn by_set(analyses: &Analyses<'_>, listing: &Listing<'_>) -> Vec<SetPressure> {
    let (Ok(pressure), view) = (analyses.pressure(), analyses.view()) else { return Vec::new() };
    let function = view.function();
    let of_set = |set| {
        let is_allocated = pressure.counts_physical(set);
        let (mut counts, mut calls) = (vec![' '; listing.lines.len()], Vec::new());
        let mut kept_by_mask = FxHashMap::default();
        for id in function.instructions().filter(|&id| !function[id].is_debug()) {
            let line = listing.line_of_instruction(id);
            let count = char::from_u32(u32::from('#') + pressure.during(view, set, id));
            counts[line] = count.unwrap_or(' ');
            let Some(mask) = view.masks(id).next().filter(|_| !is_allocated) else { continue };
            let count_kept = || view.machine().preserved_count(set, mask);
            let kept = *kept_by_mask.entry(std::ptr::from_ref(mask)).or_insert_with(count_kept);
            let across = pressure.at(set, view.points().of(id, Moment::After));
            calls.extend(kept.filter(|&kept| across > kept).map(|kept| (line, across, kept)));
        }
        SetPressure { counts: counts[listing.body..].iter().collect(), is_allocated, calls }
    };
    pressure.main_sets().map(of_set).collect()
}

pub(super) fn live_ranges(analyses: &Analyses<'_>, listing: &Listing<'_>) -> String {
    let (view, liveness) = (analyses.view(), analyses.liveness());
    let pressure = analyses.pressure().ok();
    let is_allocated = |set| pressure.is_some_and(|it| it.counts_physical(set));
    let sets = Vec::from_iter(pressure.into_iter().flat_map(|it| it.main_sets()));
    let mut writer = RangeWriter { view, listing, text: String::new(), previous: 0 };
    let mut weights = FxHashMap::default();
    for register in view.virtual_registers() {
        let (range, class) = (liveness.of_virtual(register), view.class(register));
        let mut segments = Vec::from_iter(range.segments());
        if class.is_some_and(|class| view.machine().tracks_lanes(class)) {
            segments.sort_by_key(|(_, lanes)| lanes.bits());
        } else {
            segments.iter_mut().for_each(|(_, lanes)| *lanes = Lanes::ALL);
        }
        for alike in segments.chunk_by(|one, other| one.1 == other.1) {
            let lanes = alike[0].1;
            let weigh = || weights_of_virtual(view, class, lanes, &sets);
            let weights = weights.entry((class, lanes.bits())).or_insert_with(weigh);
            let key = format_args!("{}:{weights}", view.name(Reg::Virtual(register)));
            writer.add(key, alike.iter().map(|(segment, _)| segment.clone()));
        }
    }
    for (unit, range) in liveness.units().filter(|(_, range)| range.segments().next().is_some()) {
        let weights = weights_of_unit(view, unit, &sets, is_allocated).unwrap_or_default();
        writer.add(format_args!("{}:{weights}", unit.index()), range.segments().map(|it| it.0));
    }
    writer.text
}

fn weights_of_virtual(
    view: &View<'_>,
    class: Option<ClassId>,
    lanes: Lanes,
    sets: &[PressureSet],
) -> String {
    let machine = view.machine();
    let weight = |&set: &PressureSet| {
        let own = class.and_then(|class| machine.weights(class, lanes).find(|it| it.0 == set));
        own.map_or(0, |(_, weight)| weight.div_ceil(machine.whole_weight(set))).to_string()
    };
    Vec::from_iter(sets.iter().map(weight)).join(",")
}

/// `None` if the unit does not count, as before allocation.
fn weights_of_unit(
    view: &View<'_>,
    unit: Unit,
    sets: &[PressureSet],
    is_allocated: impl Fn(PressureSet) -> bool,
) -> Option<String> {
    let (set, whole) = view.machine().whole_register(unit)?;
    let weights = Vec::from_iter(sets.iter().map(|&it| if it == set { "1" } else { "0" }));
    (is_allocated(set) && view.is_reserved(whole) != Holds::Always)
        .then(|| format!("{}:{}", weights.join(","), view.name(Reg::Physical(whole))))
}

struct RangeWriter<'a> {
    view: &'a View<'a>,
    listing: &'a Listing<'a>,
    text: String,
    /// Where the last range started.
    previous: i64,
}

impl RangeWriter<'_> {
    fn add(&mut self, key: std::fmt::Arguments<'_>, segments: impl Iterator<Item = Range<Point>>) {
        let mut runs = Vec::from_iter(segments.map(|it| self.start(it.start)..self.end(it.end)));
        runs.dedup_by(|next, kept| (next.start <= kept.end).then(|| kept.end = next.end).is_some());
        let Some(first) = runs.first().map(|run| run.start as i64) else { return };
        let separator = if self.text.is_empty() { "" } else { ";" };
        write!(self.text, "{separator}{key}").expect("writing to a string cannot fail");
        let mut last = std::mem::replace(&mut self.previous, first);
        for half in runs.iter().flat_map(|run| [run.start as i64, run.end as i64]) {
            self.text.push(' ');
            self.text
                .push_str(itoa::Buffer::new().format(half - std::mem::replace(&mut last, half)));
        }
    }

    /// The first half line of a segment that starts at `point`.
    fn start(&self, point: Point) -> usize {
        let points = self.view.points();
        let block = points.block(point);
        match points.instruction(point) {
            _ if point == points.start(block) => 2 * self.listing.line_of_header(block),
            Some(id) => self.half_line(id, point),
            None => 2 * self.listing.last_line_of(block) + 1,
        }
    }

    /// The half line after a segment that ends before `point`.
    fn end(&self, point: Point) -> usize {
        let (function, points, last) = (self.view.function(), self.view.points(), point.previous());
        let Some(head) = points.instruction(last) else {
            return 2 * self.listing.last_line_of(points.block(last)) + 2;
        };
        let members = std::iter::successors(Some(head), |&id| function.next_instruction(id));
        let member = members.take_while(|&id| id == head || function.is_bundled(id)).last();
        self.half_line(member.unwrap_or(head), last) + 1
    }

    /// `point` is within the instruction `id`, or its bundle.
    fn half_line(&self, id: InstId, point: Point) -> usize {
        let is_writing = point >= self.view.points().of(id, Moment::Writing);
        2 * self.listing.line_of_instruction(id) + usize::from(is_writing)
    }
}
