//! Rows: the unit of comparison, and one line of a diff.

use std::fmt::{Display, Write};

use crate::model::layout::{Item, Line};
use crate::model::{Entity, Instruction, Name, Span};

/// Something whose number or name means nothing, as long as it is used consistently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Renamable {
    Entity(Entity),
    Metadata(u32),
    /// A metadata node, known by its text so that copies of it count as one.
    Node(Name),
}

impl From<Entity> for Renamable {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

/// A row's meaning, with its registers, blocks and other renamable entities blanked.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// The text holds what the instruction's own line does not, such as the values of constants.
    Instruction(Instruction, String),
    Text(String),
}

/// A block's probabilities after one reading and after two, since each may move a last digit.
pub(super) type Probabilities = [Vec<u32>; 2];

#[derive(Debug)]
pub(super) struct Row {
    pub shape: Shape,
    /// What goes in the blanks of the shape, in order.
    pub entities: Vec<Renamable>,
    pub probabilities: Option<Box<Probabilities>>,
    pub shown: String,
    pub span: Option<Span>,
}

impl Row {
    /// The row of a line that did not parse, which equals only the same text.
    pub(super) fn of_error<T>(line: &Line<T>) -> Option<Self> {
        let Item::Error(text) = line.item() else { return None };
        Some(Text::of(text.trim_ascii()).into_row(line.origin.span()))
    }
}

/// Builds a row that is not an instruction.
#[derive(Default)]
pub(super) struct Text {
    shown: String,
    pub shape: String,
    pub entities: Vec<Renamable>,
}

impl Text {
    pub(super) fn of(text: &str) -> Self {
        Self { shown: text.to_owned(), shape: text.to_owned(), entities: Vec::new() }
    }

    pub(super) fn push(&mut self, text: &str) {
        self.push_as(text, text);
    }

    /// Adds something that is shown one way and compared another.
    pub(super) fn push_as(&mut self, shown: impl Display, meaning: &str) {
        write!(self.shown, "{shown}").expect("writing to a string cannot fail");
        self.shape.push_str(meaning);
    }

    pub(super) fn push_entity(&mut self, shown: impl Display, entity: impl Into<Renamable>) {
        self.push_as(shown, "\0");
        self.entities.push(entity.into());
    }

    pub(super) fn append(&mut self, other: Self) {
        self.push_as(other.shown, &other.shape);
        self.entities.extend(other.entities);
    }

    pub(super) fn shown(&self) -> &str {
        &self.shown
    }

    pub(super) fn into_row(self, span: Option<Span>) -> Row {
        let Self { shown, shape, entities } = self;
        Row { shape: Shape::Text(shape), entities, probabilities: None, shown, span }
    }
}
