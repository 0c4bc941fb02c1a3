//! Working through a long list on all cores, with few results in memory at a time.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Below this, starting threads costs more than it saves.
pub(crate) const PARALLEL_FROM_BYTES: usize = 1 << 20;

/// Enough to keep all cores busy, and little beside a large file.
const BATCH_BYTES: usize = 4 << 20;

/// Each thread has a heap of its own, so on one core a second thread would only cost memory.
pub(crate) fn is_worth_threads(bytes: usize) -> bool {
    bytes >= PARALLEL_FROM_BYTES && rayon::current_num_threads() > 1
}

/// The result of `make` for each index below `count`, in order, made on all cores.
pub(crate) fn map<T: Send>(count: usize, make: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let slots = Vec::from_iter((0..count).map(|_| Mutex::new(None)));
    for_each_index(count, &|index| {
        *slots[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(make(index));
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?).collect()
}

// These two take `dyn`, so that rayon's machinery is compiled once and not for each caller.

/// Items differ a thousandfold in size, so each is a task of its own.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(work);
}

/// Runs `here` on this thread, while the pool runs `elsewhere`.
fn overlap(elsewhere: &mut (dyn FnMut() + Send), here: &mut dyn FnMut()) {
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| elsewhere());
        here();
    });
}

/// Makes something of each of `items`, and gives the results to `take`, in order and on this thread.
/// `size` tells how many bytes of text an item stands for.
pub(crate) fn in_order<'i, I: Sync, T: Send>(
    mut items: &'i [I],
    size: impl Fn(&I) -> usize,
    make: impl Fn(&'i I) -> T + Sync,
    mut take: impl FnMut(T),
) {
    if !is_worth_threads(items.iter().map(&size).sum()) {
        return items.iter().map(make).for_each(take);
    }
    let mut waiting = Vec::new();
    while !items.is_empty() {
        let mut bytes = 0;
        let last = items.iter().position(|item| {
            bytes += size(item);
            bytes >= BATCH_BYTES
        });
        let (batch, rest) = items.split_at(last.map_or(items.len(), |last| last + 1));
        let mut done = std::mem::take(&mut waiting);
        // Taking needs one core, so the others go on with the next batch.
        overlap(&mut || waiting = map(batch.len(), |index| make(&batch[index])), &mut || {
            done.drain(..).for_each(&mut take)
        });
        items = rest;
    }
    waiting.into_iter().for_each(take);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_is_taken_in_order_whatever_the_sizes() {
        let items = Vec::from_iter(0..100);
        for size in [0, BATCH_BYTES / 7, BATCH_BYTES] {
            let mut taken = Vec::new();
            in_order(&items, |_| size, |&item| item, |result| taken.push(result));
            assert_eq!(taken, items);
        }
    }
}
