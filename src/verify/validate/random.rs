//! Made-up numbers. They are the same in every run of the program, and so is a verdict.

pub(super) use crate::execute::word::mix;
use crate::model::{Instruction, Operand};

pub(super) fn of_text(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// A hash of the opcode and the immediates.
pub(super) fn shape_of(instruction: &Instruction) -> u64 {
    let immediates = instruction.operands.iter().filter_map(Operand::as_immediate);
    immediates.map(i64::cast_unsigned).fold(of_text(&instruction.opcode), mix)
}

/// A seeded stream of choices.
pub(super) struct Random(pub u64);

impl Random {
    pub(super) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(self.0, 0)
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        (self.next() % count.max(1) as u64) as usize
    }

    /// True once in so many `times`.
    pub(super) fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub(super) fn pick<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = items.clone().count() as u64;
        items.nth(self.next().checked_rem(count)? as usize)
    }
}
