//! Carriage returns with no line feed after them, at which YAML ends a line.
//!
//! The parser and the printer know only line feeds. They work on a copy that has one in place of
//! each lone return, in which every offset is the same.

use std::borrow::Cow;

/// The offsets of the lone returns, from the last to the first.
pub(crate) fn lone_returns(text: &str) -> impl Iterator<Item = usize> {
    // A run of returns before a line feed is one line end that was converted too often.
    let mut line_end = usize::MAX;
    // Few texts have a return at all, and a search is quicker forwards.
    let first = memchr::memchr(b'\r', text.as_bytes()).unwrap_or(text.len());
    let returns = memchr::memrchr_iter(b'\r', &text.as_bytes()[first..]).map(move |at| first + at);
    returns.filter(move |&at| {
        let is_lone = text.as_bytes().get(at + 1) != Some(&b'\n') && at + 1 != line_end;
        line_end = if is_lone { usize::MAX } else { at };
        is_lone
    })
}

pub(crate) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut fed = Cow::from(text);
    lone_returns(text).for_each(|at| fed.to_mut().replace_range(at..=at, "\n"));
    fed
}

/// Gives the returns of `source` back to what was `printed` from its copy `fed`, up to the first
/// edit and from the last.
pub(crate) fn restore_returns(mut printed: String, fed: &str, source: &str) -> String {
    let (head, tail) = crate::support::text::common_ends(&printed, fed);
    printed.replace_range(..head, &source[..head]);
    printed.replace_range(printed.len() - tail.., &source[source.len() - tail..]);
    printed
}
