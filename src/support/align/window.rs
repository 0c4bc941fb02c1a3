//! A longest common subsequence of two short lists, in a time that does not depend on what they hold.
//!
//! The table of the textbook algorithm grows by 0 or 1 from cell to cell, so a whole column fits the
//! bits of one number, and one addition gives the next column (Crochemore and others, 2001).

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Gap, Key, Pair};

type Column = u128;

/// The most keys on each side.
pub(super) const WINDOW: usize = Column::BITS as usize;

/// Pairs as many keys as can be paired, each as early as it can be.
pub(super) fn pairs<K: Key>(keys: [&[K]; 2], (old, new): Gap) -> impl Iterator<Item = Pair> {
    assert!(old.len().max(new.len()) <= WINDOW, "the lists must fit a window");
    let columns = columns(&keys[0][old.clone()], &keys[1][new.clone()]);
    // How many pairs the two lists have from there on.
    let length = move |(old_at, new_at): Pair| {
        let unused_bits = (WINDOW - (old.end - old_at)) as u32;
        (!columns[new_at - new.start]).unbounded_shl(unused_bits).count_ones()
    };
    let mut at = (old.start, new.start);
    std::iter::from_fn(move || {
        while length(at) > 0 {
            if keys[0][at.0] == keys[1][at.1] {
                let next = (at.0 + 1, at.1 + 1);
                return Some(std::mem::replace(&mut at, next));
            }
            // Where it makes no difference, the side that is behind moves on.
            let steps = [(at.0 + 1, at.1), (at.0, at.1 + 1)];
            let behind = usize::from(at.0 - old.start > at.1 - new.start);
            at =
                if length(steps[behind]) == length(at) { steps[behind] } else { steps[1 - behind] };
        }
        None
    })
}

/// For each tail of `new`, a bit for each tail of `old`, from the shortest. The bit is clear if the
/// first key of that tail adds a pair.
fn columns<K: Key>(old: &[K], new: &[K]) -> [Column; WINDOW + 1] {
    let mut places = FxHashMap::<K, Column>::with_capacity_and_hasher(old.len(), FxBuildHasher);
    for (bit, &key) in old.iter().rev().enumerate() {
        *places.entry(key).or_default() |= 1 << bit;
    }
    let mut columns = [Column::MAX; WINDOW + 1];
    for (at, key) in new.iter().enumerate().rev() {
        let shorter = columns[at + 1];
        let equal = shorter & places.get(key).unwrap_or(&0);
        columns[at] = shorter.wrapping_add(equal) | (shorter - equal);
    }
    columns
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::align;

    fn list() -> impl Strategy<Value = Vec<u64>> {
        let length = prop_oneof![1..=WINDOW + 1, Just(WINDOW + 1)];
        length.prop_flat_map(|it| prop::collection::vec(prop_oneof![0..3u64, 0..40u64], it))
    }

    proptest! {
        #[test]
        fn it_pairs_as_many_keys_as_myers_does(old in list(), new in list()) {
            let (keys, gap) = ([&old[..], &new[..]], (1..old.len(), 1..new.len()));
            let pairs = Vec::from_iter(super::pairs(keys, gap.clone()));
            prop_assert!(pairs.iter().all(|&(a, b)| a > 0 && b > 0 && old[a] == new[b]));
            prop_assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
            prop_assert_eq!(pairs.len(), align::longest(keys, gap).count());
        }
    }
}
