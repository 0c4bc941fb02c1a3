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

/// A part of a span, in half the bytes of one. Like an [`Origin`], it is no part of a value.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct InnerOrigin {
    offset: u16,
    length: u16,
}

impl InnerOrigin {
    /// A part that lies over 64 KB into `whole` is not told apart from it.
    #[inline]
    pub(crate) fn new(part: Span, whole: Span) -> Self {
        match (part.start.wrapping_sub(whole.start).try_into(), part.range().len().try_into()) {
            (Ok(offset), Ok(length)) => Self { offset, length },
            _ => Self::default(),
        }
    }

    pub(crate) fn span_in(self, whole: Span) -> Span {
        let start = whole.start + u32::from(self.offset);
        if self.length == 0 { whole } else { Span::between(start, start + u32::from(self.length)) }
    }
}

impl PartialEq for InnerOrigin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for InnerOrigin {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
