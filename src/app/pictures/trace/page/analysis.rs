//! What the page keeps of one step.

use rustc_hash::FxHashMap;

use super::data;
use super::listing::Listing;
use super::{lineage, pressure, source};
use crate::analysis::{Analyses, Dominators, Graph, Loops, Reg, Spills, Usage};
use crate::app::pictures::trace::validation::{Replay, Run};
use crate::app::pictures::trace::{AnalysisContext, CodeTarget, QueuedChange};
use crate::driver::audit::Baseline;
use crate::driver::llc::Side;
use crate::driver::stages::Stage;
use crate::model::{Function, InstId, Name, Register, SourceLocation};
use crate::report::diff::RowCache;
use crate::transform::strip::ir::Mentions;

pub(crate) struct Analysis {
    pub(super) compile: usize,
    pub(super) function: usize,
    pub(super) stage: data::Stage,
    /// Of the lines whose text is new.
    pub(super) locations: Vec<(usize, SourceLocation)>,
    pub(super) mentions: Mentions,
    /// Of each physical register that it names.
    pub(super) units: FxHashMap<Name, Vec<usize>>,
}

/// What is known of the last stage that a thread has analyzed.
pub(crate) struct Previous {
    printed: Stage,
    /// The same as MIR, if it was printed as a dump.
    shown: Stage,
    rows: RowCache,
    /// llc reads its text as it is.
    is_loadable: bool,
}

pub(super) fn analyze(
    mut step: QueuedChange,
    cx: &AnalysisContext<'_>,
    previous: &mut Option<Previous>,
) -> (Analysis, Option<Usage>) {
    let &CodeTarget { ref target, release, is_from_dumps } = &cx.code_target;
    let shown = |stage: &Stage| if is_from_dumps { stage.as_mir() } else { stage.clone() };
    let is_input =
        |it: &Previous| step.before.as_ref().is_some_and(|before| before.is(&it.printed));
    let (before, mut rows, was_loadable) = match previous.take().filter(is_input) {
        Some(it) => (Some(it.shown), it.rows, it.is_loadable),
        None => (step.before.as_ref().map(shown), RowCache::default(), false),
    };
    let printed = step.after.clone();
    (step.before, step.after) = (before, shown(&printed));

    let (function, listing) = (step.after.function(), Listing::of(&step.after));
    let (is_change, delta) = match &step.before {
        Some(before) => {
            let same = cx.comparison.correspondence([before.function(), function], &mut rows);
            (!same.is_complete, lineage::delta(&Listing::of(before), &listing, &same.spans))
        }
        None => (true, lineage::delta_of_text(&Listing::default(), &listing)),
    };
    let is_new = lineage::new_lines(&delta);
    let may_need_fix = |id| !was_loadable || is_new[listing.line_of_instruction(id)];
    let loadable = printed.loadable(target.as_ref(), release, is_from_dumps, may_need_fix);
    let lines = function.instructions().map(|id| listing.line_of_instruction(id));
    let locations = (lines
        .zip(printed.function().instructions())
        .filter(|&(line, _)| is_new[line]))
    .filter_map(|(line, id)| Some((line, step.debug_info.location(printed.function(), id)?)))
    .collect();
    let is_loadable = loadable.is_none();
    let analyses = cx.analyses(function);
    let known = analyses.as_ref().ok();
    let findings = cx.findings(&step, known).into_iter().map(|it| data::LineAnnotation {
        line: it.span.map(|span| listing.line_of(span)),
        source: it.source,
        is_doubt: it.is_doubt,
        message: it.message,
        replay: it.replay.map(replay),
    });
    let lines =
        |ids: Vec<InstId>| ids.into_iter().map(|id| listing.line_of_instruction(id)).collect();
    let Spills { spills, reloads } = Spills::new(function);
    let mut counts = cx.counts(function, analyses.as_ref());
    let usage = cx.usage(known, &mut counts);
    let stage = data::Stage {
        pass: step.pass.0,
        is_before: step.side == Side::Before,
        is_change,
        delta,
        loadable: loadable.map(|text| lineage::delta_of_text(&listing, &Listing::of_text(&text))),
        counts,
        waves: None,
        pressure: known.map_or(Vec::new(), |it| pressure::by_set(it, &listing)),
        live: known.map(|it| pressure::live_ranges(it, &listing)),
        spills: lines(spills),
        reloads: lines(reloads),
        locations: Vec::new(),
        located: Vec::new(),
        variables: known.map(|it| source::variables(it, &step.debug_info)).unwrap_or_default(),
        graph: Some(match known {
            Some(analyses) => graph(analyses.graph(), analyses.loops()),
            None => guessed_graph(function, cx),
        }),
        findings: findings.collect(),
    };
    let (mentions, units) = (Mentions::of(function), known.map(units).unwrap_or_default());
    *previous = Some(Previous { printed, shown: step.after.clone(), rows, is_loadable });
    (
        Analysis {
            compile: step.compile,
            function: step.function,
            stage,
            locations,
            mentions,
            units,
        },
        usage,
    )
}

fn replay(Replay { baseline, runs }: Replay) -> data::Replay {
    let run = |Run { stage, input, result, executed }| {
        let listing = Listing::of(&stage);
        let lines = executed
            .into_iter()
            .map(|(id, it)| (listing.line_of_instruction(id), (it.count, it.results)));
        data::Run { input, result, lines: lines.collect() }
    };
    let baseline = match baseline {
        Baseline::Stage(it) => Some((it.pass, it.side == Side::Before)),
        Baseline::Reference | Baseline::NoReference => None,
    };
    data::Replay { baseline, runs: runs.map(run) }
}

fn units(analyses: &Analyses<'_>) -> FxHashMap<Name, Vec<usize>> {
    let view = analyses.view();
    let entry = |register| {
        let Register::Physical(name) = view.name(Reg::Physical(register)) else { return None };
        Some((name, view.machine().units(register).map(|(unit, _)| unit.index()).collect()))
    };
    view.physical_registers().filter_map(entry).collect()
}

/// For a function that its machine does not describe, or that has no machine.
fn guessed_graph(function: &Function, cx: &AnalysisContext<'_>) -> data::Graph {
    let tables = cx.code_target.target.as_ref().and_then(|it| cx.tables.target(it.triple()));
    let (guess, _) = Graph::despite_doubts(function, tables.unwrap_or(cx.tables.common()));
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
