//! Shortening mangled names.
//!
//! This works on the text, since a name also stands inside others: in a block's label after
//! inlining, in a comdat, in debug info and in CHECK lines. All of them must change alike.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::app::reduce::picker::Picker;
use crate::app::reduce::repair::Context;
use crate::model::Module;

/// A shorter name is no harder to read than its replacement.
const SHORTEST: usize = 8;

pub(super) fn shorten(module: &mut Module, _: &Context, picker: &mut Picker) {
    let text = module.to_lossless();
    let mut fresh = (0..).map(|number| format!("sym{number}")).filter(|name| !text.contains(name));
    let mut new_names = FxHashMap::<&str, Option<String>>::default();
    let (mut shortened, mut copied) = (String::new(), 0);
    for range in mangled_names(&text) {
        let new_name = new_names.entry(&text[range.clone()]);
        if let Some(name) = new_name.or_insert_with(|| picker.pick().then(|| fresh.next())?) {
            shortened.extend([&text[copied..range.start], name]);
            copied = range.end;
        }
    }
    if copied > 0 {
        let dialect = module.dialect();
        *module = crate::parse(shortened + &text[copied..]).module;
        module.set_dialect(dialect);
    }
}

/// Where the names of C++ (Itanium's and Microsoft's) and of Rust are.
fn mangled_names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.match_indices(['_', '?']).filter_map(move |(start, _)| {
        let (before, rest) = text.split_at(start);
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        if start < end || before.bytes().next_back().is_some_and(is_in_word) {
            return None;
        }
        let marks: &[u8] = match rest.as_bytes() {
            [b'_', b'Z' | b'R', b'A'..=b'Z' | b'0'..=b'9', ..] => b"$",
            [b'?', ..] if before.ends_with(['"', '\'']) => b"$?@<>",
            _ => return None,
        };
        // Rust writes `::` as `..`. One dot starts a suffix, as in `.exit`.
        let piece =
            |it: &str| it.bytes().take_while(|&b| is_in_word(b) || marks.contains(&b)).count();
        let mut length = piece(rest);
        while let Some(after) = rest[length..].strip_prefix("..") {
            length += 2 + piece(after);
        }
        end = start + length;
        (length >= SHORTEST).then_some(start..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_whole_names_and_nothing_else() {
        let text = "bb.1._ZN1a3fooEv.exit $_Z3barii @\"_ZN1a9$LT$b..c$GT$E\" '?baz@@YAXXZ' \
            ADD_ZPZZ_B_UNDEF @_Z1fv _Reserved_word \"what? not@this\"";
        let found: Vec<_> = mangled_names(text).map(|range| &text[range]).collect();
        assert_eq!(found, ["_ZN1a3fooEv", "_Z3barii", "_ZN1a9$LT$b..c$GT$E", "?baz@@YAXXZ"]);
    }
}
