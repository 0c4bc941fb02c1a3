//! Reading the lists and sets in the dumper's rows.

use std::str::FromStr;

use fixedbitset::FixedBitSet;

use super::Lanes;

/// What `read` makes of each item between `separator`s, unless it refuses one.
pub(super) fn list<'a, T>(
    text: &'a str,
    separator: char,
    read: impl FnMut(&'a str) -> Option<T>,
) -> Option<Vec<T>> {
    if text.is_empty() { Some(Vec::new()) } else { text.split(separator).map(read).collect() }
}

/// A list such as `1:2,3:4`.
pub(super) fn pairs<A: FromStr, B: FromStr>(text: &str) -> Option<Vec<(A, B)>> {
    list(text, ',', |pair| {
        let (first, second) = pair.split_once(':')?;
        first.parse().ok().zip(second.parse().ok())
    })
}

/// A number that can index a table of `count` entries.
pub(super) fn below(text: &str, count: usize) -> Option<usize> {
    text.parse().ok().filter(|&number| number < count)
}

pub(super) fn lanes(text: &str) -> Option<Lanes> {
    u64::from_str_radix(text, 16).ok().map(Lanes::from_bits)
}

/// A set of numbers below `count`, from the lengths of its gaps and runs by turns.
pub(super) fn runs(text: &str, count: usize) -> Option<FixedBitSet> {
    let (mut set, mut start) = (FixedBitSet::with_capacity(count), 0);
    for (position, length) in text.split_terminator(',').enumerate() {
        let end = start + below(length, count - start + 1)?;
        set.set_range(start..end, position % 2 == 1);
        start = end;
    }
    Some(set)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_alternate_with_gaps_and_stay_in_range() {
        assert_eq!(Vec::from_iter(runs("1,2,3,1", 7).unwrap().ones()), [1, 2, 6]);
        assert!(runs("", 7).unwrap().is_clear());
        assert_eq!(runs("1,2,3,2", 7), None);
    }
}
