//! Finds the renaming under which the most rows are equal, and those rows.
//!
//! Hashes only guide the search. A pair is kept only after its shapes have been compared whole and
//! its entities have been bound one to one, so a poor guess makes a longer diff but hides nothing.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::align::{self, Gap, Pair};
use super::row::{Renamable, Row, Shape};

/// The rows that are equal under one renaming, in order.
pub(super) fn pair_rows(old: &[Row], new: &[Row]) -> Vec<Pair> {
    if let Some(pairs) = pair_around_one_gap(old, new) {
        return pairs;
    }
    let whole = (0..old.len(), 0..new.len());
    let keys = [old, new].map(Keys::of);
    let mut renaming = elect(old, new, &keys, whole.clone());

    let renamed = |rows: &[Row], shapes: &[u64], name: &dyn Fn(&Renamable) -> Option<Renamable>| {
        let key = |(row, &shape): (&Row, _)| row.entities.iter().map(name).fold(shape, mix);
        rows.iter().zip(shapes).map(key).collect::<Vec<_>>()
    };
    let old_keys = renamed(old, &keys[0].shapes, &|it| renaming.forward.get(it).copied());
    let new_keys = renamed(new, &keys[1].shapes, &|it| renaming.backward.get(it).map(|_| *it));
    let mut pairs = align::common([&old_keys, &new_keys], whole);
    pairs.retain(|pair| renaming.admits(&old[pair.0], &new[pair.1]));
    pairs
}

/// The common cases: nothing changed, or one run of rows was inserted or removed.
fn pair_around_one_gap(old: &[Row], new: &[Row]) -> Option<Vec<Pair>> {
    let mut renaming = Renaming::default();
    let mut admits = |pair: &Pair| renaming.admits(&old[pair.0], &new[pair.1]);
    let mut pairs: Vec<_> = (0..old.len()).zip(0..new.len()).take_while(&mut admits).collect();
    let (head, rest) = (pairs.len(), old.len().min(new.len()) - pairs.len());
    pairs.extend((old.len() - rest..old.len()).zip(new.len() - rest..new.len()));
    pairs[head..].iter().all(admits).then_some(pairs)
}

fn mix(hash: u64, more: impl Hash) -> u64 {
    FxBuildHasher.hash_one((hash, more))
}

/// Hashes of each row that no renaming changes.
struct Keys {
    shapes: Vec<u64>,
    /// The shape, and the shapes of the rows that first mention its entities.
    near: Vec<u64>,
    /// The shape, and the whole history of its entities.
    deep: Vec<u64>,
    /// The row in which each entity first appears.
    first_rows: FxHashMap<Renamable, usize>,
}

impl Keys {
    fn of(rows: &[Row]) -> Self {
        let shapes: Vec<_> = rows.iter().map(|row| FxBuildHasher.hash_one(&row.shape)).collect();
        let blocks = block_contents(rows, &shapes);
        let (mut near, mut deep, mut first_rows) = (vec![], vec![], FxHashMap::default());
        for (index, row) in rows.iter().enumerate() {
            let (mut near_key, mut deep_key) = (shapes[index], shapes[index]);
            for &entity in &row.entities {
                let first = *first_rows.entry(entity).or_insert(index);
                let contents = blocks.get(&entity);
                near_key = mix(near_key, contents.unwrap_or(&shapes[first]));
                deep_key = mix(deep_key, contents.or(deep.get(first)));
            }
            near.push(near_key);
            deep.push(deep_key);
        }
        Self { shapes, near, deep, first_rows }
    }
}

/// A block is known by its instructions, since the edge that first names it may get split.
fn block_contents(rows: &[Row], shapes: &[u64]) -> FxHashMap<Renamable, u64> {
    let (mut contents, mut current) = (FxHashMap::default(), None);
    for (row, shape) in rows.iter().zip(shapes) {
        match (&row.shape, current) {
            (Shape::Text(text), _) if text.starts_with("bb.") => {
                current = row.entities.first().copied()
            }
            (Shape::Instruction(..), Some(block)) => {
                let key = contents.entry(block).or_default();
                *key = mix(*key, shape);
            }
            _ => {}
        }
    }
    contents
}

/// Aligns the rows by ever looser keys, and lets each pair vote on how its entities correspond.
fn elect(old: &[Row], new: &[Row], [old_keys, new_keys]: &[Keys; 2], whole: Gap) -> Renaming {
    let mut occurrences = FxHashMap::<u64, u32>::default();
    for &key in old_keys.deep.iter().chain(&new_keys.deep) {
        *occurrences.entry(key).or_default() += 1;
    }
    let levels: [[&[u64]; 2]; 3] = [
        [&old_keys.deep, &new_keys.deep],
        [&old_keys.near, &new_keys.near],
        [&old_keys.shapes, &new_keys.shapes],
    ];
    let mut votes = FxHashMap::<(Renamable, Renamable), (usize, usize)>::default();
    let mut open = vec![whole];
    for (level, keys) in levels.into_iter().enumerate() {
        for gap in std::mem::take(&mut open) {
            let pairs = align::common(keys, gap.clone());
            open.extend(align::gaps(&pairs, gap).filter(|it| !it.0.is_empty() && !it.1.is_empty()));
            for (old_at, new_at) in pairs {
                let is_unique = level == 0 && occurrences[&keys[0][old_at]] == 2;
                let certainty = levels.len() - level + usize::from(is_unique);
                for (&from, &to) in old[old_at].entities.iter().zip(&new[new_at].entities) {
                    // Of two equal defs, only their uses can tell which one is new.
                    let is_use = old_keys.first_rows[&from] != old_at;
                    let order = votes.len();
                    let (weight, _) = votes.entry((from, to)).or_insert((0, order));
                    *weight += 2 * certainty + usize::from(is_use);
                }
            }
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    ranked.sort_unstable_by_key(|&(_, (weight, order))| (Reverse(weight), order));
    let mut renaming = Renaming::default();
    for ((from, to), _) in ranked {
        renaming.bind(from, to);
    }
    renaming
}

/// A one-to-one map between the entities of the two sides.
#[derive(Default)]
struct Renaming {
    forward: FxHashMap<Renamable, Renamable>,
    backward: FxHashMap<Renamable, Renamable>,
}

impl Renaming {
    /// Whether the rows are equal under this renaming, which grows to cover them.
    fn admits(&mut self, old: &Row, new: &Row) -> bool {
        old.shape == new.shape
            && old.entities.len() == new.entities.len()
            && old.has_probabilities_of(new)
            && old.entities.iter().zip(&new.entities).all(|(&from, &to)| self.bind(from, to))
    }

    fn bind(&mut self, from: Renamable, to: Renamable) -> bool {
        match self.forward.get(&from) {
            Some(&bound) => bound == to,
            None if self.backward.contains_key(&to) => false,
            None => {
                self.forward.insert(from, to);
                self.backward.insert(to, from);
                true
            }
        }
    }
}
