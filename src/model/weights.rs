//! The weights of a block's edges, as llc scales them on reading.

use super::Successor;

/// The probability of an edge that is always taken.
pub(crate) const ALWAYS: u32 = 1 << 31;

/// The weight that `BranchProbability` takes to mean "an equal share of what is left".
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    /// The number of the block that it leads to.
    pub block: u32,
    /// Out of [`ALWAYS`].
    pub probability: u32,
}

/// The edges of a list, with weights that add up to [`ALWAYS`] as after `normalizeProbabilities`.
pub(crate) fn scaled(listed: &[Successor]) -> Vec<Edge> {
    let always = u64::from(ALWAYS);
    let weights = listed.iter().map(|successor| successor.probability.unwrap_or(0));
    let unknown = weights.clone().filter(|&weight| weight == UNKNOWN).count() as u64;
    let sum: u64 = weights.clone().filter(|&weight| weight != UNKNOWN).map(u64::from).sum();
    let rounded = |weight: u64, sum: u64| (weight * always + sum / 2) / sum;
    let probability = |weight: u32| match weight {
        UNKNOWN => always.saturating_sub(sum) / unknown,
        _ if unknown > 0 && sum <= always => weight.into(),
        _ if sum == 0 => rounded(1, listed.len() as u64),
        _ => rounded(weight.into(), sum),
    };
    let edge = |(successor, weight): (&Successor, u32)| Edge {
        block: successor.block.number,
        probability: probability(weight) as u32,
    };
    listed.iter().zip(weights).map(edge).collect()
}

/// Adds a further `successors:` line to `list`. llc scales the weights after each line.
pub(crate) fn append(list: &mut Vec<Successor>, line: Vec<Successor>) {
    if list.is_empty() {
        *list = line;
        return;
    }
    for (edge, successor) in scaled(list).into_iter().zip(&mut *list) {
        successor.probability = Some(edge.probability);
    }
    list.extend(line);
}
