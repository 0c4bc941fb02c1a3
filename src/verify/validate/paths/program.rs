//! A function as steps on rows of byte cells, which is all that a run looks at.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::overlap::Objects;
use crate::model::{Function, InstId, MemoryOperand, Name};
use crate::target::semantics::Operator;
use crate::verify::validate::{Finding, Note, Reason, Side};

/// A run of cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cells {
    pub start: u32,
    pub len: u32,
}

impl Cells {
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// As much of `bytes` as it has.
    pub(super) fn slice(self, bytes: Range<u32>) -> Self {
        let (start, end) = (bytes.start.min(self.len), bytes.end.min(self.len));
        Self { start: self.start + start, len: end.saturating_sub(start) }
    }
}

/// The cells of a register or a part of one. Only those of some tuples are more than one run.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    first: Cells,
    rest: Vec<Cells>,
}

impl Row {
    pub(super) fn push(&mut self, cells: Cells) {
        let last = self.rest.last_mut().unwrap_or(&mut self.first);
        match () {
            () if cells.len == 0 => {}
            () if last.len == 0 => *last = cells,
            () if last.start + last.len == cells.start => last.len += cells.len,
            () => self.rest.push(cells),
        }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = Cells> {
        std::iter::once(self.first).filter(|it| it.len > 0).chain(self.rest.iter().copied())
    }

    pub(super) fn only_run(&self) -> Option<Cells> {
        self.rest.is_empty().then_some(self.first)
    }

    pub(super) fn len(&self) -> u32 {
        self.runs().map(|it| it.len).sum()
    }

    /// As much of `bytes` as it has.
    pub(super) fn slice(&self, bytes: Range<u32>) -> Self {
        let mut passed = 0;
        let within = |run: Cells| {
            let start = passed;
            passed += run.len;
            run.slice(bytes.start.saturating_sub(start)..bytes.end.saturating_sub(start))
        };
        self.runs().map(within).collect()
    }

    /// Its cells that `other` lacks.
    pub(super) fn without(&self, other: &Self) -> Self {
        other.runs().fold(self.clone(), |row, cut| {
            let around = |run: Cells| {
                let end = (cut.start + cut.len).saturating_sub(run.start);
                [run.slice(0..cut.start.saturating_sub(run.start)), run.slice(end..u32::MAX)]
            };
            row.runs().flat_map(around).collect()
        })
    }
}

impl From<Cells> for Row {
    fn from(first: Cells) -> Self {
        Self { first, rest: Vec::new() }
    }
}

impl FromIterator<Cells> for Row {
    fn from_iter<I: IntoIterator<Item = Cells>>(runs: I) -> Self {
        let mut row = Self::default();
        runs.into_iter().for_each(|run| row.push(run));
        row
    }
}

/// Something that a step reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    pub source: Source,
    pub len: u32,
    /// The operand that it stands for.
    pub operand: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// The cells from this one on.
    Cells(u32),
    /// This number, and then zeros.
    Number(u64),
    Undefined,
}

impl Input {
    pub(super) fn number(number: u64) -> Self {
        Self { source: Source::Number(number), len: 8, operand: None }
    }

    pub(super) fn zeros(len: u32) -> Self {
        Self { len, ..Self::number(0) }
    }

    pub(super) fn undefined(len: u32) -> Self {
        Self { source: Source::Undefined, len, operand: None }
    }

    pub(super) fn of_operand(self, operand: usize) -> Self {
        Self { operand: operand.try_into().ok(), ..self }
    }

    /// As much of `bytes` as it has.
    pub(super) fn slice(self, bytes: Range<u32>) -> Self {
        let Cells { start, len } = Cells { start: 0, len: self.len }.slice(bytes);
        let source = match self.source {
            Source::Cells(first) => Source::Cells(first + start),
            Source::Number(number) => Source::Number(number.checked_shr(start * 8).unwrap_or(0)),
            Source::Undefined => Source::Undefined,
        };
        Self { source, len, ..self }
    }
}

impl From<Cells> for Input {
    fn from(cells: Cells) -> Self {
        Self { source: Source::Cells(cells.start), len: cells.len, operand: None }
    }
}

pub(super) struct Step<'a> {
    pub instruction: InstId,
    pub action: Action<'a>,
}

pub(super) enum Action<'a> {
    /// Puts an input in the cells from this one on.
    Copy(Input, u32),
    /// Fills eight cells from this one on.
    Calculate(Operator, [Input; 2], u32),
    Apply(Box<Operation<'a>>),
    /// Goes to this block.
    Jump(usize),
}

impl<'a> Action<'a> {
    pub(super) fn operation(&self) -> Option<&Operation<'a>> {
        if let Self::Apply(operation) = self { Some(operation) } else { None }
    }

    /// All that it reads, a guard last.
    pub(super) fn inputs(&self) -> Vec<Input> {
        match self {
            Self::Copy(input, _) => vec![*input],
            Self::Calculate(_, inputs, _) => inputs.to_vec(),
            Self::Apply(it) => [&it.inputs[..], it.guard.as_slice()].concat(),
            Self::Jump(_) => Vec::new(),
        }
    }
}

/// Something whose results are a hash of its name and its inputs.
#[derive(Default)]
pub(super) struct Operation<'a> {
    pub name: u64,
    pub inputs: Vec<Input>,
    pub commutes: Option<[usize; 2]>,
    pub is_reversible: bool,
    pub guard: Option<Input>,
    /// Each with a number that tells it from the others.
    pub outputs: Vec<(Cells, u64)>,
    pub access: Option<Access<'a>>,
    pub order: Order,
    pub control: Control,
    pub fp_exceptions: FpExceptions,
    /// It is not safe to run where the first version does not.
    pub can_trap: bool,
    /// It is a load, a store or a part of a target's description, and so no opcode.
    pub is_understood: bool,
}

/// Whether an operation raises floating-point exceptions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum FpExceptions {
    #[default]
    None,
    /// It is marked `nofpexcept`.
    Ignored,
    /// It must run, and keep its order with all that may read the flags.
    Observed,
}

/// How an operation touches memory.
pub(super) struct Access<'a> {
    pub loads: bool,
    pub stores: bool,
    /// Nothing changes what it loads.
    pub is_invariant: bool,
    /// How many bytes it touches at the address that is its first input, if that is known.
    pub bytes: Option<u32>,
    pub operands: &'a [MemoryOperand],
}

/// What an operation must keep its order with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    /// Nothing but the accesses that may overlap its own.
    #[default]
    Free,
    /// Also all that are not free.
    Sequenced,
    /// Also every access.
    Barrier,
}

#[derive(Default)]
pub(super) enum Control {
    #[default]
    Continue,
    /// Goes to one of these blocks, or on.
    Branch {
        targets: Vec<usize>,
        is_negated: bool,
    },
    /// Skips so many steps, unless its condition holds.
    Predicate {
        steps: usize,
        is_negated: bool,
    },
    /// Goes to an entry of one of these tables.
    Switch(Vec<u32>),
    /// A call that may go to one of these landing pads.
    Unwind(Vec<usize>),
    Return,
}

pub(super) struct Block {
    pub number: u32,
    pub steps: Range<usize>,
    /// The edges that leave it, as indices of [`Program::edges`].
    pub edges: Range<usize>,
    /// The block that it runs on into.
    pub next: Option<usize>,
    /// Whether a path can come back to it.
    pub is_in_cycle: bool,
}

pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    /// What PHIs and the unwinder do on it.
    pub steps: Range<usize>,
}

pub(super) struct Program<'a> {
    pub side: Side,
    pub function: &'a Function,
    pub steps: Vec<Step<'a>>,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// The blocks of each jump table.
    pub tables: FxHashMap<u32, Vec<usize>>,
    /// Virtual registers and spill slots end at this cell. Scratch cells follow.
    pub variables_end: u32,
    pub cells: u32,
    pub objects: Objects,

    /// Something that it does and that its steps may not mirror.
    pub unfollowed: Option<String>,
    /// The end of a block with a successor that no step goes to, and that would so stay unseen.
    pub unreached: Option<InstId>,
    /// An opcode that names a part of a virtual register as an implicit operand.
    pub implicit_part: Option<Name>,
}

impl<'a> Program<'a> {
    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation<'a>> {
        self.steps.iter().filter_map(|it| it.action.operation())
    }

    /// A finding on one instruction. `text` follows its opcode.
    pub(super) fn finding(&self, reason: Reason, id: InstId, text: &str) -> Finding {
        let note = Note::new(self.side, self.function, id, None, "here");
        Finding::new(reason, format!("`{}` {text}", self.function[id].opcode)).with_note(note)
    }

    pub(super) fn has_predicate(&self, block: &Block) -> bool {
        let mut operations =
            self.steps[block.steps.clone()].iter().filter_map(|it| it.action.operation());
        operations.any(|it| matches!(it.control, Control::Predicate { .. }))
    }

    /// Whether it does more than go from block to block.
    pub(super) fn computes(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step.action, Action::Jump(_)))
    }

    /// Where each way out of `block` leads, in order. A way is a branch, an entry of a jump table or
    /// falling through, so several may lead to one block.
    pub(super) fn ways_out(&self, block: &Block) -> Vec<usize> {
        let mut ways = Vec::new();
        for step in &self.steps[block.steps.clone()] {
            match &step.action {
                Action::Jump(to) => return [&ways[..], &[*to]].concat(),
                Action::Apply(operation) => match &operation.control {
                    Control::Branch { targets, .. } | Control::Unwind(targets) => {
                        ways.extend(targets)
                    }
                    Control::Switch(tables) => {
                        return [&ways[..], &self.tables[&tables[0]]].concat();
                    }
                    Control::Continue | Control::Predicate { .. } | Control::Return => {}
                },
                Action::Copy(..) | Action::Calculate(..) => {}
            }
        }
        ways.extend(block.next);
        ways
    }
}
