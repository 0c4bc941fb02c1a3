//! A stage's text, by lines.

use crate::driver::stages::Stage;
use crate::model::{Function, InstId, Span};

#[derive(Default)]
pub(super) struct Listing<'a> {
    pub lines: Vec<&'a str>,
    /// The first line of the body.
    pub body: usize,
    pub function: Option<&'a Function>,
    starts: Vec<usize>,
    /// By the index of each instruction.
    instructions: Vec<usize>,
}

impl<'a> Listing<'a> {
    pub(super) fn of_text(text: &'a str) -> Self {
        let lines: Vec<_> = text.split_terminator('\n').collect();
        let starts =
            lines.iter().scan(0, |at, line| Some(std::mem::replace(at, *at + line.len() + 1)));
        let body = lines.iter().position(|line| line.starts_with("body:")).map_or(0, |at| at + 1);
        Self { starts: starts.collect(), lines, body, ..Self::default() }
    }

    pub(super) fn of(stage: &'a Stage) -> Self {
        let (listing, function) = (Self::of_text(stage.text()), stage.function());
        let mut instructions = vec![0; function.instruction_index_limit()];
        for id in function.instructions() {
            instructions[id.index() as usize] =
                function[id].span().map_or(0, |it| listing.line_of(it));
        }
        Self { function: Some(function), instructions, ..listing }
    }

    pub(super) fn line_of(&self, span: Span) -> usize {
        self.starts.partition_point(|&start| start <= span.start()).saturating_sub(1)
    }

    pub(super) fn line_of_instruction(&self, id: InstId) -> usize {
        self.instructions[id.index() as usize]
    }
}
