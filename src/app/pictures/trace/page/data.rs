//! What the page's scripts read. script/data.d.ts is the other side.
//!
//! The index is plain JSON. All else is in chunks, which the page unpacks when it needs them: lines
//! of JSON, compressed, in base64. Lines of code count from 0, in the text of their stage.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::app::pictures::trace::waves::Waves;
use crate::model::Name;
use crate::report::counts::Counts;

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
    pub files: Vec<SourceFile>,
}

#[derive(Serialize)]
pub(super) struct SourceFile {
    pub name: Name,
    /// The chunk that holds its text.
    pub chunk: Option<usize>,
    /// Why there is none.
    pub omission: Option<String>,
}

/// The index of a file, a line, a column, and the function there.
pub(super) type SourceLine = (usize, u32, u32, Option<Name>);

#[derive(Serialize)]
pub(super) struct Pass {
    pub name: String,
    pub title: String,
    /// Absent if llc cannot run it by name.
    pub rerun: Option<Rerun>,
    /// What writes the whole module after it, or nothing.
    pub command: String,
}

/// How llc repeats a pass on MIR.
#[derive(Serialize)]
pub(super) struct Rerun {
    /// The pass whose input the test holds. It is this one, or an earlier one whose work this one needs.
    pub from: usize,
    /// What the RUN line adds to the compile's `llc`.
    pub flags: String,
    /// What the compile had and MIR lacks.
    pub losses: Vec<Loss>,
}

#[derive(Serialize)]
pub(super) struct Loss {
    /// The loss matters to a function whose text has one of these, or to any if there is none.
    pub marks: &'static [&'static str],
    pub what: &'static str,
}

#[derive(Serialize)]
pub(super) struct Entry {
    pub symbol: String,
    pub name: String,
    /// For each compile.
    pub summaries: Vec<Option<Summary>>,
    pub divergence: Option<Divergence>,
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
    pub waves: Option<Waves>,
    /// For each of the peaks.
    pub pressure: Vec<SetPressure>,
    /// Ranges with `;` between them, in half lines: an instruction reads in the first half of its line
    /// and writes in the second. A range has a key, how far its start is from that of the range before,
    /// and then lengths of live and dead stretches in turn.
    ///
    /// The key is a virtual register or a unit, and after a `:` how many registers that takes in each
    /// of the sets, as in `%5:0,2`. A unit that counts also has its whole register, as in `3:1,0:$bx`.
    pub live: Option<String>,
    /// The lines that write a spill slot.
    pub spills: Vec<usize>,
    /// The lines that read one.
    pub reloads: Vec<usize>,
    /// Those that no earlier stage of the function has. Each is a line, and the calls that inlined it.
    pub locations: Vec<Vec<SourceLine>>,
    /// Lines with a new text, each with the index of its location among all of the function's.
    pub located: Vec<(usize, usize)>,
    /// The source variables that each virtual register holds at some point.
    pub variables: BTreeMap<String, String>,
    /// Absent while it stays the same.
    pub graph: Option<Graph>,
    pub findings: Vec<LineAnnotation>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetPressure {
    /// A character for each line of the body: a space, or `#` plus the count.
    pub counts: String,
    pub is_allocated: bool,
    /// The calls across which more is live than they preserve: the line, and those two counts.
    pub calls: Vec<(usize, u32, u32)>,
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
    pub replay: Option<Replay>,
}

/// Two versions of a function, run on an input on which they differ.
#[derive(Serialize)]
pub(super) struct Replay {
    /// The `pass` and `is_before` of the first version's stage. That of instruction selection has none.
    pub baseline: Option<(usize, bool)>,
    pub runs: [Run; 2],
}

#[derive(Serialize)]
pub(super) struct Run {
    pub input: String,
    pub result: String,
    /// For each line that ran: how often, and what it wrote the first few times and the last.
    pub lines: BTreeMap<usize, (usize, Vec<String>)>,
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
