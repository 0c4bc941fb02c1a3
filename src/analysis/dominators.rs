//! Dominators and post-dominators, by Georgiadis's Semi-NCA algorithm.
//!
//! A block dominates another if every path from the entry to that one passes through it. It
//! post-dominates another if every path from that one to an exit does. An endless loop has no exit,
//! so one of its blocks stands in as the exit, chosen as LLVM chooses.

use std::cmp::Reverse;

use super::graph::{DepthFirstSearch, Graph};
use super::table::PerBlock;
use crate::model::BlockId;
use crate::support::sort;

/// A tree of dominators, or a forest of post-dominators.
#[derive(Clone, Debug)]
pub struct Dominators {
    roots: Vec<BlockId>,
    parents: PerBlock<Option<BlockId>>,
    walk: DepthFirstSearch,
}

impl Dominators {
    /// The dominators of the reachable blocks.
    pub fn new(graph: &Graph) -> Self {
        Self::from_roots(
            graph,
            Vec::from_iter(graph.entry()),
            Graph::successors,
            Graph::predecessors,
        )
    }

    /// The post-dominators of all blocks.
    pub fn post(graph: &Graph) -> Self {
        Self::from_roots(graph, exits(graph), Graph::predecessors, Graph::successors)
    }

    /// The entry, or the exits.
    pub fn roots(&self) -> &[BlockId] {
        &self.roots
    }

    /// The nearest other block that dominates `block`.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block]
    }

    /// Whether `above` dominates `below`. A reachable block dominates itself, and an unreachable
    /// one takes no part.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.walk.is_under(below, above)
    }

    /// The blocks in post-order of the dominator tree: children before their parent.
    pub fn bottom_up(&self) -> &[BlockId] {
        &self.walk.postorder
    }

    fn from_roots(
        graph: &Graph,
        roots: Vec<BlockId>,
        onward: fn(&Graph, BlockId) -> &[BlockId],
        back: fn(&Graph, BlockId) -> &[BlockId],
    ) -> Self {
        let mut search = graph.search();
        roots.iter().for_each(|&root| search.run(root, |it| onward(graph, it).iter().copied()));
        // Node 0 stands above all roots.
        let node = |block| search.rank(block).map(|rank| rank + 1);
        let block = |node: usize| Some(search.preorder[node.checked_sub(1)?].0);
        let parents = search.preorder.iter().map(|&(_, parent)| parent.and_then(node).unwrap_or(0));
        let sources =
            |to| block(to).into_iter().flat_map(|it| back(graph, it)).filter_map(|&it| node(it));
        let immediate = semi_nca([0].into_iter().chain(parents).collect(), sources);

        let (mut parents, mut children) = (graph.table(), graph.table::<Vec<_>>());
        for (&(below, _), &above) in search.preorder.iter().zip(&immediate[1..]) {
            parents[below] = block(above);
            block(above).inspect(|&above| children[above].push(below));
        }
        let mut walk = graph.search();
        for &(top, _) in search.preorder.iter().filter(|&&(it, _)| parents[it].is_none()) {
            walk.run(top, |it| children[it].iter().copied());
        }
        Self { roots, parents, walk }
    }
}

/// The immediate dominator of each node, where nodes are numbered in depth-first preorder.
fn semi_nca<I: Iterator<Item = usize>>(
    parents: Vec<usize>,
    sources: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut semi: Vec<_> = (0..parents.len()).collect();
    // A forest over the finished nodes, with the least semi-dominator on the way to each ancestor.
    let (mut ancestor, mut least, mut path) = (parents.clone(), semi.clone(), Vec::new());
    for node in (1..parents.len()).rev() {
        semi[node] = parents[node];
        for source in sources(node) {
            path.extend(
                std::iter::successors(Some(source), |&it| Some(ancestor[it]))
                    .take_while(|&it| it > node),
            );
            while let Some(upper) = path.pop() {
                if let Some(&lower) = path.last() {
                    least[lower] = least[lower].min(least[upper]);
                    ancestor[lower] = ancestor[upper];
                }
            }
            semi[node] = semi[node].min(least[source]);
        }
        least[node] = semi[node];
    }
    let mut immediate = parents;
    for node in 1..immediate.len() {
        while immediate[node] > semi[node] {
            immediate[node] = immediate[immediate[node]];
        }
    }
    immediate
}

/// The blocks without successors, and one block of each endless loop.
fn exits(graph: &Graph) -> Vec<BlockId> {
    let blocks = || graph.blocks().iter().copied();
    let mut exits: Vec<_> = blocks().filter(|&it| graph.successors(it).is_empty()).collect();
    let mut search = graph.search();
    let back = |block| graph.predecessors(block).iter().copied();
    exits.iter().for_each(|&exit| search.run(exit, back));

    let last_first = |block| {
        let mut successors = graph.successors(block).to_vec();
        sort::by_key(&mut successors, |&it| Reverse(graph.position(it)));
        successors
    };
    let mut chosen = Vec::new();
    for block in blocks() {
        let known = search.preorder.len();
        search.run(block, last_first);
        if let Some(&(furthest, _)) = search.preorder[known..].last() {
            search.truncate(known);
            search.run(furthest, back);
            chosen.push(furthest);
        }
    }
    // A root that can reach another root is redundant.
    let (mut is_chosen, mut search) = (graph.table(), graph.search());
    chosen.iter().for_each(|&block| is_chosen[block] = true);
    exits.extend(chosen.into_iter().filter(|&block| {
        search.truncate(0);
        search.run(block, |it| graph.successors(it).iter().copied());
        is_chosen[block] = !search.preorder[1..].iter().any(|&(it, _)| is_chosen[it]);
        is_chosen[block]
    }));
    exits
}
