//! Adding, moving and removing a function's instructions, blocks and edges.

use super::chain::Ends;
use super::function::{BlockNode, LineNode};
use super::layout::{Comment, Line};
use super::usage::{lowest_gap, number_above};
use super::{
    Block, BlockHeader, BlockId, BodyItem, Function, InstId, Instruction, Statement, Successor,
};

/// A place for an instruction.
///
/// A place between two instructions of one bundle is inside that bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// Just before this instruction, below any comment above it.
    Before(InstId),
    /// Just after this instruction.
    After(InstId),
    /// Before all instructions of this block.
    Start(BlockId),
    /// After all instructions of this block.
    End(BlockId),
}

impl Function {
    /// Inserts `instruction`.
    ///
    /// # Panics
    /// If `at` is relative to an instruction that has been removed.
    pub fn insert(&mut self, at: Position, instruction: Instruction) -> InstId {
        let statement = Statement { instruction, opens_bundle: false, is_bundled: false };
        let line = Line::of(BodyItem::Statement(statement));
        let id = InstId(self.lines.add(LineNode { line, block: None }));
        self.place(id, at);
        id
    }

    /// Moves the instruction `id` with its trailing comment, or puts a removed one back.
    ///
    /// # Panics
    /// If `to` is relative to an instruction that has been removed.
    pub fn move_to(&mut self, id: InstId, to: Position) {
        if to != Position::Before(id) && to != Position::After(id) {
            self.remove(id);
            self.place(id, to);
        }
    }

    /// Takes the instruction `id` out of its block. Comment lines around it stay.
    pub fn remove(&mut self, id: InstId) {
        let next_member = self.next_instruction(id).filter(|&next| self.is_bundled(next));
        let was_bundled = std::mem::take(&mut self.statement_mut(id).is_bundled);
        // Looking back walks over the comments of all that was removed before, so few removals do.
        let new_end_of_bundle = match (was_bundled, next_member) {
            (false, Some(next)) => {
                self.statement_mut(next).is_bundled = false;
                Some(next)
            }
            (true, None) => self.previous_instruction(id),
            _ => None,
        };
        self.mend_braces([Some(id)]);
        self.unlink_line(id.0);
        self.mend_braces([new_end_of_bundle]);
    }

    /// Inserts a comment line for each line of `text`.
    pub fn insert_comment(&mut self, at: Position, text: &str) {
        let (block, mut previous) = self.resolve(at);
        for line in Line::comments(text) {
            previous = Some(self.insert_line(block, previous, line));
        }
    }

    /// Sets or removes the comment that ends the line of `id`.
    pub fn set_trailing_comment(&mut self, id: InstId, text: Option<&str>) {
        self.lines[id.0].line.set_remark(text.map(|text| Comment::new(&format!(" {text}"))));
    }

    /// Appends an empty block with an unused number.
    pub fn add_block(&mut self) -> BlockId {
        let numbers = || self.blocks().map(|block| self[block].header.number);
        let above = self.next_block_number.or_else(|| number_above(numbers()));
        let number = above.unwrap_or_else(|| lowest_gap(numbers()));
        let block = self.push_block(Block::new(BlockHeader::new(number)));
        self.next_block_number = above.and_then(|number| number.checked_add(1));
        block
    }

    /// Lays `block` out after `previous`, or first for `None`. This also puts a removed one back.
    ///
    /// # Panics
    /// If `previous` has been removed.
    pub fn move_block(&mut self, block: BlockId, previous: Option<BlockId>) {
        if previous == Some(block) {
            return;
        }
        let has_a_place = previous.is_none_or(|previous| self.blocks[previous.0].is_linked);
        assert!(has_a_place, "{previous:?} has been removed");
        if !self.blocks[block.0].is_linked {
            self.next_block_number = None;
            self.register_counter.forget();
        }
        self.remove_block(block);
        self.blocks.link(&mut self.order, previous.map(|previous| previous.0), block.0);
        self.blocks[block.0].is_linked = true;
    }

    /// Takes `block` and its lines out of the function. Edges and branches to it stay.
    pub fn remove_block(&mut self, block: BlockId) {
        if std::mem::take(&mut self.blocks[block.0].is_linked) {
            self.blocks.unlink(&mut self.order, block.0);
        }
    }

    /// Moves `first` and all that follows it to a new block, which takes over the edges and which
    /// the old block falls through to. Live-ins and the PHIs of successors are left to the caller.
    ///
    /// # Panics
    /// If `first` has been removed.
    pub fn split_block(&mut self, first: InstId) -> BlockId {
        let (old, _) = self.resolve(Position::Before(first));
        let new = self.add_block();
        self.move_block(new, Some(old));
        self.set_bundled(first, false);
        for index in self.lines.forwards(Some(first.0)).collect::<Vec<_>>() {
            self.unlink_line(index);
            self.link_line(new, self.blocks[new.0].lines.last, index);
        }
        self.blocks[new.0].block.successors = self.blocks[old.0].block.successors.take();
        self.add_edge(old, new, None);
        new
    }

    /// Lists `to` among the successors of `from`, which llc then no longer guesses.
    pub fn add_edge(&mut self, from: BlockId, to: BlockId, probability: Option<u32>) {
        let edge = Successor { probability, ..Successor::new(self[to].reference()) };
        self.blocks[from.0].block.successors.get_or_insert_default().push(edge);
    }

    /// Takes `to` out of the listed successors of `from`.
    pub fn remove_edge(&mut self, from: BlockId, to: BlockId) {
        let number = self[to].header.number;
        if let Some(edges) = &mut self.blocks[from.0].block.successors {
            edges.retain(|edge| edge.block.number != number);
        }
    }

    /// Calls `edit` on every instruction, in layout order.
    pub(crate) fn edit_instructions(&mut self, mut edit: impl FnMut(&mut Instruction)) {
        for id in self.instructions().collect::<Vec<_>>() {
            edit(&mut self[id]);
        }
    }

    /// Shows `keep` every line of `block`, and removes the comments and blank lines that it refuses.
    pub(crate) fn retain_layout(
        &mut self,
        block: BlockId,
        mut keep: impl FnMut(&Line<BodyItem>) -> bool,
    ) {
        for index in self.lines.forwards(self.blocks[block.0].lines.first).collect::<Vec<_>>() {
            let line = &self.lines[index].line;
            if !keep(line) && (line.is_blank() || line.comment().is_some()) {
                self.unlink_line(index);
            }
        }
    }

    /// Removes the comments at the ends of the lines of `block` for which `keep` is false.
    pub(crate) fn retain_remarks(&mut self, block: BlockId, mut keep: impl FnMut(&str) -> bool) {
        for index in self.lines.forwards(self.blocks[block.0].lines.first).collect::<Vec<_>>() {
            let line = &mut self.lines[index].line;
            if line.remark().is_some_and(|remark| !keep(remark.as_str())) {
                line.set_remark(None);
            }
        }
    }

    pub(crate) fn push_block(&mut self, block: Block) -> BlockId {
        let node = BlockNode { block, lines: Ends::default(), is_linked: true };
        let index = self.blocks.append(&mut self.order, node);
        self.next_block_number = None;
        BlockId(index)
    }

    /// Appends a line as it is: keeping braces balanced is the caller's job.
    #[inline(always)]
    pub(crate) fn push_line(&mut self, block: BlockId, line: Line<BodyItem>) {
        self.lines.append(&mut self.blocks[block.0].lines, LineNode { line, block: Some(block) });
    }

    pub(crate) fn reserve_lines(&mut self, count: usize) {
        self.lines.reserve(count);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.blocks.shrink_to_fit();
        self.lines.shrink_to_fit();
    }

    fn place(&mut self, id: InstId, at: Position) {
        let (block, previous) = self.resolve(at);
        self.link_line(block, previous, id.0);
        let in_bundle = self.next_instruction(id).is_some_and(|next| self.is_bundled(next));
        self.statement_mut(id).is_bundled = in_bundle;
        self.mend_braces([self.previous_instruction(id), Some(id)]);
        self.watch_registers_of(id);
    }

    /// The block of `at`, and the line that a new one follows there.
    fn resolve(&self, at: Position) -> (BlockId, Option<u32>) {
        let home = |id| self.block_of(id).unwrap_or_else(|| panic!("{id:?} has been removed"));
        match at {
            Position::Before(id) => (home(id), self.lines.previous(id.0)),
            Position::After(id) => (home(id), Some(self.closing_brace(id).unwrap_or(id.0))),
            Position::Start(block) => match self.instructions_in(block).next() {
                Some(first) => self.resolve(Position::Before(first)),
                None => self.resolve(Position::End(block)),
            },
            Position::End(block) => match self.last_instruction(block) {
                Some(last) => self.resolve(Position::After(last)),
                None => {
                    let mut lines = self.lines.backwards(self.blocks[block.0].lines.last);
                    (block, lines.find(|&index| !self.lines[index].line.is_blank()))
                }
            },
        }
    }

    pub(super) fn insert_line(
        &mut self,
        block: BlockId,
        previous: Option<u32>,
        line: Line<BodyItem>,
    ) -> u32 {
        let index = self.lines.add(LineNode { line, block: None });
        self.link_line(block, previous, index);
        index
    }

    fn link_line(&mut self, block: BlockId, previous: Option<u32>, index: u32) {
        self.lines.link(&mut self.blocks[block.0].lines, previous, index);
        self.lines[index].block = Some(block);
    }

    pub(super) fn unlink_line(&mut self, index: u32) {
        if let Some(block) = self.lines[index].block.take() {
            self.lines.unlink(&mut self.blocks[block.0].lines, index);
        }
    }
}
