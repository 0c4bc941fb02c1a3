//! A part of a file's text that needs no copy.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// It keeps the whole text alive.
#[derive(Clone, Default)]
pub(crate) struct Excerpt {
    whole: Arc<String>,
    range: Range<usize>,
}

impl Excerpt {
    pub(crate) fn of(whole: &Arc<String>, range: Range<usize>) -> Self {
        Self { whole: Arc::clone(whole), range }
    }

    /// That range of the excerpt.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        Self::of(&self.whole, self.range.start + range.start..self.range.start + range.end)
    }
}

impl From<String> for Excerpt {
    fn from(text: String) -> Self {
        Self { range: 0..text.len(), whole: text.into() }
    }
}

impl Deref for Excerpt {
    type Target = str;

    fn deref(&self) -> &str {
        &self.whole[self.range.clone()]
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        str::fmt(self, f)
    }
}
