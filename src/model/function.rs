//! Machine functions: what they hold, and walking them. Editing is in `edit` and `cursor`.

use std::any::Any;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::chain::{Arena, Ends};
use super::layout::{DocumentMarkers, Item, Line};
use super::usage::RegisterCounter;
use super::yaml::{Map, Member, Value};
use super::{Block, Instruction, Name, Origin, Span};

/// An instruction of one function. It stays valid through every edit, removal included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstId(pub(super) u32);

/// A block of one function. It stays valid through every edit, and is not the block's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub(super) u32);

impl InstId {
    /// A small number for a side table, which [`Function::instruction_with_index`] turns back.
    pub fn index(self) -> u32 {
        self.0
    }
}

impl BlockId {
    /// A small number for a side table, which [`Function::block_with_index`] turns back.
    pub fn index(self) -> u32 {
        self.0
    }
}

/// A machine function: the keys of its YAML document, and its body.
///
/// Index it with an [`InstId`] or a [`BlockId`] to read or edit that item. An id from another
/// function is a bug in the caller, and may panic.
#[derive(Clone)]
pub struct Function {
    pub(crate) properties: Map,
    /// The body's lines before its first block.
    pub(crate) preamble: Vec<Line<BodyItem>>,
    pub(super) blocks: Arena<BlockNode>,
    pub(super) order: Ends,
    pub(super) lines: Arena<LineNode>,
    pub(super) register_counter: RegisterCounter,
    /// Above every block number, unless a header has been edited since it was worked out.
    pub(super) next_block_number: Option<u32>,
    /// An edit is under way whose caller sees to the entries that name calls by position.
    pub(super) leaves_call_sites: bool,
    pub(crate) fences: DocumentMarkers,
    pub(crate) origin: Origin,
    pub(crate) source: BodySource,
}

/// The text that a function was parsed from.
#[derive(Clone, Default)]
pub(crate) struct BodySource {
    /// The whole file, which every span refers to.
    pub text: Option<Arc<String>>,
    /// The indentation of the body's first line, which YAML demands of all the others.
    pub indent: Option<usize>,
    /// Its YAML has no line for each item, so the text can be reused only as a whole.
    pub is_kept_whole: bool,
    /// The first two of several `body` keys.
    pub repeated_body: Option<[Span; 2]>,
    /// The text is a dump, and so no spelling in it is worth keeping.
    pub is_dump: bool,
    pub has_syntax_errors: bool,
    /// Set if the function is only a [stub](Function::stub), to what was noted of the whole.
    pub summary: Option<Arc<dyn Summary>>,
}

/// What a layer above the model notes of a function before it becomes a stub.
pub(crate) trait Summary: Any + Send + Sync + RefUnwindSafe {}

impl BodySource {
    /// The text, if the printer may take lines from it.
    pub(crate) fn reusable(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| !self.is_dump).map(String::as_str)
    }
}

#[derive(Clone, Debug)]
pub(super) struct BlockNode {
    pub block: Block,
    pub lines: Ends,
    pub is_linked: bool,
}

#[derive(Clone, Debug)]
pub(super) struct LineNode {
    pub line: Line<BodyItem>,
    pub block: Option<BlockId>,
}

/// What a line of a block can hold, besides a comment.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BodyItem {
    Statement(Statement),
    /// Where a `successors:` line stands. The block holds the list, since several lines add up.
    Successors,
    /// Where a `liveins:` line stands.
    LiveIns,
    /// `}`
    BundleEnd,
}

/// An instruction with its place in a bundle.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statement {
    pub instruction: Instruction,
    /// It ends in `{`.
    pub opens_bundle: bool,
    /// It stands between braces.
    pub is_bundled: bool,
}

/// A line of a block that says something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry<'a> {
    /// An instruction.
    Instruction(InstId),
    /// A comment line: its text after the `;`, and where the line was parsed from.
    Comment(&'a str, Option<Span>),
    /// A line that did not parse: its text, and where it was.
    Error(&'a str, Option<Span>),
}

impl Function {
    /// A function with a name and nothing else.
    pub fn new(name: impl Into<Name>) -> Self {
        Self::with_properties(Map::from_iter([("name", Value::String(name.into()))]))
    }

    pub(crate) fn with_properties(properties: Map) -> Self {
        Self {
            properties,
            preamble: Vec::new(),
            blocks: Arena::default(),
            order: Ends::default(),
            lines: Arena::default(),
            register_counter: RegisterCounter::default(),
            next_block_number: None,
            leaves_call_sites: false,
            fences: DocumentMarkers::both(),
            origin: Origin::default(),
            source: BodySource::default(),
        }
    }

    /// What stands for it in a large module until it is [loaded](Self::load) again: its name, and
    /// how its document is laid out.
    pub(crate) fn stub(&self, summary: Arc<dyn Summary>) -> Self {
        let members = self.properties.0.lines.iter().filter(|line| line.value().is_some());
        let is_named = |member: &Member| matches!(member.key(), "name" | "body");
        let kept =
            members.enumerate().filter(|(at, it)| *at == 0 || it.value().is_some_and(is_named));
        let mut stub = Self::with_properties(Map::default());
        stub.properties.0.lines.extend(kept.map(|(_, line)| line.clone()));
        Self {
            fences: self.fences.clone(),
            origin: self.origin,
            source: BodySource { summary: Some(summary), ..self.source.clone() },
            ..stub
        }
    }

    /// The source text of the function's document, if the function has kept its file.
    pub(crate) fn text(&self) -> Option<&str> {
        self.source.text.as_ref()?.get(self.span()?.range())
    }

    pub(crate) fn is_stub(&self) -> bool {
        self.source.summary.is_some()
    }

    /// Its name, which is empty if the `name` key is missing.
    pub fn name(&self) -> Name {
        self.properties.text("name").unwrap_or_else(|| "".into())
    }

    /// Where its document was parsed from, `---` and `...` included.
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }

    /// Its blocks, in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + Clone {
        debug_assert!(!self.is_stub(), "a stub must be loaded first");
        self.blocks.forwards(self.order.first).map(BlockId)
    }

    /// The block laid out after `block`, which that one may fall through to.
    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks.next(block.0).map(BlockId)
    }

    /// The block laid out before `block`.
    pub fn previous_block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks.previous(block.0).map(BlockId)
    }

    /// The block `bb.number`. This searches, so build a map to look up many.
    pub fn block_numbered(&self, number: u32) -> Option<BlockId> {
        self.blocks().find(|&block| self[block].header.number == number)
    }

    /// Each block by its number. Of several with one number, llc and this take the first.
    pub(crate) fn blocks_by_number(&self) -> FxHashMap<u32, BlockId> {
        let mut numbered = FxHashMap::with_capacity_and_hasher(self.blocks.len(), FxBuildHasher);
        self.blocks().for_each(|it| _ = numbered.entry(self[it].header.number).or_insert(it));
        numbered
    }

    pub(crate) fn block_index_limit(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn instruction_index_limit(&self) -> usize {
        self.lines.len()
    }

    /// The text and the place of each line of its body that did not parse.
    pub(crate) fn bad_lines(&self) -> impl Iterator<Item = (&str, Option<Span>)> {
        fn error<T>(line: &Line<T>) -> Option<(&str, Option<Span>)> {
            if let Item::Error(text) = line.item() {
                Some((text, line.origin.span()))
            } else {
                None
            }
        }
        let in_block = |it: BlockId| {
            error(&self[it].line).into_iter().chain(self.lines_in(it).filter_map(error))
        };
        self.preamble.iter().filter_map(error).chain(self.blocks().flat_map(in_block))
    }

    /// The block whose id has that [`index`](BlockId::index), unless it has been removed.
    pub fn block_with_index(&self, index: u32) -> Option<BlockId> {
        self.blocks.get(index)?.is_linked.then_some(BlockId(index))
    }

    /// The instruction whose id has that [`index`](InstId::index), unless it has been removed.
    pub fn instruction_with_index(&self, index: u32) -> Option<InstId> {
        self.block_with_index(self.lines.get(index)?.block?.0)?;
        self.only_instructions(std::iter::once(index)).next()
    }

    /// Every instruction in layout order, bundle members included.
    pub fn instructions(&self) -> impl Iterator<Item = InstId> + Clone {
        // As `flat_map` would, at a third of the cost. Every analysis and rule starts here.
        let (mut blocks, mut line) = (self.blocks(), None);
        self.only_instructions(std::iter::from_fn(move || {
            loop {
                match line {
                    Some(index) => {
                        line = self.lines.next(index);
                        return Some(index);
                    }
                    None => line = self.blocks[blocks.next()?.0].lines.first,
                }
            }
        }))
    }

    /// The instructions of `block`, bundle members included.
    pub fn instructions_in(&self, block: BlockId) -> impl Iterator<Item = InstId> + Clone {
        self.only_instructions(self.lines.forwards(self.blocks[block.0].lines.first))
    }

    /// The last instruction of `block`.
    pub fn last_instruction(&self, block: BlockId) -> Option<InstId> {
        self.only_instructions(self.lines.backwards(self.blocks[block.0].lines.last)).next()
    }

    /// The instruction after `id` in its block.
    pub fn next_instruction(&self, id: InstId) -> Option<InstId> {
        self.only_instructions(self.lines.forwards(self.lines.next(id.0))).next()
    }

    /// The instruction before `id` in its block.
    pub fn previous_instruction(&self, id: InstId) -> Option<InstId> {
        self.only_instructions(self.lines.backwards(self.lines.previous(id.0))).next()
    }

    /// The block that holds `id`, unless the instruction has been removed.
    pub fn block_of(&self, id: InstId) -> Option<BlockId> {
        self.lines[id.0].block
    }

    /// The instructions, comments and bad lines of `block`, in order.
    pub fn entries(&self, block: BlockId) -> impl Iterator<Item = Entry<'_>> {
        self.lines.forwards(self.blocks[block.0].lines.first).filter_map(|index| {
            let line = &self.lines[index].line;
            match line.item() {
                Item::Value(BodyItem::Statement(_)) => Some(Entry::Instruction(InstId(index))),
                Item::Comment(comment) => {
                    Some(Entry::Comment(comment.as_str(), line.origin.span()))
                }
                Item::Error(text) => Some(Entry::Error(text, line.origin.span())),
                _ => None,
            }
        })
    }

    /// Where the line of `id` was parsed from. Unlike the instruction's own span, this refers to the
    /// module's text even after the instruction has been replaced.
    pub fn line_span(&self, id: InstId) -> Option<Span> {
        self.lines[id.0].line.origin.span()
    }

    /// The text after the `;` that ends the line of `id`.
    pub fn trailing_comment(&self, id: InstId) -> Option<&str> {
        self.lines[id.0].line.remark().map(|remark| remark.as_str())
    }

    pub(crate) fn lines_in(&self, block: BlockId) -> impl Iterator<Item = &Line<BodyItem>> + Clone {
        self.lines.forwards(self.blocks[block.0].lines.first).map(|index| &self.lines[index].line)
    }

    fn only_instructions(
        &self,
        lines: impl Iterator<Item = u32> + Clone,
    ) -> impl Iterator<Item = InstId> + Clone {
        lines
            .filter(|&index| matches!(self.body_item(index), Some(BodyItem::Statement(_))))
            .map(InstId)
    }

    #[inline]
    pub(super) fn body_item(&self, index: u32) -> Option<&BodyItem> {
        self.lines[index].line.value()
    }

    #[inline]
    pub(super) fn statement(&self, id: InstId) -> &Statement {
        match self.body_item(id.0) {
            Some(BodyItem::Statement(statement)) => statement,
            _ => panic!("{id:?} belongs to another function"),
        }
    }

    pub(super) fn statement_mut(&mut self, id: InstId) -> &mut Statement {
        match self.lines[id.0].line.value_mut() {
            Some(BodyItem::Statement(statement)) => statement,
            _ => panic!("{id:?} belongs to another function"),
        }
    }

    fn statements_in(&self, block: BlockId) -> impl Iterator<Item = &Statement> {
        self.instructions_in(block).map(|id| self.statement(id))
    }
}

impl Index<InstId> for Function {
    type Output = Instruction;

    #[inline]
    fn index(&self, id: InstId) -> &Instruction {
        &self.statement(id).instruction
    }
}

impl IndexMut<InstId> for Function {
    fn index_mut(&mut self, id: InstId) -> &mut Instruction {
        self.watch_registers_of(id);
        &mut self.statement_mut(id).instruction
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.0].block
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        self.next_block_number = None;
        &mut self.blocks[id.0].block
    }
}

impl Function {
    fn has_blocks_of(&self, other: &Self) -> bool {
        let same_block = |(a, b): (BlockId, BlockId)| {
            self[a] == other[b] && self.statements_in(a).eq(other.statements_in(b))
        };
        self.blocks().count() == other.blocks().count()
            && self.blocks().zip(other.blocks()).all(same_block)
    }

    /// Whether the two have the same blocks, constants and jump tables. Their frames may differ.
    pub(crate) fn has_code_of(&self, other: &Self) -> bool {
        let is_same = |key| self.properties.get(key) == other.properties.get(key);
        self.has_blocks_of(other) && is_same("constants") && is_same("jumpTable")
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.properties == other.properties && self.has_blocks_of(other)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with_statements = |id| (&self[id], self.statements_in(id).collect::<Vec<_>>());
        let blocks: Vec<_> = self.blocks().map(with_statements).collect();
        f.debug_struct("Function")
            .field("properties", &self.properties)
            .field("blocks", &blocks)
            .finish()
    }
}
