//! The control-flow graph that a function has once llc has read it, and orders of its blocks.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Unknown;
use super::table::PerBlock;
use crate::model::weights::ALWAYS;
use crate::model::{BlockId, Function, Span};
use crate::target::successors;
use crate::target::tables::Tables;

/// The blocks of a function and the edges between them.
///
/// A block without a `successors:` line has the edges that llc would guess.
#[derive(Clone, Debug)]
pub struct Graph {
    blocks: Vec<BlockId>,
    numbered: FxHashMap<u32, BlockId>,
    nodes: PerBlock<Node>,
    reverse_postorder: Vec<BlockId>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    position: usize,
    successors: SmallVec<[BlockId; 4]>,
    /// For each successor, out of [`ALWAYS`].
    probabilities: SmallVec<[u32; 4]>,
    predecessors: SmallVec<[BlockId; 4]>,
    is_reachable: bool,
}

impl Graph {
    /// The graph of `function`. With no target known, `TableSet::common` serves wherever the blocks
    /// list their successors.
    pub fn new(function: &Function, tables: Tables<'_>) -> Result<Self, Unknown> {
        let (graph, doubts) = Self::despite_doubts(function, tables);
        doubts.into_iter().next().map_or(Ok(graph), Err)
    }

    /// The graph with every edge that may exist and leads somewhere, and what is in doubt about it.
    pub(crate) fn despite_doubts(function: &Function, tables: Tables<'_>) -> (Self, Vec<Unknown>) {
        let mut doubts: Vec<_> = function.bad_lines().map(|(_, at)| Unknown::BadLine(at)).collect();
        let (blocks, numbered) = (Vec::from_iter(function.blocks()), function.blocks_by_number());
        let mut nodes = PerBlock::<Node>::new(function);
        for (position, &block) in blocks.iter().enumerate() {
            nodes[block].position = position;
            let (number, header) = (function[block].header.number, function[block].header.span());
            if numbered[&number] != block {
                doubts.push(Unknown::RepeatedBlock(number, header));
            }
            let found = successors::effective(function, block, tables);
            if !found.is_certain {
                doubts.push(Unknown::FallThrough(number, header));
            }
            let mentions = LazyCell::new(|| first_mentions(function, block));
            for edge in found.edges {
                match numbered.get(&edge.block) {
                    None => {
                        let span = mentions.get(&edge.block).copied().flatten();
                        doubts.push(Unknown::MissingBlock(edge.block, span));
                    }
                    Some(&to) if nodes[to].predecessors.last() == Some(&block) => {
                        let Node { successors, probabilities, .. } = &mut nodes[block];
                        let same = successors.iter().zip(probabilities).filter(|it| *it.0 == to);
                        same.for_each(|(_, sum)| *sum = sum.saturating_add(edge.probability));
                    }
                    Some(&to) => {
                        nodes[block].successors.push(to);
                        nodes[block].probabilities.push(edge.probability);
                        nodes[to].predecessors.push(block);
                    }
                }
            }
        }
        let mut graph = Self { blocks, numbered, nodes, reverse_postorder: Vec::new() };
        let mut search = graph.search();
        graph
            .entry()
            .inspect(|&entry| search.run(entry, |it| graph.successors(it).iter().copied()));
        graph.reverse_postorder = search.postorder.into_iter().rev().collect();
        graph.reverse_postorder.iter().for_each(|&block| graph.nodes[block].is_reachable = true);
        (graph, doubts)
    }

    /// Every block, in layout order.
    pub fn blocks(&self) -> &[BlockId] {
        &self.blocks
    }

    /// The first block, unless the function has no body.
    pub fn entry(&self) -> Option<BlockId> {
        self.blocks.first().copied()
    }

    /// The block `bb.number`.
    pub fn block_numbered(&self, number: u32) -> Option<BlockId> {
        self.numbered.get(&number).copied()
    }

    /// How many blocks are laid out before `block`.
    pub fn position(&self, block: BlockId) -> usize {
        self.nodes[block].position
    }

    /// Where control can go from `block`, each once.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].successors
    }

    /// The same, each with its probability from 0 to 1.
    pub fn edges(&self, block: BlockId) -> impl Iterator<Item = (BlockId, f64)> {
        let Node { successors, probabilities, .. } = &self.nodes[block];
        let shares = probabilities.iter().map(|&it| f64::from(it) / f64::from(ALWAYS));
        successors.iter().copied().zip(shares)
    }

    /// Where control can come from, each once and in layout order.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].predecessors
    }

    /// Whether some path leads there from the entry.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block].is_reachable
    }

    /// The reachable blocks, each before its successors but for those that close a cycle.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub(crate) fn table<T: Clone + Default>(&self) -> PerBlock<T> {
        self.nodes.sibling()
    }

    pub(crate) fn search(&self) -> DepthFirstSearch {
        let (ranks, ends) = (self.table(), self.table());
        DepthFirstSearch { preorder: Vec::new(), postorder: Vec::new(), ranks, ends }
    }
}

/// Where a block first names each number that it names.
fn first_mentions(function: &Function, from: BlockId) -> FxHashMap<u32, Option<Span>> {
    let listed = function[from].successors.iter().flatten().map(|it| (it.block, it.span()));
    let operands = function.instructions_in(from).flat_map(|id| &function[id].operands);
    let named = operands.filter_map(|operand| Some((operand.as_block()?, operand.span())));
    let mut first = FxHashMap::default();
    for (block, span) in listed.chain(named) {
        first.entry(block.number).or_insert(span);
    }
    first
}

/// A depth-first search, from one root after another.
#[derive(Clone, Debug)]
pub(crate) struct DepthFirstSearch {
    /// Each block with its parent in the search tree.
    pub preorder: Vec<(BlockId, Option<BlockId>)>,
    pub postorder: Vec<BlockId>,
    ranks: PerBlock<Option<usize>>,
    /// The rank after those of all that was reached through a block.
    ends: PerBlock<usize>,
}

impl DepthFirstSearch {
    /// Visits what `next` leads to from `root` and has not been visited.
    pub(crate) fn run<I: IntoIterator<Item = BlockId>>(
        &mut self,
        root: BlockId,
        next: impl Fn(BlockId) -> I,
    ) {
        let mut path = Vec::new();
        let mut step = Some((root, None));
        loop {
            if let Some((block, parent)) = step.filter(|&(block, _)| self.ranks[block].is_none()) {
                self.ranks[block] = Some(self.preorder.len());
                self.preorder.push((block, parent));
                path.push((block, next(block).into_iter()));
            }
            let Some((block, onward)) = path.last_mut() else { return };
            step = onward.next().map(|to| (to, Some(*block)));
            if step.is_none() {
                self.ends[*block] = self.preorder.len();
                self.postorder.push(*block);
                path.pop();
            }
        }
    }

    /// The place of `block` in the preorder, if it was visited.
    pub(crate) fn rank(&self, block: BlockId) -> Option<usize> {
        self.ranks[block]
    }

    /// Whether `block` is `ancestor`, or was first reached through it.
    pub(crate) fn is_under(&self, block: BlockId, ancestor: BlockId) -> bool {
        let ranks = self.ranks[ancestor].zip(self.ranks[block]);
        ranks.is_some_and(|(first, rank)| (first..self.ends[ancestor]).contains(&rank))
    }

    /// Takes back all visits after the first `count`.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.preorder.drain(count..).for_each(|(block, _)| self.ranks[block] = None);
        self.postorder.truncate(count);
    }
}
