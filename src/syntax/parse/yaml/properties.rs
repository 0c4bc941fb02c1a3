//! What llc's YAML reader passes over: anchors, tags and directives.

use super::Reader;
use crate::syntax::parse::line::skip_spaces;
use crate::syntax::parse::{column_of, line_end};

/// The offset past the anchor and the tag at `at`, if there are any, and the spaces after them.
#[inline(always)]
pub(in crate::syntax::parse) fn skip_properties(text: &str, at: usize) -> usize {
    if let Some(b'!' | b'&') = text.as_bytes().get(at) { properties_end(text, at) } else { at }
}

#[cold]
fn properties_end(text: &str, mut at: usize) -> usize {
    let (mut has_anchor, mut has_tag) = (false, false);
    loop {
        let rest = &text.as_bytes()[at..];
        let (is_repeated, ends) = match rest {
            // Such a "tag" is a metadata node that lacks its quotes, and is better reported.
            [b'!', b'0'..=b'9' | b'{', ..] | [b'!', b'D', b'I', ..] => return at,
            [b'!', ..] => (std::mem::replace(&mut has_tag, true), &b""[..]),
            [b'&', ..] => (std::mem::replace(&mut has_anchor, true), &b"[]{},:"[..]),
            _ => return at,
        };
        let is_inside = |byte: &&u8| !byte.is_ascii_whitespace() && !ends.contains(byte);
        let length = rest.iter().take_while(is_inside).count();
        if is_repeated || rest[..length] == *b"&" {
            return at;
        }
        at = skip_spaces(text, at + length);
    }
}

pub(in crate::syntax::parse) fn is_directive(line: &str) -> bool {
    line.starts_with("%YAML ") || line.starts_with("%TAG ")
}

/// The offset of the first thing that counts on the line at `start`. A line with no more than a
/// directive, an anchor or a tag counts as blank, and so that is its comment or its end.
#[inline(always)]
pub(crate) fn skip_void(text: &str, start: usize) -> usize {
    let at = skip_spaces(text, start);
    if let Some(b'!' | b'&' | b'%') = text.as_bytes().get(at) { void_end(text, at) } else { at }
}

#[cold]
fn void_end(text: &str, at: usize) -> usize {
    let rest = match text.as_bytes().get(at) {
        Some(b'!' | b'&') => properties_end(text, at),
        Some(b'%') if is_directive(&text[at..]) && column_of(text, at) == 0 => {
            let line = text[at..line_end(text, at)].trim_end_matches('\n');
            at + line.find(" #").map_or(line.len(), |space| space + 1)
        }
        _ => return at,
    };
    if let None | Some(b'\n' | b'#') = text.as_bytes().get(rest) { rest } else { at }
}

impl Reader<'_> {
    #[inline]
    pub(super) fn skip_properties(&mut self) {
        self.at = skip_properties(self.text, self.at);
    }

    /// Takes the `?` that may announce a key, and says whether there is one.
    pub(super) fn take_key_mark(&mut self) -> bool {
        let has_mark = self.text[self.at..].starts_with("? ");
        if has_mark {
            self.at = skip_spaces(self.text, self.at + 1);
        }
        has_mark
    }
}
