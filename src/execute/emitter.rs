//! Where the operations of a program are collected while its instructions are lowered.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::op::{Kind, Op, Slice};
use super::word::{Word, mask};

/// A run of the bits of a value. Taking values apart and joining them costs no operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Slot(Slice),
    Constant { value: u64, bits: u8 },
}

impl Piece {
    pub(super) fn bits(self) -> u32 {
        let (Self::Slot(Slice { bits, .. }) | Self::Constant { bits, .. }) = self;
        bits.into()
    }

    pub(super) fn part(self, shift: u32, bits: u32) -> Self {
        match self {
            Self::Slot(it) => {
                Self::Slot(Slice { shift: it.shift + shift as u8, bits: bits as u8, ..it })
            }
            Self::Constant { value, .. } => {
                Self::Constant { value: value >> shift & mask(bits), bits: bits as u8 }
            }
        }
    }

    /// Merges this piece with the bits above it, if one piece can hold both.
    pub(super) fn join(self, high: Self) -> Option<Self> {
        let bits = u8::try_from(self.bits() + high.bits()).ok().filter(|&it| it <= 64)?;
        match (self, high) {
            (Self::Slot(low), Self::Slot(high))
                if (low.slot, low.shift + low.bits) == (high.slot, high.shift) =>
            {
                Some(Self::Slot(Slice { bits, ..low }))
            }
            (Self::Constant { value: low, .. }, Self::Constant { value: high, .. }) => {
                Some(Self::Constant { value: low | high << self.bits(), bits })
            }
            _ => None,
        }
    }
}

/// The slots of a program, as they are before a run.
#[derive(Clone, Default)]
pub(crate) struct Slots {
    pub words: Vec<Word>,
    /// Holds an undefined word, which all undefined values are slices of.
    pub noise: u32,
    constants: FxHashMap<u64, u32>,
    /// Every instruction uses the same ones.
    temporaries: Vec<u32>,
}

impl Slots {
    /// What an undefined value happens to be. No two of its bytes are equal, and none is zero.
    const NOISE: u64 = 0xb7d3_95e1_cda9_8bf5;

    /// The physical registers come first.
    pub(super) fn new(physical_words: u32) -> Self {
        let mut slots = Self::default();
        slots.allocate(physical_words);
        slots.noise = slots.allocate(1);
        slots
    }

    /// The first of so many new, undefined slots.
    pub(super) fn allocate(&mut self, count: u32) -> u32 {
        let first = self.words.len() as u32;
        self.words.extend(
            (first..first + count).map(|slot| Word::garbage(Self::NOISE.rotate_left(slot * 8))),
        );
        first
    }

    pub(super) fn temporaries(&self) -> &[u32] {
        &self.temporaries
    }
}

/// Values refer to it, so that they can be combined with plain operators.
pub(super) struct Emitter {
    pub slots: RefCell<Slots>,
    pub ops: RefCell<Vec<Op>>,
    /// The pieces of the current instruction's values.
    pub pieces: RefCell<Vec<Piece>>,
    temporaries_in_use: Cell<usize>,
    /// The current instruction is not as its meaning expects.
    pub has_failed: Cell<bool>,
}

impl Emitter {
    pub(super) fn new(slots: Slots) -> Self {
        let (ops, pieces, temporaries_in_use, has_failed) = Default::default();
        Self { slots: slots.into(), ops, pieces, temporaries_in_use, has_failed }
    }

    /// Forgets the values of the last instruction.
    pub(super) fn start_instruction(&self) {
        self.pieces.borrow_mut().clear();
        self.temporaries_in_use.set(0);
        self.has_failed.set(false);
    }

    pub(super) fn constant(&self, value: u64) -> u32 {
        let Slots { words, constants, .. } = &mut *self.slots.borrow_mut();
        *constants.entry(value).or_insert_with(|| {
            words.push(Word::new(value));
            words.len() as u32 - 1
        })
    }

    /// Appends an operation that fills `to`.
    pub(super) fn emit_into(&self, to: u32, kind: Kind, bits: u32, given: &[Slice]) {
        let mut inputs = [Slice::default(); 3];
        inputs[..given.len()].copy_from_slice(given);
        self.ops.borrow_mut().push(Op { kind, bits: bits as u8, to, inputs });
    }

    /// Appends an operation without a result.
    pub(super) fn effect(&self, kind: Kind, inputs: &[Slice]) {
        self.emit_into(0, kind, 0, inputs);
    }

    /// Appends an operation, and gives the temporary that it fills.
    pub(super) fn emit(&self, kind: Kind, bits: u32, inputs: &[Slice]) -> u32 {
        let index = self.temporaries_in_use.replace(self.temporaries_in_use.get() + 1);
        let mut slots = self.slots.borrow_mut();
        if index == slots.temporaries.len() {
            let new = slots.allocate(1);
            slots.temporaries.push(new);
        }
        self.emit_into(slots.temporaries[index], kind, bits, inputs);
        slots.temporaries[index]
    }
}
