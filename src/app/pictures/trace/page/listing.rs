//! A stage's text, by lines.

use rustc_hash::FxHashMap;

use crate::driver::stages::Stage;
use crate::model::{BlockId, Function, InstId, Span};

#[derive(Default)]
pub(super) struct Listing<'a> {
    pub lines: Vec<&'a str>,
    /// The first line of the body.
    pub body: usize,
    pub function: Option<&'a Function>,
    starts: Vec<usize>,
    /// By the index of each instruction.
    instructions: Vec<usize>,
    headers: FxHashMap<BlockId, usize>,
}

impl<'a> Listing<'a> {
    pub(super) fn of_text(text: &'a str) -> Self {
        let count = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
        let (mut lines, mut starts, mut start) =
            (Vec::with_capacity(count), Vec::with_capacity(count), 0);
        let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended) {
            lines.push(&text[start..end]);
            starts.push(std::mem::replace(&mut start, end + 1));
        }
        let body = lines.iter().position(|line| line.starts_with("body:")).map_or(0, |at| at + 1);
        Self { starts, lines, body, ..Self::default() }
    }

    pub(super) fn of(stage: &'a Stage) -> Self {
        let (listing, function) = (Self::of_text(stage.text()), stage.function());
        let (mut instructions, mut headers) =
            (vec![0; function.instruction_index_limit()], FxHashMap::default());
        // The model was parsed from the text, so its spans come in order.
        let mut line = 0;
        let mut advance_to = |span: Option<Span>| {
            let start = span.map_or(0, Span::start);
            line += listing.starts.iter().skip(line + 1).take_while(|&&it| it <= start).count();
            line
        };
        for block in function.blocks() {
            headers.insert(block, advance_to(function[block].header.span()));
            for id in function.instructions_in(block) {
                instructions[id.index() as usize] = advance_to(function[id].span());
            }
        }
        Self { function: Some(function), instructions, headers, ..listing }
    }

    pub(super) fn line_of(&self, span: Span) -> usize {
        self.starts.partition_point(|&start| start <= span.start()).saturating_sub(1)
    }

    pub(super) fn line_of_header(&self, block: BlockId) -> usize {
        self.headers[&block]
    }

    /// That of the block's last instruction, or else of its header.
    pub(super) fn last_line_of(&self, block: BlockId) -> usize {
        let last = self.function.and_then(|function| function.last_instruction(block));
        last.map_or_else(|| self.line_of_header(block), |id| self.line_of_instruction(id))
    }

    pub(super) fn line_of_instruction(&self, id: InstId) -> usize {
        self.instructions[id.index() as usize]
    }
}
