//! Block scalars: the `|` that holds a body or the IR.
//!
//! A `>` there is read as a `|`, as llc did up to LLVM 14. `check` says where later ones differ.

use std::ops::Range;

use super::{Read, Reader};
use crate::model::yaml::Value;
use crate::support::text::find_window;
use crate::syntax::parse::line::skip_spaces;
use crate::syntax::parse::line_end;
use crate::syntax::parse::scanner::leading_spaces;

pub(in crate::syntax::parse) struct Literal {
    /// Its lines, with the blank ones that follow.
    pub lines: Range<usize>,
    /// The indentation of its first line that is not blank.
    pub indent: Option<usize>,
}

impl Reader<'_> {
    /// Reads from a `|` to the first line that is not indented past `column`.
    pub(in crate::syntax::parse) fn literal(&mut self, column: usize) -> Read<Literal> {
        let (digit, length) = match self.text.as_bytes()[self.at + 1..] {
            [b'+' | b'-', digit @ b'1'..=b'9', ..] | [digit @ b'1'..=b'9', b'+' | b'-', ..] => {
                (Some(digit), 2)
            }
            [digit @ b'1'..=b'9', ..] => (Some(digit), 1),
            [b'+' | b'-', ..] => (None, 1),
            _ => (None, 0),
        };
        let stated = digit.map(|digit| usize::from(digit - b'0'));
        self.at += 1 + length;
        self.end_line()?;

        let (start, mut indent, mut has_complained) = (self.at, None, false);
        while self.at < self.text.len() {
            let spaces = leading_spaces(&self.text.as_bytes()[self.at..]);
            let first = match self.text.as_bytes().get(self.at + spaces) {
                Some(b'\t' | b'\r' | b' ') => skip_spaces(self.text, self.at),
                _ => self.at + spaces,
            };
            if let Some(&byte) = self.text.as_bytes().get(first).filter(|&&byte| byte != b'\n') {
                let least = stated.or(indent).unwrap_or(spaces);
                if spaces <= column || spaces < least && byte == b'#' {
                    break;
                }
                if spaces < least && !std::mem::replace(&mut has_complained, true) {
                    let message = format!(
                        "expected an indentation of at least {least}, as on the first line after `|`"
                    );
                    self.errors.push(self.error(first, message));
                }
                indent.get_or_insert(spaces);
            }
            self.at = match stated.or(indent) {
                Some(..=2) if column < 2 && indent.is_some() => self.skip_indented_lines(first),
                _ => line_end(self.text, first),
            };
        }
        Ok(Literal { lines: start..self.at, indent })
    }

    /// Ends the line of `at`, and passes over those that start with two spaces, as all of llc's do.
    fn skip_indented_lines(&self, at: usize) -> usize {
        let rest = &self.text.as_bytes()[at..];
        let last = find_window(rest, |&[a, b, c]| (a == b'\n') & ((b != b' ') | (c != b' ')));
        line_end(self.text, at + last.unwrap_or(rest.len().saturating_sub(2)))
    }

    pub(super) fn literal_string(&mut self, column: usize) -> Read<Value> {
        let (is_folded, is_stripped) =
            (self.byte() == Some(b'>'), self.word_at(self.at).contains('-'));
        let Literal { lines, indent } = self.literal(column)?;
        let dedent = |line: &'_ str| line.get(indent.unwrap_or(0)..).unwrap_or_default().to_owned();
        let lines: Vec<_> = self.text[lines].trim_ascii_end().lines().map(dedent).collect();
        let ending = if is_stripped || lines.is_empty() { "" } else { "\n" };
        Ok(Value::from(lines.join(if is_folded { " " } else { "\n" }) + ending))
    }
}
