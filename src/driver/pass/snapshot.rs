//! Keeping a version of a function as text, which is a ninth of the size of a copy of its model.

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::model::{Function, LlvmVersion};

/// What a function printed as.
pub(super) struct Snapshot(Arc<String>, Range<usize>);

impl Snapshot {
    /// That of an unedited function shares the text of its file.
    pub(super) fn of(function: &Function) -> Self {
        let printed = function.to_lossless(LlvmVersion::NEWEST);
        let whole = 0..printed.len();
        match function.source.text.as_ref().zip(function.span()) {
            Some((file, span)) if file.get(span.range()) == Some(&printed) => {
                Self(Arc::clone(file), span.range())
            }
            _ => Self(Arc::new(printed), whole),
        }
    }
}

impl Deref for Snapshot {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0[self.1.clone()]
    }
}
