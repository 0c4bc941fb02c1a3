//! Works out what was done to a function, as steps that the bridge can take on the live one.
//!
//! Every difference becomes a step or a refusal. None is passed over.

mod body;
mod keys;
mod matching;
mod properties;
mod script;

pub(crate) use script::Edit;
use script::SourceOffset;

use crate::model::{Function, Span};

/// A difference that the bridge cannot make.
#[derive(Debug)]
pub(super) struct Refusal {
    pub at: SourceOffset,
    pub message: String,
}

fn refuse<T>(at: SourceOffset, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { at, message: message.into() })
}

fn place(span: Option<Span>) -> SourceOffset {
    span.map(Span::start)
}

/// LLVM's numbers for blocks, registers and slots are `int`s.
const HIGHEST_ID: u32 = (1 << 30) - 1;

fn checked_alignment(at: SourceOffset, alignment: u64) -> Result<u64, Refusal> {
    if alignment.is_power_of_two() && alignment <= 1 << 32 {
        return Ok(alignment);
    }
    refuse(at, format!("an alignment is a power of two up to 2^32, which {alignment} is not"))
}

/// An edit in the making.
#[derive(Default)]
struct Draft {
    edit: Edit,
    differs: bool,
}

impl Draft {
    fn note_difference(&mut self, at: SourceOffset) {
        self.differs = true;
        self.edit.at = self.edit.at.or(at);
    }
}

impl Edit {
    /// The edit from `before`, as llc printed it, to `after`. `None` if they mean the same.
    pub(super) fn between(before: &Function, after: &Function) -> Result<Option<Self>, Refusal> {
        let mut draft = Draft::default();
        draft.compare_bodies(before, after)?;
        draft.compare_properties(before, after)?;
        Ok(draft.differs.then_some(draft.edit))
    }

    /// Where `after` asks for another frame than `before`, if it does.
    pub(super) fn place_in_frame(before: &Function, after: &Function) -> SourceOffset {
        let mut draft = Draft::default();
        draft.compare_layouts(before, after);
        draft.edit.at
    }

    /// The instructions that it adds or changes.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let steps = self.blocks.iter().flat_map(|block| &block.instructions);
        steps.filter_map(|step| step.text.as_deref())
    }
}
