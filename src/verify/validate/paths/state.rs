//! The cells of one running version, and where each got its byte.
//!
//! A cell holds a byte or is undefined. Values are real numbers, so sums, constants and extensions
//! need no rules. Two values of one byte agree by chance once in 256 paths, which hides a difference
//! on that path and never makes one.

use rustc_hash::FxHashMap;

use super::program::{Cells, Input, Program, Source};
use super::storage::Storage;
use crate::target::semantics::Operator;
use crate::verify::validate::random::mix;

/// Eight bytes. `known` has all bits of each that is defined, and `bits` none of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Word {
    pub bits: u64,
    pub known: u64,
}

impl Word {
    pub(super) fn new(bits: u64, known: u64) -> Self {
        Self { bits: bits & known, known }
    }
}

/// All bits of the lowest `bytes`.
#[inline]
fn low(bytes: u32) -> u64 {
    u64::MAX.checked_shr(64 - 8 * bytes.min(8)).unwrap_or(0)
}

/// A step that ran.
pub(super) struct Record {
    pub step: usize,
    pub inputs: Vec<Vec<Byte>>,
    /// The hash of an operation and its inputs.
    pub key: u64,
    /// The record of the last store or barrier that its load depends on.
    pub follows: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Byte {
    pub value: Option<u8>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// This cell held it on entry.
    Entry(u32),
    /// The step names it.
    Literal,
    /// This record wrote it, as this byte of its output.
    Written(usize, usize),
}

#[derive(Default)]
pub(super) struct State {
    bytes: Vec<u8>,
    known: Vec<u8>,
    /// For each register with a word a thread, the one that it was made from, the thread and its word.
    lanes: FxHashMap<u32, (u32, u8, Word)>,
    /// Empty unless the run is traced.
    origins: Vec<Origin>,
    pub records: Vec<Record>,
}

impl State {
    /// Gives each physical register a value that depends on `seed`.
    pub(super) fn reset(
        &mut self,
        program: &Program<'_>,
        storage: &Storage<'_>,
        seed: u64,
        is_traced: bool,
    ) {
        // Every access is of eight bytes.
        let size = program.cells as usize + 8;
        self.bytes.resize(size, 0);
        self.known.resize(size, 0);
        self.known[..program.variables_end as usize].fill(0);
        self.lanes.clear();
        self.origins.clear();
        self.records.clear();
        self.fill(Cells { start: 0, len: storage.end }, seed);
        storage.zeros.iter().for_each(|it| self.bytes[it.range()].fill(0));
        if is_traced {
            self.origins.extend((0..program.cells).map(Origin::Entry));
        }
    }

    /// The `index`th word of `input`. Past its end come zeros.
    #[inline]
    pub(super) fn word(&self, input: Input, index: u32) -> Word {
        let within = low(input.len - index * 8);
        match input.source {
            Source::Cells(start) => {
                let at = (start + index * 8) as usize;
                let known = load(&self.known, at);
                Word { bits: load(&self.bytes, at) & known & within, known: known | !within }
            }
            Source::Number(number) => {
                Word { bits: if index == 0 { number & within } else { 0 }, known: u64::MAX }
            }
            Source::Undefined => Word { bits: 0, known: !within },
        }
    }

    #[inline]
    fn set(&mut self, at: u32, len: u32, word: Word) {
        let (at, within) = (at as usize, low(len));
        for (cells, new) in [(&mut self.bytes, word.bits), (&mut self.known, word.known)] {
            let merged = load(cells, at) & !within | new & within;
            cells[at..at + 8].copy_from_slice(&merged.to_le_bytes());
        }
    }

    #[inline]
    pub(super) fn copy(&mut self, from: Input, to: u32) {
        let cells = Cells { start: to, len: from.len };
        match from.source {
            _ if from.len <= 8 => self.set(to, from.len, self.word(from, 0)),
            Source::Cells(start) => {
                self.bytes.copy_within(Cells { start, len: from.len }.range(), to as usize);
                self.known.copy_within(Cells { start, len: from.len }.range(), to as usize);
            }
            Source::Number(_) => {
                self.bytes[cells.range()].fill(0);
                self.known[cells.range()].fill(u8::MAX);
                self.set(to, 8, self.word(from, 0));
            }
            Source::Undefined => self.known[cells.range()].fill(0),
        }
        self.mark(cells);
    }

    /// Fills `cells` with bytes that depend on `name`. A shorter run gets the first of the same.
    #[inline]
    pub(super) fn fill(&mut self, cells: Cells, name: u64) {
        for offset in (0..cells.len).step_by(8) {
            let word = Word { bits: mix(name, offset.into()), known: u64::MAX };
            self.set(cells.start + offset, cells.len - offset, word);
        }
        self.mark(cells);
    }

    pub(super) fn calculate(&mut self, operator: Operator, inputs: [Input; 2], to: u32) {
        let [a, b] = inputs.map(|input| self.word(input, 0));
        let both = a.known & b.known;
        // A carry spoils everything above an undefined byte.
        let below_undefined = low(both.trailing_ones() / 8);
        let result = match operator {
            Operator::Add => Word::new(a.bits.wrapping_add(b.bits), below_undefined),
            Operator::Multiply => Word::new(a.bits.wrapping_mul(b.bits), below_undefined),
            Operator::And => Word::new(a.bits & b.bits, both),
            Operator::Or => Word::new(a.bits | b.bits, both),
            Operator::Xor => Word::new(a.bits ^ b.bits, both),
            Operator::SignExtend => {
                let shift = 64 - 8 * b.bits.clamp(1, 8);
                Word::new(
                    ((a.bits << shift).cast_signed() >> shift).cast_unsigned(),
                    below_undefined,
                )
            }
            Operator::WriteLane(lane) => {
                let name = mix(mix(a.bits, lane.into()), mix(b.bits, b.known));
                self.lanes.insert(name as u32, (a.bits as u32, lane, b));
                Word::new(name, u64::MAX)
            }
            Operator::ReadLane => {
                let earlier = |&&(from, ..): &&(u32, u8, Word)| self.lanes.get(&from);
                let writes = std::iter::successors(self.lanes.get(&(a.bits as u32)), earlier);
                let written = writes.take(self.lanes.len()).find(|it| u64::from(it.1) == b.bits);
                written.map_or(Word::new(mix(a.bits, b.bits), a.known), |it| it.2)
            }
        };
        self.set(to, 8, result);
        self.mark(Cells { start: to, len: 8 });
    }

    pub(super) fn is_traced(&self) -> bool {
        !self.origins.is_empty()
    }

    /// Notes that `step` is about to run on `inputs`.
    pub(super) fn record(&mut self, step: usize, inputs: &[Input]) {
        let bytes = |&input: &Input| {
            let byte = |at: u32| {
                let (word, shift) = (self.word(input, at / 8), at % 8 * 8);
                let origin = match input.source {
                    Source::Cells(start) => self.origins[(start + at) as usize],
                    _ => Origin::Literal,
                };
                Byte {
                    value: (word.known >> shift & 1 == 1).then_some((word.bits >> shift) as u8),
                    origin,
                }
            };
            (0..input.len).map(byte).collect()
        };
        let inputs = inputs.iter().map(bytes).collect();
        self.records.push(Record { step, inputs, key: 0, follows: None });
    }

    #[inline]
    fn mark(&mut self, cells: Cells) {
        if self.is_traced() {
            let origins = self.origins[cells.range()].iter_mut().enumerate();
            origins.for_each(|(at, origin)| *origin = Origin::Written(self.records.len() - 1, at));
        }
    }
}

#[inline]
fn load(cells: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*cells[at..].first_chunk().expect("the cells are padded"))
}
