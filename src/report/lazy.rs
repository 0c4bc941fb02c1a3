//! Parsing for a command that works a function at a time. See [`stubs`].

use std::sync::Arc;

use crate::Parsed;
use crate::syntax::parse::stubs::{self, FirstPass};
use crate::target::Evidence;

/// As [`parse`](crate::parse()), but in a large file each function is a stub, which holds only what
/// it tells of the target and the release.
pub(crate) fn parse(text: impl Into<Arc<String>>) -> Parsed {
    stubs::parse_to_stubs(text.into(), FirstPass::Whole, Evidence::of)
}

/// The same, in a fraction of the time, with only the [names](FirstPass::NamesOnly) of most functions.
pub(super) fn skim(text: String) -> Parsed {
    stubs::parse_to_stubs(text.into(), FirstPass::NamesOnly, Evidence::of)
}
