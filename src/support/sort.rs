//! Stable sorting, for lists that are short or seldom sorted.
//!
//! Each call of `slice::sort_by_key` compiles to about 7 KB of its own. These share one copy, which
//! shortens the build.

use std::cmp::Ordering;

pub(crate) fn ascending<T: Ord>(items: &mut [T]) {
    by(items, &T::cmp);
}

pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, &|a, b| key(a).cmp(&key(b)));
}

fn by<T>(items: &mut [T], compare: &dyn Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// The swaps that sort a list, given a comparison of its items by index.
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut swaps = Vec::new();
    if (1..length).all(|at| compare(at - 1, at).is_le()) {
        return swaps;
    }
    let mut sources = Vec::from_iter(0..length);
    sources.sort_by(|&a, &b| compare(a, b));
    for start in 0..length {
        // Follow the cycle of the permutation, and mark each position as settled on the way.
        let mut at = start;
        while let source = std::mem::replace(&mut sources[at], at)
            && source != start
            && source != at
        {
            swaps.push((at, source));
            at = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    #[test]
    fn gives_the_order_of_the_standard_stable_sort() {
        for length in 0..50 {
            let mut ours = Vec::from_iter((0..length).map(|index| (fastrand::u8(..9), index)));
            let mut standard = ours.clone();
            standard.sort_by_key(|it| it.0);
            super::by_key(&mut ours, |it| it.0);
            assert_eq!(ours, standard);
        }
    }
}
