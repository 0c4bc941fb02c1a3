//! Telling a step which of the things that it could remove it should remove this time.

use std::ops::Range;

pub(super) struct Picker {
    offered: usize,
    picked: Range<usize>,
}

impl Picker {
    pub(super) fn new(picked: Range<usize>) -> Self {
        Self { offered: 0, picked }
    }

    /// Offers the next thing, and returns whether to remove it.
    pub(super) fn pick(&mut self) -> bool {
        self.offered += 1;
        self.picked.contains(&(self.offered - 1))
    }

    pub(super) fn offered(&self) -> usize {
        self.offered
    }
}
