//! Decides which of the old instructions each new line stands for.
//!
//! An instruction that keeps its object keeps all that llc knows about it and does not print.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::Instruction;
use crate::support::align;

/// The best match takes quadratic time to find, so longer lists get one that is merely good.
const MAX_EXACT_LENGTH: usize = 10_000;

/// The old instruction behind a line, by its index in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Kept(usize),
    Moved(usize),
    /// In its old place, with its old opcode.
    Changed(usize),
    New,
}

/// An old block's instructions, and those of that block and the new blocks that now follow it.
pub(super) struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The origin of each of `new`.
pub(super) fn origins(
    old: &[&Instruction],
    new: &[&Instruction],
    regions: &[Region],
) -> Vec<Origin> {
    let mut keys = Keys::default();
    let old_keys = keys.of(old, regions.iter().map(|region| region.old.clone()));
    let new_keys = keys.of(new, regions.iter().map(|region| region.new.clone()));
    let (mut origins, mut taken) = (vec![Origin::New; new.len()], vec![false; old.len()]);

    let mut gaps = Vec::new();
    for region in regions {
        let kept = common(
            region.old.clone().map(|index| (index, old_keys[index])).collect(),
            region.new.clone().map(|index| (index, new_keys[index])).collect(),
        );
        let (mut from, mut to) = (region.old.start, region.new.start);
        for (was, is) in kept {
            (origins[is], taken[was]) = (Origin::Kept(was), true);
            gaps.push(Region { old: from..was, new: to..is });
            (from, to) = (was + 1, is + 1);
        }
        gaps.push(Region { old: from..region.old.end, new: to..region.new.end });
    }

    let mut spare = FxHashMap::<usize, VecDeque<usize>>::default();
    for was in (0..old.len()).filter(|&was| !taken[was]) {
        spare.entry(old_keys[was]).or_default().push_back(was);
    }
    for (origin, key) in origins.iter_mut().zip(&new_keys).filter(|(it, _)| **it == Origin::New) {
        if let Some(was) = spare.get_mut(key).and_then(VecDeque::pop_front) {
            (*origin, taken[was]) = (Origin::Moved(was), true);
        }
    }

    for gap in gaps.into_iter().filter(|gap| !gap.old.is_empty() && !gap.new.is_empty()) {
        let left = gap.old.filter(|&was| !taken[was] && !is_label(old[was]));
        let arrived = gap.new.filter(|&is| origins[is] == Origin::New);
        let (left, arrived) = (
            left.map(|was| (was, old[was].opcode)).collect(),
            arrived.map(|is| (is, new[is].opcode)).collect(),
        );
        for (was, is) in common(left, arrived) {
            origins[is] = Origin::Changed(was);
        }
    }
    origins
}

fn is_label(instruction: &Instruction) -> bool {
    matches!(&*instruction.opcode, "EH_LABEL" | "GC_LABEL" | "ANNOTATION_LABEL")
}

/// Numbers that are equal exactly when two instructions may stand for each other.
#[derive(Default)]
struct Keys<'a>(FxHashMap<(&'a Instruction, Option<[usize; 2]>), usize>);

impl<'a> Keys<'a> {
    fn of(
        &mut self,
        instructions: &[&'a Instruction],
        regions: impl Iterator<Item = Range<usize>>,
    ) -> Vec<usize> {
        // Labels without a name all look alike, so each is known by its place in its region.
        let is_nameless = |&index: &usize| {
            is_label(instructions[index]) && instructions[index].to_string().contains("<mcsymbol >")
        };
        let mut places = FxHashMap::default();
        for (region, range) in regions.enumerate() {
            let labels = range.filter(is_nameless).enumerate();
            places.extend(labels.map(|(rank, index)| (index, [region, rank])));
        }
        let key = |(index, &instruction)| {
            let next = self.0.len();
            *self.0.entry((instruction, places.get(&index).copied())).or_insert(next)
        };
        instructions.iter().enumerate().map(key).collect()
    }
}

/// The indices of a long common subsequence of two lists of indexed keys.
fn common<K: Copy + Hash + Ord>(
    mut old: Vec<(usize, K)>,
    mut new: Vec<(usize, K)>,
) -> Vec<(usize, usize)> {
    let keys = |list: &[(usize, K)]| list.iter().map(|&(_, key)| key).collect::<Vec<_>>();
    if keys(&old) == keys(&new) {
        return old.iter().zip(&new).map(|(was, is)| (was.0, is.0)).collect();
    }
    // Myers' algorithm is quadratic in the differences, and most of those have no partner at all.
    let [in_old, in_new] = [&old, &new].map(|list| FxHashSet::from_iter(keys(list)));
    old.retain(|(_, key)| in_new.contains(key));
    new.retain(|(_, key)| in_old.contains(key));
    let (old_keys, new_keys) = (keys(&old), keys(&new));
    let (keys, whole) = ([&old_keys[..], &new_keys[..]], (0..old.len(), 0..new.len()));
    let pairs = match old.len() + new.len() {
        ..=MAX_EXACT_LENGTH => align::longest(keys, whole).collect(),
        _ => align::common(keys, whole),
    };
    pairs.into_iter().map(|(was, is)| (old[was].0, new[is].0)).collect()
}
