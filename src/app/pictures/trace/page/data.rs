//! What the page's scripts read. script/data.d.ts is the other side.
//!
//! The index is plain JSON. All else is in chunks, which the page unpacks when it needs them: lines
//! of JSON, compressed, in base64. Lines of code count from 0, in the text of their stage.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::app::pictures::trace::facts::Counts;

#[derive(Serialize)]
pub(super) struct Index {
    pub version: u32,
    pub title: String,
    pub compiles: Vec<Compile>,
    pub functions: Vec<Entry>,
}

#[derive(Serialize)]
pub(super) struct Compile {
    pub about: String,
    /// The start of a RUN line.
    pub llc: String,
    pub failure: Option<String>,
    pub passes: Vec<Pass>,
    /// Of each physical register that the code names. Registers overlap if they share a unit.
    pub units: BTreeMap<String, Vec<usize>>,
    /// The chunk that holds an [`Ir`].
    pub ir: Option<usize>,
}

#[derive(Serialize)]
pub(super) struct Pass {
    pub name: String,
    pub title: String,
    /// Its name for `-run-pass`.
    pub argument: Option<String>,
    /// What writes the whole module after it, or nothing.
    pub command: String,
}

#[derive(Serialize)]
pub(super) struct Entry {
    pub symbol: String,
    pub name: String,
    /// For each compile.
    pub summaries: Vec<Option<Summary>>,
    pub parting: Option<Divergence>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Divergence {
    pub passes: [Option<String>; 2],
    pub ends_alike: bool,
}

/// One function in one compile.
#[derive(Default, Serialize)]
pub(super) struct Summary {
    /// Its number in that compile.
    pub number: usize,
    /// Those that hold its [`Stage`]s.
    pub chunks: Vec<usize>,
    /// At the end.
    pub instructions: usize,
    /// With the reloads, at the end.
    pub spills: Option<usize>,
    /// The highest of any set at any stage.
    pub pressure: Option<u32>,
    pub findings: usize,
}

/// A function after a pass that changed its text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stage {
    pub pass: usize,
    /// The change was made ahead of that pass, by one that left no dump.
    pub is_before: bool,
    /// The meaning changed, and not only numbers or spelling.
    pub is_change: bool,
    /// From the previous stage.
    pub delta: Delta,
    /// From this stage to what llc can load, if that differs.
    pub loadable: Option<Delta>,
    pub counts: Counts,
    /// For each of the peaks, a character for each line of the body: a space, or `#` plus the count.
    pub pressure: Vec<String>,
    /// Ranges with `;` between them. Each is a virtual register or a unit, how far its first line is
    /// from that of the range before, and then counts of live lines and of other lines in turn.
    pub live: Option<String>,
    /// Absent while it stays the same.
    pub graph: Option<Graph>,
    pub findings: Vec<LineAnnotation>,
}

/// A text in terms of an earlier one.
#[derive(Default, Serialize)]
pub(super) struct Delta {
    /// Three numbers for each run of lines: their `LineChange`, their count, and how far their source is
    /// from where that of the last run ended.
    pub runs: Vec<i64>,
    /// The lines that the earlier text does not have.
    pub text: String,
}

/// Blocks go by their positions.
#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Graph {
    /// For each block: how far away each successor is, and its probability in percent.
    pub edges: Vec<Vec<(i64, u8)>>,
    /// For each block, the smallest loop that holds it.
    pub innermost: Vec<Option<usize>>,
    pub loops: Vec<Loop>,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Loop {
    pub header: usize,
    pub parent: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LineAnnotation {
    pub line: Option<usize>,
    pub source: &'static str,
    pub is_doubt: bool,
    pub message: String,
}

/// The IR that each function needs to be loaded alone.
#[derive(Default, Serialize)]
pub(super) struct Ir {
    /// Items, each with its place in the module. A function may be here both whole and declared.
    pub parts: Vec<(usize, String)>,
    /// The parts that every function needs.
    pub shared: Vec<usize>,
    /// The further parts for each function that has a name.
    pub functions: Vec<Option<Vec<usize>>>,
}
