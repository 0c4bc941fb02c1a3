//! Which compile of one build is which of another. The two may be of different checkouts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use super::Project;
use super::survey::Listed;

/// The files of the second build in order, each with its counterpart, and then those that only the
/// first has. Among files of one name, those whose paths end most alike go together.
pub(super) fn pair_files(projects: &[Project; 2]) -> Vec<[Option<Listed<'_>>; 2]> {
    let [old, new] = projects.each_ref().map(|it| Vec::from_iter(it.listed()));
    let mut namesakes = BTreeMap::<_, Vec<usize>>::new();
    for (at, (entry, _)) in old.iter().enumerate() {
        namesakes.entry(entry.file.file_name()).or_default().push(at);
    }
    let mut candidates = Vec::new();
    for (new_at, (entry, _)) in new.iter().enumerate() {
        for &old_at in namesakes.get(&entry.file.file_name()).into_iter().flatten() {
            let other = old[old_at].0;
            let outputs = entry.output.as_ref().zip(other.output.as_ref());
            let likeness =
                (common_end(&entry.file, &other.file), outputs.map(|(a, b)| common_end(a, b)));
            candidates.push((Reverse(likeness), old_at, new_at));
        }
    }
    candidates.sort();
    let mut unpaired = Vec::from_iter(old.into_iter().map(Some));
    let mut pairs = Vec::from_iter(new.into_iter().map(|it| [None, Some(it)]));
    for (_, old_at, new_at) in candidates {
        if pairs[new_at][0].is_none() {
            pairs[new_at][0] = unpaired[old_at].take();
        }
    }
    pairs.extend(unpaired.into_iter().flatten().map(|it| [Some(it), None]));
    pairs
}

fn common_end(one: &Path, other: &Path) -> usize {
    one.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count()
}
