//! Edits that mend what a diagnostic reports.

use std::fmt;

use crate::support::sort;
use crate::support::span::Span;

/// Edits to the text that a diagnostic refers to. Apply all of them or none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    kind: FixKind,
    description: String,
    edits: Vec<Edit>,
}

/// How far a [`Fix`] can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FixKind {
    /// Says the same thing in a way that llc reads.
    Lossless,
    /// Corrects a slip that has only one reading.
    Certain,
    /// Drops what llc cannot read. The description says what is lost.
    Lossy,
    /// The best of several readings, for a person to confirm.
    Likely,
}

/// Text to put in place of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// What to replace, which is empty for an insertion.
    pub span: Span,
    /// What to put there.
    pub text: String,
}

impl Fix {
    pub(crate) fn new(kind: FixKind, description: impl Into<String>) -> Self {
        Self { kind, description: description.into(), edits: Vec::new() }
    }

    pub(crate) fn replace(mut self, span: Span, text: impl Into<String>) -> Self {
        self.edits.push(Edit { span, text: text.into() });
        sort::by_key(&mut self.edits, |edit| edit.span);
        self
    }

    pub(crate) fn insert(self, at: usize, text: impl Into<String>) -> Self {
        self.replace(Span::new(at, at), text)
    }

    pub(crate) fn remove(self, span: Span) -> Self {
        self.replace(span, "")
    }

    pub(super) fn doubt(&mut self) {
        if std::mem::replace(&mut self.kind, FixKind::Likely) != FixKind::Likely {
            self.description.insert_str(0, "perhaps ");
        }
    }

    /// How far it can be trusted.
    pub fn kind(&self) -> FixKind {
        self.kind
    }

    /// What it does, in one line.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Its edits, in the order of the text. They do not overlap.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }
}

impl fmt::Display for FixKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lossless => "lossless",
            Self::Certain => "certain",
            Self::Lossy => "lossy",
            Self::Likely => "likely",
        })
    }
}
