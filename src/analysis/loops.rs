//! Loops and cycles, as LLVM's `MachineLoopInfo` and `MachineCycleInfo` find them.
//!
//! Both come from one method. Take each possible header, innermost first, and walk backwards from
//! the edges that return to it, stepping over the loops that are already known. A natural loop
//! counts the edges from blocks that its header dominates, and so has one entry. A cycle counts
//! those from below its header in a depth-first search, and may have several.

use super::graph::DepthFirstSearch;
use super::table::PerBlock;
use super::{Dominators, Graph};
use crate::model::BlockId;
use crate::target::machine::ids;

ids! {
    /// One of some [`Loops`].
    LoopId,
}

/// The natural loops of a function, or its cycles, nested in a forest.
#[derive(Clone, Debug)]
pub struct Loops {
    /// An inner loop comes before its parent.
    loops: Vec<Loop>,
    innermost: PerBlock<Option<LoopId>>,
}

#[derive(Clone, Debug, Default)]
struct Loop {
    /// The first is its header.
    entries: Vec<BlockId>,
    /// The blocks that belong to no inner loop.
    own_blocks: Vec<BlockId>,
    parent: Option<LoopId>,
    children: Vec<LoopId>,
    depth: u32,
}

impl Loops {
    /// The natural loops: those that can be entered only at their header.
    pub fn natural(graph: &Graph, dominators: &Dominators) -> Self {
        let headers = dominators.bottom_up().iter().copied();
        Self::find(graph, headers, |block, header| dominators.dominates(header, block))
    }

    /// All cycles, irreducible ones too.
    pub fn cycles(graph: &Graph) -> Self {
        let search = Self::cycle_search(graph);
        let headers = search.preorder.iter().rev().map(|&(block, _)| block);
        Self::find(graph, headers, |block, header| search.is_under(block, header))
    }

    /// Which entry becomes a header depends on the order, and LLVM takes the last edge first.
    pub(super) fn cycle_search(graph: &Graph) -> DepthFirstSearch {
        let mut search = graph.search();
        let last_first = |block| graph.successors(block).iter().rev().copied();
        graph.entry().inspect(|&entry| search.run(entry, last_first));
        search
    }

    /// Every loop, each before the one around it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        (0..self.loops.len()).map(LoopId::new)
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id.index()].depth)
    }

    /// The loop just around `id`.
    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.loops[id.index()].parent
    }

    /// The block that every round passes through.
    pub fn header(&self, id: LoopId) -> BlockId {
        self.entries(id)[0]
    }

    /// Its blocks that can be reached from outside, the header first.
    pub fn entries(&self, id: LoopId) -> &[BlockId] {
        &self.loops[id.index()].entries
    }

    /// Whether it holds `block`, perhaps in an inner loop.
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        std::iter::successors(self.innermost(block), |&it| self.parent(it)).any(|it| it == id)
    }

    /// Its blocks and those of its inner loops, the header first.
    pub fn blocks(&self, id: LoopId) -> Vec<BlockId> {
        let (mut blocks, mut pending) = (Vec::new(), vec![id]);
        while let Some(next) = pending.pop() {
            blocks.extend(&self.loops[next.index()].own_blocks);
            pending.extend(&self.loops[next.index()].children);
        }
        blocks
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self.header(id) == block)
    }

    fn find(
        graph: &Graph,
        headers: impl Iterator<Item = BlockId>,
        is_under: impl Fn(BlockId, BlockId) -> bool,
    ) -> Self {
        let (mut loops, mut innermost) = (Vec::<Loop>::new(), graph.table::<Option<LoopId>>());
        // For each loop, one around it or else itself.
        let mut outer = Vec::new();
        for header in headers {
            let sources = |block| graph.predecessors(block).iter().copied();
            let inside = |block| sources(block).filter(|&it| is_under(it, header));
            let is_entry =
                |block| sources(block).any(|it| graph.is_reachable(it) && !is_under(it, header));
            let mut pending: Vec<_> = inside(header).collect();
            if pending.is_empty() {
                continue;
            }
            let id = LoopId::new(loops.len());
            let mut found =
                Loop { entries: vec![header], own_blocks: vec![header], ..Loop::default() };
            outer.push(id);
            innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                let entries = match innermost[block].map(|inner| outermost(&mut outer, inner)) {
                    Some(inner) if inner == id => continue,
                    Some(inner) => {
                        (outer[inner.index()], loops[inner.index()].parent) = (id, Some(id));
                        found.children.push(inner);
                        &loops[inner.index()].entries[..]
                    }
                    None => {
                        innermost[block] = Some(id);
                        found.own_blocks.push(block);
                        &[block]
                    }
                };
                pending.extend(entries.iter().flat_map(|&entry| inside(entry)));
                found.entries.extend(entries.iter().filter(|&&entry| is_entry(entry)));
            }
            loops.push(found);
        }
        for index in (0..loops.len()).rev() {
            loops[index].depth = 1 + loops[index].parent.map_or(0, |it| loops[it.index()].depth);
        }
        Self { loops, innermost }
    }
}

/// Shortens the way as it goes, which keeps deep nests from costing their depth each time.
fn outermost(outer: &mut [LoopId], mut id: LoopId) -> LoopId {
    while outer[id.index()] != id {
        outer[id.index()] = outer[outer[id.index()].index()];
        id = outer[id.index()];
    }
    id
}
