//! Numbers for the places in a function, in layout order.

use std::ops::Range;

use super::table::{PerBlock, PerInstruction};
use crate::model::{BlockId, Function, InstId};

/// A place in a function. Later places in the layout compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(u32);

/// The moments of one instruction or bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// Just before the instruction.
    Before,
    /// While the instruction reads its inputs. Its early clobbers are already written.
    Reading,
    /// While the instruction writes its defs, dead ones included.
    Writing,
    /// Just after the instruction: the same point as `Before` of the next.
    After,
}

/// [`Moment::After`] is the next instruction's.
const STRIDE: u32 = 3;

impl Point {
    /// A small number for a side table.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The last point of a range that ends here.
    pub(crate) fn previous(self) -> Self {
        Self(self.0 - 1)
    }

    pub(super) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// That moment of the instruction that this point is in or before.
    pub(super) fn at(self, moment: Moment) -> Self {
        Self(self.0 - self.0 % STRIDE + moment as u32)
    }
}

/// The points of a function. The instructions of a bundle share theirs.
#[derive(Clone, Debug)]
pub struct Points {
    /// Each stride's block, and its instruction unless it is the block's end.
    strides: Vec<(BlockId, Option<InstId>)>,
    /// The strides of debug instructions, in order.
    debug: Vec<u32>,
    instructions: PerInstruction<u32>,
    blocks: PerBlock<Range<u32>>,
}

impl Points {
    pub(super) fn new(function: &Function) -> Self {
        let (mut instructions, mut blocks) =
            (PerInstruction::new(function), PerBlock::new(function));
        let mut strides =
            Vec::with_capacity(function.instruction_index_limit() + function.block_index_limit());
        let mut debug = Vec::new();
        for block in function.blocks() {
            let first = strides.len();
            for id in function.instructions_in(block) {
                if !function.is_bundled(id) || strides.len() == first {
                    debug.extend(function[id].is_debug().then_some(strides.len() as u32));
                    strides.push((block, Some(id)));
                }
                instructions[id] = (strides.len() as u32 - 1) * STRIDE;
            }
            blocks[block] = first as u32 * STRIDE..strides.len() as u32 * STRIDE;
            strides.push((block, None));
        }
        Self { strides, debug, instructions, blocks }
    }

    /// A moment of the instruction `id`.
    pub fn of(&self, id: InstId, moment: Moment) -> Point {
        Point(self.instructions[id]).at(moment)
    }

    /// The place before all of `block`, its PHIs included.
    pub fn start(&self, block: BlockId) -> Point {
        Point(self.blocks[block].start)
    }

    /// The place after all of `block`.
    pub fn end(&self, block: BlockId) -> Point {
        Point(self.blocks[block].end)
    }

    /// The block of `point`.
    pub fn block(&self, point: Point) -> BlockId {
        self.strides[(point.0 / STRIDE) as usize].0
    }

    /// The instruction or bundle that `point` is in or just before, unless it is a block's end.
    pub fn instruction(&self, point: Point) -> Option<InstId> {
        self.strides[(point.0 / STRIDE) as usize].1
    }

    /// The instructions of `block` that stand alone or open a bundle.
    pub(crate) fn bundles(&self, block: BlockId) -> impl Iterator<Item = InstId> + Clone {
        let Range { start, end } = self.blocks[block];
        self.strides[(start / STRIDE) as usize..(end / STRIDE) as usize]
            .iter()
            .filter_map(|it| it.1)
    }

    /// How many instructions and bundles lie from `from` up to `to`, in one block. Debug
    /// instructions do not count.
    pub(super) fn distance(&self, from: Point, to: Point) -> usize {
        let rank = |point: Point| {
            let stride = point.0 / STRIDE;
            stride as usize - self.debug.partition_point(|&it| it < stride)
        };
        rank(to) - rank(from)
    }

    /// One more than the highest index.
    pub(super) fn count(&self) -> usize {
        self.strides.len() * STRIDE as usize
    }
}
