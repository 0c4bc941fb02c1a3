//! What editors do to a text without changing its meaning, and splicing that leaves the rest alone.

use std::ops::Range;

use super::sort;

/// The byte-order mark.
pub(crate) const BOM: &str = "\u{feff}";

#[inline]
pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

#[inline]
pub(crate) fn bom_length(text: &str) -> usize {
    text.len() - without_bom(text).len()
}

/// What a character that shows as a space, or as nothing, stands for. `None` for plain text.
pub(crate) fn plain_space(c: char) -> Option<&'static str> {
    match c {
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => Some(""),
        _ => (c.is_whitespace() && !" \t\r\n".contains(c)).then_some(" "),
    }
}

/// Whether the first line ends in CRLF. That line decides for the whole text.
pub(crate) fn is_crlf(text: &str) -> bool {
    text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'))
}

/// What should end a line that is added to `text`.
pub(crate) fn newline(text: &str) -> &'static str {
    if is_crlf(text) { "\r\n" } else { "\n" }
}

/// `text` with its last line ended. Without that, llc takes a closing `...` for a key.
pub(crate) fn with_final_newline(mut text: String) -> String {
    if !text.ends_with('\n') {
        text += newline(&text);
    }
    text
}

/// The `...` or `---` on the last line, if no line end follows it.
pub(crate) fn unended_marker(text: &str) -> Option<&str> {
    without_bom(text).rsplit(['\n', '\r']).next().filter(|line| matches!(*line, "..." | "---"))
}

/// The first offset at which `is_wanted` holds for the next `N` bytes.
///
/// Write `is_wanted` with `&` and `|`. Without branches, the compiler tests a whole chunk at once.
#[inline]
pub(crate) fn find_window<const N: usize>(
    bytes: &[u8],
    is_wanted: impl Fn(&[u8; N]) -> bool,
) -> Option<usize> {
    const CHUNK: usize = 32;
    let mut start = 0;
    while let Some(chunk) = bytes.get(start..start + CHUNK + N - 1)
        && !chunk.array_windows().fold(false, |any, window| any | is_wanted(window))
    {
        start += CHUNK;
    }
    bytes[start..].array_windows().position(is_wanted).map(|at| start + at)
}

/// Every offset that [`find_window`] would find, in order.
pub(crate) fn find_windows<const N: usize>(
    bytes: &[u8],
    is_wanted: impl Fn(&[u8; N]) -> bool,
) -> impl Iterator<Item = usize> {
    let mut start = 0;
    std::iter::from_fn(move || {
        start += find_window(&bytes[start..], &is_wanted)? + 1;
        Some(start - 1)
    })
}

/// `text` with each range replaced. The ranges may come in any order, but do not overlap.
pub(crate) fn splice(
    text: &str,
    replacements: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> String {
    let mut replacements = Vec::from_iter(replacements);
    sort::by_key(&mut replacements, |(range, _)| range.start);
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, new) in replacements {
        result.extend([&text[copied..range.start], new.as_ref()]);
        copied = range.end;
    }
    result + &text[copied..]
}

/// How many bytes two texts share at their start, and then at their end, in whole characters.
pub(crate) fn common_ends(a: &str, b: &str) -> (usize, usize) {
    let head = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count());
    let ends = a[head..].chars().rev().zip(b[head..].chars().rev());
    (head, ends.take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum())
}

/// `noun` has a plural in `s`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with its control characters escaped, so that it cannot break a line or steer a terminal.
pub(crate) fn printable(text: &str) -> std::borrow::Cow<'_, str> {
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    text.chars()
        .for_each(|c| if c.is_control() { shown.extend(c.escape_debug()) } else { shown.push(c) });
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::find_windows;

    #[test]
    fn a_window_is_found_at_every_offset_of_a_chunk() {
        for at in 0..100 {
            let text = format!("ab{}ab{}", " ".repeat(at), " ".repeat(99 - at));
            let found = Vec::from_iter(find_windows(text.as_bytes(), |it| it == b"ab"));
            assert_eq!(found, [0, at + 2]);
        }
    }
}
