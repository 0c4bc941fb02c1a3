//! An arena whose items are threaded on doubly linked chains, so that no edit moves an index.

use std::ops::{Index, IndexMut};

/// The first and last item of one chain.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ends {
    pub first: Option<u32>,
    pub last: Option<u32>,
}

#[derive(Clone, Debug)]
struct Link<T> {
    item: T,
    previous: u32,
    next: u32,
}

/// The neighbour of an item that has none. An `Option` would take twice the room.
const NONE: u32 = u32::MAX;

fn neighbour(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}

#[derive(Clone, Debug)]
pub(super) struct Arena<T>(Vec<Link<T>>);

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Arena<T> {
    /// How many nodes were ever added.
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.0.reserve_exact(additional);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    /// Stores `item` at the end of a chain.
    #[inline(always)]
    pub(super) fn append(&mut self, ends: &mut Ends, item: T) -> u32 {
        let index = self.add(item);
        self.join(ends, ends.last, Some(index));
        ends.last = Some(index);
        index
    }

    /// Stores `item`, on no chain yet.
    #[inline(always)]
    pub(super) fn add(&mut self, item: T) -> u32 {
        self.0.push(Link { item, previous: NONE, next: NONE });
        u32::try_from(self.0.len() - 1).expect("a function has under 2^32 lines")
    }

    pub(super) fn get(&self, index: u32) -> Option<&T> {
        self.0.get(index as usize).map(|link| &link.item)
    }

    pub(super) fn next(&self, index: u32) -> Option<u32> {
        neighbour(self.0[index as usize].next)
    }

    pub(super) fn previous(&self, index: u32) -> Option<u32> {
        neighbour(self.0[index as usize].previous)
    }

    /// `start` and all that follows it.
    pub(super) fn forwards(&self, start: Option<u32>) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(start, |&index| self.next(index))
    }

    /// `start` and all that precedes it.
    pub(super) fn backwards(&self, start: Option<u32>) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(start, |&index| self.previous(index))
    }

    /// Threads an item that is on no chain after `previous`, or first if that is `None`.
    pub(super) fn link(&mut self, ends: &mut Ends, previous: Option<u32>, index: u32) {
        let next = previous.map_or(ends.first, |previous| self.next(previous));
        self.join(ends, previous, Some(index));
        self.join(ends, Some(index), next);
    }

    pub(super) fn unlink(&mut self, ends: &mut Ends, index: u32) {
        let (previous, next) = (self.previous(index), self.next(index));
        let link = &mut self.0[index as usize];
        (link.previous, link.next) = (NONE, NONE);
        self.join(ends, previous, next);
    }

    fn join(&mut self, ends: &mut Ends, left: Option<u32>, right: Option<u32>) {
        match left {
            Some(left) => self.0[left as usize].next = right.unwrap_or(NONE),
            None => ends.first = right,
        }
        match right {
            Some(right) => self.0[right as usize].previous = left.unwrap_or(NONE),
            None => ends.last = left,
        }
    }
}

impl<T> Index<u32> for Arena<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.0[index as usize].item
    }
}

impl<T> IndexMut<u32> for Arena<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize].item
    }
}
