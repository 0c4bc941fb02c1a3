//! Value numbering: the *key* of an operation is a hash of its name and its inputs.
//!
//! An undefined byte of the first version matches anything in the second, and not the other way
//! round. So the first notes each pattern of undefined bytes that an operation meets. The second
//! blanks its own inputs by each of them, and takes a key that the first has had.
//!
//! Several keys can fit: the first version's `f(undefined)` and `f(x)` may both have become `f(x)`.
//! If the path then mismatches, it is run again with those keys merged.

use rustc_hash::FxHashMap;

use super::program::{Input, Operation};
use super::state::{State, Word};
use crate::verify::validate::random::mix;

#[derive(Default)]
pub(super) struct ValueNumbers {
    /// The keys of the first version, each with the most bytes that it has loaded under that key.
    seen: FxHashMap<u64, u32>,
    /// For each operation, the `known` of each word of its inputs.
    patterns: FxHashMap<u64, Vec<Vec<u64>>>,
    /// The leader of each key that is merged with another.
    pub merged: FxHashMap<u64, u64>,
    /// Keys that fitted the same inputs.
    ambiguous: Vec<(u64, u64)>,
    words: Vec<Word>,
    /// Where the two commuting inputs start among the words, and their length.
    commuting: Option<(usize, usize, usize)>,
    /// The keys that the second version's last operation may have, the best first.
    pub fitting: Vec<u64>,
}

impl ValueNumbers {
    /// Forgets all but what is merged.
    pub(super) fn clear(&mut self) {
        self.seen.clear();
        self.patterns.clear();
        self.ambiguous.clear();
    }

    /// The key of an operation of the first version.
    pub(super) fn number(
        &mut self,
        operation: &Operation<'_>,
        state: &State,
        is_guarded: bool,
    ) -> u64 {
        self.gather(operation, state, is_guarded);
        if self.words.iter().any(|word| word.known != u64::MAX) {
            let known = || self.words.iter().map(|word| word.known);
            let patterns = self.patterns.entry(operation.name).or_default();
            if !patterns.iter().any(|it| it.iter().copied().eq(known())) {
                patterns.push(known().collect());
            }
        }
        let key = self.resolve(hash(operation.name, &self.words, self.commuting));
        let bytes = self.seen.entry(key).or_default();
        *bytes = bytes_accessed(operation).max(*bytes);
        key
    }

    /// The key of an operation of the second version. Sets [`fitting`](Self::fitting).
    pub(super) fn look_up(
        &mut self,
        operation: &Operation<'_>,
        state: &State,
        is_guarded: bool,
    ) -> u64 {
        self.gather(operation, state, is_guarded);
        let exact = self.resolve(hash(operation.name, &self.words, self.commuting));
        self.fitting.clear();
        let Some(patterns) = self.patterns.get(&operation.name) else {
            self.fitting.push(exact);
            return exact;
        };
        self.fitting.extend(self.seen.contains_key(&exact).then_some(exact));
        let mut blanked = Vec::new();
        for pattern in patterns.iter().filter(|it| it.len() == self.words.len()) {
            for swap in [None].into_iter().chain(self.commuting.map(Some)) {
                blanked.clone_from(&self.words);
                if let Some((one, other, len)) = swap {
                    (0..len).for_each(|at| blanked.swap(one + at, other + at));
                }
                blanked
                    .iter_mut()
                    .zip(pattern)
                    .for_each(|(it, known)| *it = Word::new(it.bits, it.known & known));
                let key = self.resolve(hash(operation.name, &blanked, self.commuting));
                if self.seen.contains_key(&key) && !self.fitting.contains(&key) {
                    self.fitting.push(key);
                }
            }
        }
        if self.fitting.is_empty() {
            self.fitting.push(exact);
        }
        self.fitting[0]
    }

    /// Whether the first version has run the `operation` that was just looked up, on as many bytes.
    pub(super) fn has_run(&self, operation: &Operation<'_>) -> bool {
        self.fitting.iter().any(|key| self.seen.get(key) >= Some(&bytes_accessed(operation)))
    }

    /// Notes that any of the fitting keys might have been meant.
    pub(super) fn note_ambiguity(&mut self) {
        self.ambiguous.extend(self.fitting[1..].iter().map(|&other| (other, self.fitting[0])));
    }

    /// Merges the keys that were ambiguous, and returns whether there were any.
    pub(super) fn merge_ambiguous(&mut self) -> bool {
        let count = self.merged.len();
        for (one, other) in std::mem::take(&mut self.ambiguous) {
            let (one, other) = (self.compress(one), self.compress(other));
            if one != other {
                self.merged.insert(one, other);
            }
        }
        Vec::from_iter(self.merged.keys().copied())
            .into_iter()
            .for_each(|key| _ = self.compress(key));
        self.merged.len() > count
    }

    /// Points all keys on the way from `key` at their leader. A loop can chain thousands.
    fn compress(&mut self, mut key: u64) -> u64 {
        let chain = std::iter::successors(Some(key), |it| self.merged.get(it).copied());
        let leader = chain.last().unwrap_or(key);
        while key != leader {
            key = self.merged.insert(key, leader).unwrap_or(leader);
        }
        leader
    }

    fn resolve(&self, key: u64) -> u64 {
        self.merged.get(&key).copied().unwrap_or(key)
    }

    fn gather(&mut self, operation: &Operation<'_>, state: &State, is_guarded: bool) {
        self.words.clear();
        let mut add = |&input: &Input| {
            for index in 0..input.len.div_ceil(8) {
                self.words.push(state.word(input, index));
            }
        };
        operation.inputs.iter().for_each(&mut add);
        operation.guard.iter().filter(|_| is_guarded).for_each(add);
        let words = |inputs: &[Input]| inputs.iter().map(|it| it.len.div_ceil(8) as usize).sum();
        self.commuting = operation.commutes.map(|[one, other]| {
            let inputs = &operation.inputs;
            (words(&inputs[..one]), words(&inputs[..other]), words(&inputs[one..=one]))
        });
    }
}

fn bytes_accessed(operation: &Operation<'_>) -> u32 {
    operation.access.as_ref().and_then(|it| it.bytes).unwrap_or(0)
}

fn hash(name: u64, words: &[Word], commuting: Option<(usize, usize, usize)>) -> u64 {
    let swap =
        commuting.filter(|&(one, other, len)| words[one..one + len] > words[other..other + len]);
    let at = |index: usize| match swap {
        Some((one, other, len)) if (one..one + len).contains(&index) => words[index - one + other],
        Some((one, other, len)) if (other..other + len).contains(&index) => {
            words[index - other + one]
        }
        _ => words[index],
    };
    (0..words.len()).map(at).fold(name, |hash, word| match word.known {
        u64::MAX => mix(hash, word.bits),
        known => mix(mix(hash, !known), word.bits),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_merged_keys_resolves_in_one_step() {
        let ambiguous = Vec::from_iter((0..100).map(|key| (key, key + 1)));
        let mut numbers = ValueNumbers { ambiguous, ..ValueNumbers::default() };
        assert!(numbers.merge_ambiguous());
        assert!((0..=100).all(|key| numbers.resolve(key) == 100));
    }
}
