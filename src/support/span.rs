//! Where in the source text an item came from.

use std::hash::{Hash, Hasher};
use std::ops::Range;

/// A range of bytes in the parsed text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Offsets fit 32 bits, since the parser refuses longer texts.
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub(crate) fn between(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    /// The offset of the first byte.
    pub fn start(self) -> usize {
        self.start as usize
    }

    /// The offset just past the last byte.
    pub fn end(self) -> usize {
        self.end as usize
    }

    /// The bytes, for indexing the text.
    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    /// The span without its first `bytes`.
    pub(crate) fn skip(self, bytes: usize) -> Self {
        Self::new(self.start() + bytes, self.end())
    }
}

/// An item's span, if it was parsed. It is no part of the item's value, so all origins are equal.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin(Span);

impl Origin {
    pub(crate) const NONE: Self = Self(Span { start: 0, end: 0 });

    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self(Span::new(start, end))
    }

    pub(crate) fn span(self) -> Option<Span> {
        (self.0.end != 0).then_some(self.0)
    }
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Self(span)
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
