//! The lines of a log, less what terminals, web pages and build systems have added to them.

use std::io::{self, BufRead};
use std::ops::Range;

use crate::support::text::plain_space;

/// As `read_until` a line feed, but a lone carriage return ends a line too, as it does in MIR.
pub(super) fn read_line(stream: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    let start = line.len();
    loop {
        let buffer = match stream.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            buffer => buffer?,
        };
        let length = match line[start..].last() {
            Some(b'\r') => usize::from(buffer.starts_with(b"\n")),
            _ => memchr::memchr2(b'\n', b'\r', buffer).map_or(buffer.len(), |end| end + 1),
        };
        line.extend_from_slice(&buffer[..length]);
        stream.consume(length);
        if length == 0 || line.ends_with(b"\n") {
            return Ok(line.len() - start);
        }
    }
}

/// Gives `line` a line feed, plain spaces and no colours. Returns the first odd space that it had.
pub(super) fn clean(line: &mut Vec<u8>) -> Option<char> {
    if let Some(end @ b'\r') = line.last_mut() {
        *end = b'\n';
    }
    // `-print-changed=cdiff` has colours even in a file.
    if memchr::memchr(0x1b, line).is_some() {
        let mut in_escape = false;
        line.retain(|&byte| {
            let is_text = !in_escape && byte != 0x1b || byte == b'\n';
            in_escape = !is_text && !byte.is_ascii_alphabetic();
            is_text
        });
    }
    if line.is_ascii() {
        return None;
    }
    let text = String::from_utf8_lossy(line).into_owned();
    line.clear();
    for c in text.chars() {
        line.extend(plain_space(c).unwrap_or(c.encode_utf8(&mut [0; 4])).bytes());
    }
    text.chars().find(|&c| plain_space(c) == Some(" "))
}

/// What stands before each line of a dump. A time stamp may widen from one line to the next, so
/// where possible a prefix is known by its form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prefix {
    /// It ends at the `count`th `mark`: `[ 9.98s] `, `> > `.
    Marks {
        mark: u8,
        count: usize,
    },
    /// `#12 9.98 `
    Words(usize),
    /// The `-`, `+` or space of `-print-changed=diff`.
    DiffSign,
    Bytes(usize),
}

impl Prefix {
    pub(super) fn of(text: &str) -> Self {
        match text.trim_ascii_end().bytes().last() {
            _ if ["-", "+", " "].contains(&text) => Self::DiffSign,
            Some(mark) if mark.is_ascii_punctuation() => {
                Self::Marks { mark, count: text.bytes().filter(|&byte| byte == mark).count() }
            }
            Some(_) if text.ends_with([' ', '\t']) => {
                Self::Words(text.split_ascii_whitespace().count())
            }
            _ => Self::Bytes(text.len()),
        }
    }

    /// The bytes of `line` that are no part of the dump.
    pub(super) fn find(self, line: &[u8]) -> Range<usize> {
        let line = line.trim_ascii_end();
        let is_space = |at: usize| line.get(at).is_none_or(u8::is_ascii_whitespace);
        let end = match self {
            Self::Marks { mark, count } => {
                memchr::memchr_iter(mark, line).nth(count - 1).map_or(0, |at| at + 1)
            }
            Self::Words(count) => {
                let mut word_ends =
                    (1..=line.len()).filter(|&at| is_space(at) && !is_space(at - 1));
                word_ends.nth(count - 1).unwrap_or(0)
            }
            Self::DiffSign if line.starts_with(b"-") => line.len(),
            Self::DiffSign => 1,
            Self::Bytes(length) => length,
        };
        0..end.min(line.len())
    }
}
