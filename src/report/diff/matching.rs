//! Finds the renaming under which the most rows are equal, and those rows.
//!
//! Hashes only guide the search. A pair is kept only after its shapes have been compared whole and
//! its entities have been bound one to one, so a poor guess makes a longer diff but hides nothing.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh3::xxh3_64;

use super::rows::{EntityId, Kind, Packed, Rows};
use crate::support::align::{self, Gap, Pair};

/// The rows that are equal under one renaming, in order.
pub(super) fn pair_rows(old: &Rows, new: &Rows) -> Vec<Pair> {
    if let Some(pairs) = pair_around_one_gap(old, new) {
        return pairs;
    }
    let whole = (0..old.len(), 0..new.len());
    let keys = [old, new].map(Keys::of);
    let mut renaming = elect(old, new, &keys, whole.clone());

    let renamed = |rows: &Rows, shapes: &[u64], name: &dyn Fn(&EntityId) -> Option<EntityId>| {
        let key = |(row, &shape)| rows.entities(row).iter().map(name).fold(shape, mix);
        shapes.iter().enumerate().map(key).collect::<Vec<_>>()
    };
    let old_keys = renamed(old, &keys[0].shapes, &|&it| renaming.forward[it as usize]);
    let new_keys = renamed(new, &keys[1].shapes, &|&it| renaming.backward[it as usize].map(|_| it));
    let mut pairs = align::common([&old_keys, &new_keys], whole);
    pairs.retain(|pair| renaming.admits(pair));
    pairs
}

/// The common cases: nothing changed, or one run of rows was inserted or removed.
fn pair_around_one_gap(old: &Rows, new: &Rows) -> Option<Vec<Pair>> {
    let mut renaming = Renaming::new(old, new);
    let mut admits = |pair: &Pair| renaming.admits(pair);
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
    /// For each entity, the row in which it first appears.
    first_rows: Vec<usize>,
}

impl Keys {
    fn of(rows: &Rows) -> Self {
        // `mix` is too weak for small numbers.
        let spread = |row: &Packed| xxh3_64(&row.shape.to_le_bytes());
        let shapes: Vec<_> = rows.all.iter().map(spread).collect();
        let blocks = block_contents(rows, &shapes);
        let [mut near, mut deep] = [rows.len(); 2].map(Vec::with_capacity);
        let mut first_rows = Vec::with_capacity(rows.entity_count);
        for (index, &shape) in shapes.iter().enumerate() {
            let (mut near_key, mut deep_key) = (shape, shape);
            for &entity in rows.entities(index) {
                if entity as usize == first_rows.len() {
                    first_rows.push(index);
                }
                let (first, contents) = (first_rows[entity as usize], blocks.get(&entity));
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
fn block_contents(rows: &Rows, shapes: &[u64]) -> FxHashMap<EntityId, u64> {
    let (mut contents, mut current) = (FxHashMap::default(), None);
    for (index, (row, shape)) in rows.all.iter().zip(shapes).enumerate() {
        match (row.kind, current) {
            (Kind::BlockHeader, _) => current = rows.entities(index).first().copied(),
            (Kind::Instruction, Some(block)) => {
                let key = contents.entry(block).or_default();
                *key = mix(*key, shape);
            }
            _ => {}
        }
    }
    contents
}

/// Aligns the rows by ever looser keys, and lets each pair vote on how its entities correspond.
fn elect<'r>(
    old: &'r Rows,
    new: &'r Rows,
    [old_keys, new_keys]: &[Keys; 2],
    whole: Gap,
) -> Renaming<'r> {
    let mut occurrences = FxHashMap::<u64, u32>::default();
    for &key in old_keys.deep.iter().chain(&new_keys.deep) {
        *occurrences.entry(key).or_default() += 1;
    }
    let levels: [[&[u64]; 2]; 3] = [
        [&old_keys.deep, &new_keys.deep],
        [&old_keys.near, &new_keys.near],
        [&old_keys.shapes, &new_keys.shapes],
    ];
    let mut votes = FxHashMap::<(EntityId, EntityId), (usize, usize)>::default();
    let mut open = vec![whole];
    for (level, keys) in levels.into_iter().enumerate() {
        for gap in std::mem::take(&mut open) {
            let pairs = align::common(keys, gap.clone());
            open.extend(align::gaps(&pairs, gap).filter(|it| !it.0.is_empty() && !it.1.is_empty()));
            for (old_at, new_at) in pairs {
                let is_unique = level == 0 && occurrences[&keys[0][old_at]] == 2;
                let certainty = levels.len() - level + usize::from(is_unique);
                for (&from, &to) in old.entities(old_at).iter().zip(new.entities(new_at)) {
                    // Of two equal defs, only their uses can tell which one is new.
                    let is_use = old_keys.first_rows[from as usize] != old_at;
                    let order = votes.len();
                    let (weight, _) = votes.entry((from, to)).or_insert((0, order));
                    *weight += 2 * certainty + usize::from(is_use);
                }
            }
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    ranked.sort_unstable_by_key(|&(_, (weight, order))| (Reverse(weight), order));
    let mut renaming = Renaming::new(old, new);
    for ((from, to), _) in ranked {
        renaming.bind(from, to);
    }
    renaming
}

/// A one-to-one map between the entities of the two sides.
struct Renaming<'r> {
    old: &'r Rows,
    new: &'r Rows,
    forward: Vec<Option<EntityId>>,
    backward: Vec<Option<EntityId>>,
}

impl<'r> Renaming<'r> {
    fn new(old: &'r Rows, new: &'r Rows) -> Self {
        let [forward, backward] = [old, new].map(|rows| vec![None; rows.entity_count]);
        Self { old, new, forward, backward }
    }

    /// Whether the rows are equal under this renaming, which grows to cover them.
    fn admits(&mut self, &(old_at, new_at): &Pair) -> bool {
        let (old, new) = (&self.old.all[old_at], &self.new.all[new_at]);
        let (from, to) = (self.old.entities(old_at), self.new.entities(new_at));
        old.shape == new.shape
            && from.len() == to.len()
            && old.has_probabilities_of(new)
            && from.iter().zip(to).all(|(&from, &to)| self.bind(from, to))
    }

    fn bind(&mut self, from: EntityId, to: EntityId) -> bool {
        match (&mut self.forward[from as usize], &mut self.backward[to as usize]) {
            (Some(bound), _) => *bound == to,
            (None, Some(_)) => false,
            (forward, backward) => {
                (*forward, *backward) = (Some(to), Some(from));
                true
            }
        }
    }
}
