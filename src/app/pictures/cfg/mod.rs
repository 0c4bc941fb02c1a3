//! Control-flow graphs, as Graphviz text.

mod label;
mod select;

use std::process::Command;
use std::time::Duration;

use crate::Diagnostic;
use crate::analysis::{Graph, Loops, Unknown};
use crate::driver::llc;
use crate::model::Function;
use crate::model::weights::{ALWAYS, Edge};
use crate::support::process;
use crate::syntax::parse::stubs::for_each_loaded;
use crate::target::successors;
use crate::target::tables::Tables;
use label::escape;
pub(crate) use select::select;

const STYLE: &str = r##"  graph [fontname="Helvetica-Bold", fontsize=14, color="#d0d7de", style=rounded, labeljust=l, nodesep=0.4, ranksep=0.35]
  node [shape=plain, fontname="monospace", fontsize=10]
  edge [fontname="Helvetica", fontsize=10, color="#57606a", fontcolor="#0550ae", arrowsize=0.7]
"##;

/// How much of each block is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Headers,
    Instructions,
}

/// One graph with a cluster for each function, since `dot` makes one picture of one graph.
pub(crate) fn graph(
    functions: &[&Function],
    tables: Tables<'_>,
    detail: Detail,
) -> Result<String, Vec<Diagnostic>> {
    let (mut text, mut errors, mut indices) = (format!("digraph cfg {{\n{STYLE}"), Vec::new(), 0..);
    // Growing by steps would hold two copies. Room that is never written costs nothing.
    text.reserve(2 * functions.iter().map(|it| it.text_length()).sum::<usize>());
    for_each_loaded(
        functions,
        |function| function,
        |function| {
            let index = indices.next().unwrap_or_default();
            cluster(index, &function, tables, detail, &mut text, &mut errors);
        },
    );
    if errors.is_empty() { Ok(text + "}\n") } else { Err(errors) }
}

fn cluster(
    index: usize,
    function: &Function,
    tables: Tables<'_>,
    detail: Detail,
    text: &mut String,
    errors: &mut Vec<Diagnostic>,
) {
    let (flow, doubts) = Graph::despite_doubts(function, tables);
    let mistakes = doubts.iter().filter(|it| !matches!(it, Unknown::FallThrough(..)));
    errors.extend(
        mistakes.map(|it| Diagnostic::error("cfg", it.span().unwrap_or_default(), it.to_string())),
    );
    let cycles = Loops::cycles(&flow);
    let node = |number: u32| format!("f{index}_bb{number}");
    *text += &format!("  subgraph cluster_{index} {{\n    label=<{} >\n", escape(&function.name()));
    if flow.entry().is_none() {
        // dot leaves out a cluster with no node.
        *text += &format!("    f{index} [label=\"no blocks\"]\n");
    }
    for block in function.blocks() {
        let name = node(function[block].header.number);
        *text += &format!(
            "    {name} [label=<{}>]\n",
            label::of_block(function, block, &cycles, detail)
        );
    }
    for block in function.blocks() {
        let found = successors::effective(function, block, tables);
        for (position, &edge) in found.edges.iter().enumerate() {
            let Some(to) = flow.block_numbered(edge.block) else { continue };
            let line = if !found.is_certain && position + 1 == found.edges.len() {
                "dotted"
            } else if function[to].is_landing_pad() {
                "dashed"
            } else {
                "solid"
            };
            let closes_loop = cycles.headed_by(to).is_some_and(|it| cycles.contains(it, block));
            let colour = if closes_loop { ", color=\"#8250df\"" } else { "" };
            let (from, to) = (node(function[block].header.number), node(edge.block));
            *text += &format!("    {from} -> {to} [{}, style={line}{colour}]\n", weight(edge));
        }
    }
    *text += "  }\n";
}

/// Likely edges are thick, and pull their blocks into a line.
fn weight(edge: Edge) -> String {
    let (label, share) = (percent(edge), f64::from(edge.probability) / f64::from(ALWAYS));
    format!(
        "label=\"  {label} \", penwidth={:.1}, weight={:.0}",
        0.7 + 1.3 * share,
        1.0 + 9.0 * share
    )
}

/// An edge's probability, to the two decimals that llc's own dumps have.
pub(crate) fn percent(edge: Edge) -> String {
    format!("{:.2}%", 100.0 * f64::from(edge.probability) / f64::from(ALWAYS))
}

/// The picture that Graphviz's `dot` makes of `graph`, in a format such as `svg`.
pub(crate) fn render(graph: &str, format: &str, limit: Duration) -> Result<Vec<u8>, llc::Error> {
    let mut dot = Command::new("dot");
    dot.arg(format!("-T{format}"));
    Ok(process::run(dot, graph.as_bytes(), limit)?.bytes)
}
