//! Side tables for the blocks and the instructions of one function.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::model::{BlockId, Function, InstId};

pub(crate) type PerBlock<T> = Table<BlockId, T>;
pub(crate) type PerInstruction<T> = Table<InstId, T>;

pub(crate) trait Key: Copy {
    fn slot(self) -> usize;

    fn slot_count(function: &Function) -> usize;
}

impl Key for BlockId {
    fn slot(self) -> usize {
        self.index() as usize
    }

    fn slot_count(function: &Function) -> usize {
        function.block_index_limit()
    }
}

impl Key for InstId {
    fn slot(self) -> usize {
        self.index() as usize
    }

    fn slot_count(function: &Function) -> usize {
        function.instruction_index_limit()
    }
}

/// A value for every id that the function has given out.
#[derive(Clone, Debug)]
pub(crate) struct Table<K, T>(Vec<T>, PhantomData<K>);

impl<K: Key, T: Clone + Default> Table<K, T> {
    pub(crate) fn new(function: &Function) -> Self {
        Self(vec![T::default(); K::slot_count(function)], PhantomData)
    }
}

impl<K: Key, T> Table<K, T> {
    /// A table for the same function, with defaults.
    pub(crate) fn sibling<U: Clone + Default>(&self) -> Table<K, U> {
        Table(vec![U::default(); self.0.len()], PhantomData)
    }
}

impl<K: Key, T> Index<K> for Table<K, T> {
    type Output = T;

    fn index(&self, key: K) -> &T {
        &self.0[key.slot()]
    }
}

impl<K: Key, T> IndexMut<K> for Table<K, T> {
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.0[key.slot()]
    }
}
