//! Parsing for a command that works a function at a time. See [`stubs`].

use std::sync::Arc;

use crate::Parsed;
use crate::syntax::parse::stubs;
pub(crate) use crate::syntax::parse::stubs::Stubs;
use crate::target::Evidence;

/// As [`parse`](crate::parse()), but in a large file each function is a stub, which holds only what
/// it tells of the target and the release.
pub(crate) fn parse(text: impl Into<Arc<String>>) -> Parsed {
    parse_to(text, Stubs::AllButHuge)
}

pub(crate) fn parse_to(text: impl Into<Arc<String>>, stubs: Stubs) -> Parsed {
    stubs::parse_to_stubs(text.into(), stubs, Evidence::of)
}
