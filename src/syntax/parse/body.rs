//! Gathers a body's lines into blocks and bundles.

use std::ops::Range;

use super::line::{BodyLine, Content, LineReader, skip_spaces};
use super::{SYNTAX, line_end};
use crate::Diagnostic;
use crate::model::layout::{Item, Line};
use crate::model::name::is_name;
use crate::model::weights;
use crate::model::{
    Block, BlockHeader, BlockId, BodyItem, Function, Name, Origin, Span, Statement,
};
use crate::support::sort;

/// Each `successors:` line scales the weights of all those before it.
const MAX_SUCCESSOR_LINES: usize = 256;

/// The function's stack objects whose names llc prints without the quotes that they need.
pub(crate) fn odd_stack_names(function: &Function) -> Vec<(u32, Name)> {
    let named = function.properties.records("stack").filter_map(|(entry, _)| {
        let is_odd = |name: &Name| !is_name(name) && !name.contains(['\n', '\r', '"']);
        Some((entry.int("id")?, entry.text("name").filter(is_odd)?))
    });
    let mut names: Vec<_> = named.collect();
    sort::ascending(&mut names);
    names
}

pub(crate) fn read(
    text: &str,
    body: Range<usize>,
    function: &mut Function,
    errors: &mut Vec<Diagnostic>,
) {
    let (text, odd_names) = (&text[..body.end], odd_stack_names(function));
    function.reserve_lines(memchr::memchr_iter(b'\n', &text.as_bytes()[body.start..]).count());
    let mut reader = LineReader::new(text, &odd_names);
    let mut blocks = Blocks {
        text,
        // A fragment of a dump comes with a block for its first instructions.
        block: function.blocks().last(),
        function,
        errors,
        has_instructions: false,
        successor_lines: 0,
        bundle: None,
        has_strays: false,
    };
    let mut start = body.start;
    while start < text.len() {
        start = match reader.read(start).and_then(|line| blocks.add(start, line)) {
            Ok(end) => end,
            Err(error) => blocks.add_bad_line(start, error),
        };
    }
    blocks.end_block();
    function.shrink_to_fit();
}

struct Blocks<'a> {
    text: &'a str,
    function: &'a mut Function,
    errors: &'a mut Vec<Diagnostic>,
    block: Option<BlockId>,
    has_instructions: bool,
    successor_lines: usize,
    bundle: Option<OpenBundle>,
    /// A line before the first block has been reported, which is said only once.
    has_strays: bool,
}

struct OpenBundle {
    opened_at: Span,
    has_members: bool,
}

impl Blocks<'_> {
    /// Adds the line at `start`, and returns where the next one starts.
    #[inline(always)]
    fn add(&mut self, start: usize, line: BodyLine) -> Result<usize, Diagnostic> {
        let BodyLine { content, mut remark, end } = line;
        let origin = Origin::new(start, end);
        let item = match (content, self.block) {
            (Content::Empty, _) => remark.take().map_or(Item::Blank, Item::Comment),
            (Content::Header(header), _) => {
                self.begin_block(header, Line::from_parts(Item::Value(()), remark, origin));
                return Ok(end);
            }
            (_, None) => {
                let error = self
                    .error(start..end, "expected a block label, such as `bb.0:`, before this line");
                if !std::mem::replace(&mut self.has_strays, true) {
                    self.errors.push(error);
                }
                return Ok(self.keep_as_text(start, end));
            }
            (Content::Successors(_) | Content::LiveIns(_), _) if self.has_instructions => {
                return Err(
                    self.error(start..end, "this list must come before the block's instructions")
                );
            }
            (Content::Successors(_), _) if self.successor_lines == MAX_SUCCESSOR_LINES => {
                let message = format!("a block is limited to {MAX_SUCCESSOR_LINES} such lines");
                return Err(self.error(start..end, &message));
            }
            (Content::Successors(edges), Some(block)) => {
                self.successor_lines += 1;
                weights::append(self.function[block].successors.get_or_insert_default(), edges);
                Item::Value(BodyItem::Successors)
            }
            (Content::LiveIns(registers), Some(block)) => {
                self.function[block].live_ins.extend(registers);
                Item::Value(BodyItem::LiveIns)
            }
            (Content::Instruction { instruction, opens_bundle }, _) => {
                let is_bundled = self.note_instruction(start..end, opens_bundle)?;
                Item::Value(BodyItem::Statement(Statement {
                    instruction,
                    opens_bundle,
                    is_bundled,
                }))
            }
            (Content::BundleEnd, _) => {
                let bundle = self
                    .bundle
                    .take()
                    .ok_or_else(|| self.error(start..end, "this `}` closes no bundle"))?;
                if !bundle.has_members {
                    self.errors.push(Diagnostic::error(
                        SYNTAX,
                        bundle.opened_at,
                        "expected an instruction between `{` and `}`",
                    ));
                }
                Item::Value(BodyItem::BundleEnd)
            }
        };
        self.push(Line::from_parts(item, remark, origin));
        Ok(end)
    }

    /// Returns whether the instruction is inside a bundle.
    fn note_instruction(
        &mut self,
        line: Range<usize>,
        opens_bundle: bool,
    ) -> Result<bool, Diagnostic> {
        self.has_instructions = true;
        match (&mut self.bundle, opens_bundle) {
            (Some(outer), true) => {
                let opened_at = outer.opened_at;
                Err(self
                    .error(line, "bundles cannot be nested")
                    .with_related(opened_at, "this one is still open"))
            }
            (Some(bundle), false) => {
                bundle.has_members = true;
                Ok(true)
            }
            (None, _) => {
                self.bundle = opens_bundle
                    .then(|| OpenBundle { opened_at: self.trimmed(line), has_members: false });
                Ok(false)
            }
        }
    }

    /// Keeps a line that did not parse. What can still be seen of it spares follow-on errors.
    fn add_bad_line(&mut self, start: usize, error: Diagnostic) -> usize {
        let end = line_end(self.text, error.span().start().max(start));
        self.errors.push(error);
        let written = self.text[start..end].trim_ascii();
        let digits = written
            .strip_prefix("bb.")
            .and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
        if let Some(number) = digits.and_then(|digits| digits.parse().ok()) {
            let line = Line::parsed(Item::Error(self.text[start..end].into()), start, end);
            self.begin_block(BlockHeader::new(number), line);
            return end;
        }
        self.has_strays |= self.block.is_none();
        match &mut self.bundle {
            Some(_) if written.ends_with('}') => self.bundle = None,
            Some(bundle) => bundle.has_members = true,
            None if written.ends_with('{') => {
                self.bundle =
                    Some(OpenBundle { opened_at: self.trimmed(start..end), has_members: true });
            }
            None => {}
        }
        self.keep_as_text(start, end)
    }

    fn keep_as_text(&mut self, start: usize, end: usize) -> usize {
        self.push(Line::parsed(Item::Error(self.text[start..end].into()), start, end));
        end
    }

    #[inline(always)]
    fn push(&mut self, line: Line<BodyItem>) {
        match self.block {
            Some(block) => self.function.push_line(block, line),
            None => self.function.preamble.push(line),
        }
    }

    fn begin_block(&mut self, header: BlockHeader, line: Line<()>) {
        self.end_block();
        self.block = Some(self.function.push_block(Block { line, ..Block::new(header) }));
        (self.has_instructions, self.successor_lines) = (false, 0);
    }

    fn end_block(&mut self) {
        if let Some(bundle) = self.bundle.take() {
            let error = Diagnostic::error(
                SYNTAX,
                bundle.opened_at,
                "expected `}` before the end of the block",
            );
            self.errors.push(error.with_label("this bundle is never closed"));
        }
    }

    fn error(&self, line: Range<usize>, message: &str) -> Diagnostic {
        Diagnostic::error(SYNTAX, self.trimmed(line), message)
    }

    fn trimmed(&self, line: Range<usize>) -> Span {
        let start = skip_spaces(self.text, line.start);
        Span::new(start, start + self.text[start..line.end].trim_ascii_end().len())
    }
}
