//! What the page keeps of one step.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{self, Delta};
use super::lineage;
use super::listing::Listing;
use crate::analysis::{Analyses, Dominators, Graph, LiveRange, Loops, Point, Reg};
use crate::app::pictures::trace::{AnalysisContext, QueuedChange};
use crate::driver::llc::Side;
use crate::driver::stages::Stage;
use crate::model::{BlockId, Function, Name, Register};
use crate::transform::strip::ir::Mentions;

pub(crate) struct Analysis {
    pub(super) compile: usize,
    pub(super) function: usize,
    pub(super) stage: data::Stage,
    pub(super) mentions: Mentions,
    /// Of each physical register that it names.
    pub(super) units: FxHashMap<Name, Vec<usize>>,
}

pub(super) fn study(mut step: QueuedChange, setting: &AnalysisContext<'_>) -> Analysis {
    let dialect = &setting.dialect;
    let loadable =
        step.after.loadable(dialect.target.as_ref(), dialect.release, dialect.is_from_dumps);
    if dialect.is_from_dumps {
        (step.before, step.after) = (step.before.as_ref().map(Stage::as_mir), step.after.as_mir());
    }
    let (function, listing) = (step.after.function(), Listing::of(&step.after));
    let (is_change, delta) = difference(step.before.as_ref(), &step.after, &listing, setting);
    let analyses = setting.analyses(function);
    let known = analyses.as_ref().ok();
    let findings = setting.findings(&step).into_iter().map(|it| data::LineAnnotation {
        line: it.span.map(|span| listing.line_of(span)),
        source: it.source,
        is_doubt: it.is_doubt,
        message: it.message,
    });
    let stage = data::Stage {
        pass: step.pass.0,
        is_before: step.side == Side::Before,
        is_change,
        delta,
        loadable: loadable.map(|text| lineage::delta_of_text(&listing, &Listing::of_text(&text))),
        counts: setting.counts(function, analyses.as_ref()),
        pressure: known.map_or(Vec::new(), |it| pressure_by_line(it, &listing)),
        live: known.map(|it| live_ranges(it, &listing)),
        graph: Some(match known {
            Some(analyses) => graph(analyses.graph(), analyses.loops()),
            None => guessed_graph(function, setting),
        }),
        findings: findings.collect(),
    };
    let (mentions, units) = (Mentions::of(function), known.map(units).unwrap_or_default());
    Analysis { compile: step.compile, function: step.function, stage, mentions, units }
}

/// Whether the meaning has changed, and how the text has.
fn difference(
    before: Option<&Stage>,
    after: &Stage,
    listing: &Listing<'_>,
    setting: &AnalysisContext<'_>,
) -> (bool, Delta) {
    let Some(before) = before else {
        return (true, lineage::delta_of_text(&Listing::default(), listing));
    };
    let same = setting.comparison.correspondence(before.function(), after.function());
    (!same.is_complete, lineage::delta(&Listing::of(before), listing, &same.spans))
}

fn pressure_by_line(analyses: &Analyses<'_>, listing: &Listing<'_>) -> Vec<String> {
    let (Ok(pressure), view) = (analyses.pressure(), analyses.view()) else { return Vec::new() };
    let of_set = |set| {
        let mut counts = vec![' '; listing.lines.len()];
        for id in view.function().instructions() {
            let count = char::from_u32(u32::from('#') + pressure.during(view, set, id));
            counts[listing.line_of_instruction(id)] = count.unwrap_or(' ');
        }
        counts[listing.body..].iter().collect()
    };
    pressure.main_sets().map(of_set).collect()
}

fn live_ranges(analyses: &Analyses<'_>, listing: &Listing<'_>) -> String {
    let (view, liveness) = (analyses.view(), analyses.liveness());
    let (function, points) = (view.function(), view.points());
    let header = |block: BlockId| function[block].header.span().map_or(0, |it| listing.line_of(it));
    let lines_of = |Range { start, end }: Range<Point>| {
        let (block, last) = (points.block(start), end.previous());
        let first = points.instruction(start).filter(|_| start != points.start(block));
        let bundle = points.instruction(last).map(|head| {
            let members = std::iter::successors(Some(head), |&id| function.next_instruction(id));
            members.take_while(|&id| id == head || function.is_bundled(id)).last().unwrap_or(head)
        });
        let last_line =
            |block| function.last_instruction(block).map(|id| listing.line_of_instruction(id));
        let start = match first {
            Some(id) => listing.line_of_instruction(id),
            None if start == points.start(block) => header(block),
            None => last_line(block).unwrap_or_else(|| header(block)),
        };
        let end = match (bundle, points.block(last)) {
            (Some(id), _) => listing.line_of_instruction(id),
            (None, block) => last_line(block).unwrap_or_else(|| header(block)),
        };
        start..end + 1
    };
    let (mut text, mut previous) = (String::new(), 0);
    let mut add = |key: &dyn std::fmt::Display, range: &LiveRange| {
        let mut runs: Vec<_> = range.segments().map(|(segment, _)| lines_of(segment)).collect();
        runs.dedup_by(|next, kept| (next.start <= kept.end).then(|| kept.end = next.end).is_some());
        let Some(first) = runs.first().map(|run| run.start as i64) else { return };
        let separator = if text.is_empty() { "" } else { ";" };
        write!(text, "{separator}{key}").expect("writing to a string cannot fail");
        let mut last = std::mem::replace(&mut previous, first);
        for line in runs.iter().flat_map(|run| [run.start as i64, run.end as i64]) {
            text.push(' ');
            text.push_str(itoa::Buffer::new().format(line - std::mem::replace(&mut last, line)));
        }
    };
    for register in view.virtual_registers() {
        add(&view.name(Reg::Virtual(register)), liveness.of_virtual(register));
    }
    liveness.units().for_each(|(unit, range)| add(&unit.index(), range));
    text
}

fn units(analyses: &Analyses<'_>) -> FxHashMap<Name, Vec<usize>> {
    let view = analyses.view();
    let accesses = view.function().instructions().flat_map(|id| view.accesses(id));
    let registers: FxHashSet<_> = accesses.filter_map(|it| it.register.physical()).collect();
    let entry = |register| {
        let Register::Physical(name) = view.name(Reg::Physical(register)) else { return None };
        Some((name, view.machine().units(register).map(|(unit, _)| unit.index()).collect()))
    };
    registers.into_iter().filter_map(entry).collect()
}

/// For a function that its machine does not describe, or that has no machine.
fn guessed_graph(function: &Function, setting: &AnalysisContext<'_>) -> data::Graph {
    let tables = setting.dialect.target.as_ref().and_then(|it| setting.tables.target(it.triple()));
    let (guess, _) = Graph::despite_doubts(function, tables.unwrap_or(setting.tables.common()));
    graph(&guess, &Loops::natural(&guess, &Dominators::new(&guess)))
}

fn graph(graph: &Graph, loops: &Loops) -> data::Graph {
    let edges = |&block| {
        let offset = |to| graph.position(to) as i64 - graph.position(block) as i64;
        graph.edges(block).map(|(to, share)| (offset(to), (share * 100.0).round() as u8)).collect()
    };
    let of_loop = |id| data::Loop {
        header: graph.position(loops.header(id)),
        parent: loops.parent(id).map(|it| it.index()),
    };
    let blocks = graph.blocks().iter();
    data::Graph {
        edges: blocks.clone().map(edges).collect(),
        innermost: blocks.map(|&block| loops.innermost(block).map(|it| it.index())).collect(),
        loops: loops.iter().map(of_loop).collect(),
    }
}
