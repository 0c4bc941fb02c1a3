//! A long common subsequence of two lists of keys, in near-linear time whatever they hold.
//!
//! Keys that occur once on each side anchor the rest, as in a patience diff. An exact answer is
//! quadratic on unrelated lists, so one is sought only within a small window at a time.
//! General diff crates are too slow on machine code, in which a few keys repeat thousands of times:
//! on 100,000 random keys of four kinds imara-diff takes 3 s, and this 0.01 s.

mod window;

use std::hash::Hash;
use std::ops::Range;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp, TextDiff};

use window::WINDOW;

/// The indices of two items that correspond.
pub(crate) type Pair = (usize, usize);

/// A stretch of each list.
pub(crate) type Gap = (Range<usize>, Range<usize>);

pub(crate) trait Key: Copy + Hash + Ord {}

impl<K: Copy + Hash + Ord> Key for K {}

const MAX_ANCHOR_ROUNDS: usize = 4;

/// Pairs equal keys within `gap`, in order.
pub(crate) fn common<K: Key>(keys: [&[K]; 2], gap: Gap) -> Vec<Pair> {
    let mut pairs = Vec::new();
    pair_within(keys, gap, MAX_ANCHOR_ROUNDS, &mut pairs);
    pairs
}

/// As many pairs as there can be, at a cost that is quadratic in the differences.
pub(crate) fn longest<K: Key>(keys: [&[K]; 2], (old, new): Gap) -> impl Iterator<Item = Pair> {
    let edits = similar::capture_diff(Algorithm::Myers, keys[0], old, keys[1], new);
    let runs = edits.into_iter().filter(|edit| matches!(edit, DiffOp::Equal { .. }));
    runs.flat_map(|run| run.old_range().zip(run.new_range()))
}

/// A unified diff of two texts, under those two names.
pub(crate) fn unified_diff(names: [&str; 2], [old, new]: [&str; 2], context: usize) -> String {
    // Past this time the diff is still right, though not the shortest.
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(old, new);
    diff.unified_diff().context_radius(context).header(names[0], names[1]).to_string()
}

/// The stretches of `whole` before, between and after `pairs`: one more than there are pairs.
pub(crate) fn gaps(pairs: &[Pair], whole: Gap) -> impl Iterator<Item = Gap> {
    let after = pairs.iter().map(|&(old, new)| (old + 1, new + 1));
    let starts = std::iter::once((whole.0.start, whole.1.start)).chain(after);
    let ends = pairs.iter().copied().chain([(whole.0.end, whole.1.end)]);
    starts.zip(ends).map(|(start, end)| (start.0..end.0, start.1..end.1))
}

fn pair_within<K: Key>(keys: [&[K]; 2], (old, new): Gap, rounds: usize, pairs: &mut Vec<Pair>) {
    let is_equal = |&(old, new): &Pair| keys[0][old] == keys[1][new];
    let head = old.clone().zip(new.clone()).take_while(is_equal).count();
    pairs.extend(old.clone().zip(new.clone()).take(head));
    let (old, new) = (old.start + head..old.end, new.start + head..new.end);
    let tail = old.clone().rev().zip(new.clone().rev()).take_while(is_equal).count();
    let middle = (old.start..old.end - tail, new.start..new.end - tail);

    if !middle.0.is_empty() && !middle.1.is_empty() {
        let is_small = middle.0.len().max(middle.1.len()) <= WINDOW;
        let anchors = if is_small || rounds == 0 { Vec::new() } else { anchors(keys, &middle) };
        if is_small {
            pairs.extend(longest(keys, middle));
        } else if anchors.is_empty() {
            pairs.extend(pair_shared(keys, middle));
        } else {
            for (index, gap) in gaps(&anchors, middle).enumerate() {
                pair_within(keys, gap, rounds - 1, pairs);
                pairs.extend(anchors.get(index));
            }
        }
    }
    pairs.extend((old.end - tail..old.end).zip(new.end - tail..new.end));
}

/// The most keys that occur once on each side and in the same order.
fn anchors<K: Key>(keys: [&[K]; 2], (old, new): &Gap) -> Vec<Pair> {
    let mut seen = FxHashMap::<K, [Seen; 2]>::default();
    for at in old.clone() {
        seen.entry(keys[0][at]).or_default()[0].add(at);
    }
    for at in new.clone() {
        if let Some([_, in_new]) = seen.get_mut(&keys[1][at]) {
            in_new.add(at);
        }
    }
    let mut unique = Vec::from_iter(seen.into_values().filter_map(|both| match both {
        [Seen::At(old), Seen::At(new)] => Some((old as usize, new as usize)),
        _ => None,
    }));
    unique.sort_unstable();
    longest_rising(&unique)
}

/// Where a list has a key.
#[derive(Clone, Copy, Default)]
enum Seen {
    #[default]
    Nowhere,
    At(u32),
    Often,
}

impl Seen {
    fn add(&mut self, at: usize) {
        *self = if let Self::Nowhere = self { Self::At(at as u32) } else { Self::Often };
    }
}

/// The longest subsequence whose second indices rise.
pub(crate) fn longest_rising(pairs: &[Pair]) -> Vec<Pair> {
    let (mut best_ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = best_ends.partition_point(|&end| pairs[end].1 < pair.1);
        previous.push(length.checked_sub(1).map(|shorter| best_ends[shorter]));
        match best_ends.get_mut(length) {
            Some(end) => *end = index,
            None => best_ends.push(index),
        }
    }
    let backwards = std::iter::successors(best_ends.last().copied(), |&index| previous[index]);
    let mut rising: Vec<_> = backwards.map(|index| pairs[index]).collect();
    rising.reverse();
    rising
}

/// Leaves out the keys that one side lacks, which would fill the windows to no purpose.
fn pair_shared<K: Key>(keys: [&[K]; 2], (old, new): Gap) -> impl Iterator<Item = Pair> {
    let shared = |own: &[K], range: Range<usize>, others: &[K]| -> (Vec<usize>, Vec<K>) {
        let others: FxHashSet<_> = others.iter().copied().collect();
        range.map(|at| (at, own[at])).filter(|(_, key)| others.contains(key)).unzip()
    };
    let (old_places, old_keys) = shared(keys[0], old, &keys[1][new.clone()]);
    let (new_places, new_keys) = shared(keys[1], new, &old_keys);
    let mut pairs = Vec::new();
    pair_by_windows([&old_keys, &new_keys], (0..old_keys.len(), 0..new_keys.len()), &mut pairs);
    pairs.into_iter().map(move |(old, new)| (old_places[old], new_places[new]))
}

fn pair_by_windows<K: Key>(keys: [&[K]; 2], (mut old, mut new): Gap, pairs: &mut Vec<Pair>) {
    let window = |range: &Range<usize>| range.start..range.end.min(range.start + WINDOW);
    while !old.is_empty() && !new.is_empty() {
        let found = window::pairs(keys, (window(&old), window(&new)));
        if old.len().max(new.len()) <= WINDOW {
            return pairs.extend(found);
        }
        // Near its far edge a window's pairs are guesses, so the next one starts halfway.
        let half = (old.start + WINDOW / 2, new.start + WINDOW / 2);
        let mut found = found.peekable();
        while let Some(pair) = found.next_if(|pair| pair.0 < half.0 && pair.1 < half.1) {
            (old.start, new.start) = (pair.0 + 1, pair.1 + 1);
            pairs.push(pair);
        }
        (old.start, new.start) = match found.next() {
            Some(next) => next,
            None if old.len() > new.len() => (half.0, new.start),
            None => (old.start, half.1),
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pairs_of(old: &[u64], new: &[u64]) -> Vec<Pair> {
        common([old, new], (0..old.len(), 0..new.len()))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(40))]
        #[test]
        fn pairs_are_equal_and_in_order(
            old in prop::collection::vec(prop_oneof![0..4u64, 0..300u64], 0..500),
            new in prop::collection::vec(prop_oneof![0..4u64, 0..300u64], 0..500),
        ) {
            let pairs = pairs_of(&old, &new);
            prop_assert!(pairs.iter().all(|&(a, b)| old[a] == new[b]));
            prop_assert!(pairs.windows(2).all(|two| two[0].0 < two[1].0 && two[0].1 < two[1].1));
        }
    }

    #[test]
    fn scattered_insertions_in_repetitive_text_cost_nothing_else() {
        let old: Vec<u64> = (0..3000u64).map(|n| n * n / 7 % 5).collect();
        let new: Vec<_> = old.chunks(290).flat_map(|run| [&[9], run].concat()).collect();
        assert_eq!(pairs_of(&old, &new).len(), old.len());
    }
}
