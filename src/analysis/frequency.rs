//! How often each block runs for one call of its function, going by the probabilities of edges.
//!
//! This follows Wu and Larus. Inner cycles first, one unit of flow is sent from each header to learn
//! what share comes back. A header then runs `1 / (1 - share)` times for each arrival. The other
//! entries of an irreducible cycle add flow that this misses, so it is repeated with what was missed.

use super::table::PerBlock;
use super::{Graph, Loops};
use crate::model::BlockId;
use crate::support::sort;

/// As in LLVM, a loop that is never left counts as running this often.
const ENDLESS_ROUNDS: f64 = 4096.0;
const MAX_CORRECTIONS: usize = 64;

/// The expected runs of each block for one call.
#[derive(Clone, Debug)]
pub struct Frequencies(PerBlock<f64>);

impl Frequencies {
    /// The frequencies in `graph`, whose [`Loops::cycles`] are `cycles`.
    pub fn new(graph: &Graph, cycles: &Loops) -> Self {
        // In the search that found the cycles, only the edges to their headers lead back.
        let search = Loops::cycle_search(graph);
        let order: Vec<_> = search.postorder.iter().rev().copied().collect();
        let mut flow = MassSolver {
            graph,
            ranks: graph.table(),
            heads: graph.table(),
            runs: graph.table(),
            arrivals: graph.table(),
        };
        order.iter().enumerate().for_each(|(rank, &block)| flow.ranks[block] = rank);
        for cycle in cycles.iter() {
            let mut blocks = cycles.blocks(cycle);
            sort::by_key(&mut blocks, |&block| flow.ranks[block]);
            flow.send(&blocks);
            let head = &mut flow.heads[cycles.header(cycle)];
            head.share = head.returned;
        }
        flow.send(&order);
        let is_irreducible = cycles.iter().any(|cycle| cycles.entries(cycle).len() > 1);
        for _ in 0..if is_irreducible { MAX_CORRECTIONS } else { 0 } {
            for header in cycles.iter().map(|cycle| cycles.header(cycle)) {
                let head = &mut flow.heads[header];
                head.missed = head.returned - head.share * flow.runs[header];
            }
            flow.send(&order);
        }
        Self(flow.runs)
    }

    /// How often `block` runs. An unreachable one never does.
    pub fn of(&self, block: BlockId) -> f64 {
        self.0[block]
    }
}

struct MassSolver<'g> {
    graph: &'g Graph,
    ranks: PerBlock<usize>,
    heads: PerBlock<BackedgeMass>,
    runs: PerBlock<f64>,
    arrivals: PerBlock<f64>,
}

/// The flow that comes back to a block from within its cycle.
#[derive(Clone, Copy, Default)]
struct BackedgeMass {
    /// How much returns for each time that the block runs.
    share: f64,
    /// How much returned in all, in the last iteration.
    returned: f64,
    /// How much comes from the other entries of an irreducible cycle.
    missed: f64,
}

impl MassSolver<'_> {
    /// Sends one unit from the first of `blocks` through the others, which are in order.
    fn send(&mut self, blocks: &[BlockId]) {
        for (index, &block) in blocks.iter().enumerate() {
            (self.arrivals[block], self.heads[block].returned) = (f64::from(index == 0), 0.0);
        }
        for &block in blocks {
            let BackedgeMass { share, missed, .. } = self.heads[block];
            // Probabilities are rounded to 31 bits, so a little may seem to leave an endless loop.
            self.runs[block] = match 1.0 - share {
                leaving if leaving < 1e-9 => self.arrivals[block] * ENDLESS_ROUNDS,
                leaving => (self.arrivals[block] + missed).max(0.0) / leaving,
            };
            for (to, probability) in self.graph.edges(block) {
                let leads_back = self.ranks[to] <= self.ranks[block];
                let sum =
                    if leads_back { &mut self.heads[to].returned } else { &mut self.arrivals[to] };
                *sum += probability * self.runs[block];
            }
        }
    }
}
