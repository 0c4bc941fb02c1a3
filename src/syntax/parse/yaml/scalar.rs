//! Plain and quoted scalars, as keys and as values.

use std::borrow::Cow;

use super::{Read, Reader};
use crate::model::name::is_name_byte;
use crate::model::yaml::Value;
use crate::model::{Name, Span};
use crate::syntax::parse::line::skip_spaces;

/// The value of a scalar without quotes. A number in any but llc's spelling stays text.
pub(super) fn plain_value(text: &str) -> Value {
    match text.as_bytes() {
        b"true" => Value::Bool(true),
        b"false" => Value::Bool(false),
        b"~" => Value::Null,
        [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]
            if let Ok(number) = text.parse::<i128>() =>
        {
            number.into()
        }
        _ => Value::String(text.into()),
    }
}

/// Characters that mean something else at the start of a scalar.
fn is_reserved(byte: u8) -> bool {
    matches!(byte, b'%' | b'@' | b'`' | b'!' | b'&' | b'*' | b'|' | b'>')
}

fn is_flow_punctuation(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}')
}

impl<'t> Reader<'t> {
    /// Reads a key and its colon, if the line goes on with one.
    pub(super) fn key(&mut self) -> Option<(Name, Span)> {
        let has_mark = self.take_key_mark();
        self.skip_properties();
        let start = self.at;
        let key = match self.byte()? {
            b'\'' | b'"' => {
                self.quoted().ok().filter(|_| !self.text[start..self.at].contains('\n'))?
            }
            byte if is_flow_punctuation(byte)
                || is_reserved(byte)
                || byte == b';'
                || self.is_dash(start) =>
            {
                return None;
            }
            _ => Some(self.plain_line(false)).filter(|key| !key.is_empty())?.into(),
        };
        let (span, mut colon) = (Span::new(start, self.at), skip_spaces(self.text, self.at));
        if has_mark && self.text[colon..].starts_with('\n') {
            colon = skip_spaces(self.text, colon + 1);
        }
        let has_colon = self.text[colon..].starts_with(':') && self.is_separator(colon + 1);
        self.at = colon + usize::from(has_colon);
        has_colon.then_some((key, span))
    }

    /// Takes plain text up to a comment, a key's colon or the line's end, less trailing spaces.
    fn plain_line(&mut self, in_flow: bool) -> &'t str {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let mut at = start;
        loop {
            at += bytes[at..].iter().take_while(|&&byte| is_name_byte(byte)).count();
            let ends = match bytes.get(at) {
                None | Some(b'\n') => true,
                Some(b'#') => at > start && bytes[at - 1].is_ascii_whitespace(),
                Some(b':') => {
                    self.is_separator(at + 1) || in_flow && is_flow_punctuation(bytes[at + 1])
                }
                Some(&byte) => in_flow && is_flow_punctuation(byte),
            };
            if ends {
                let text = self.text[start..at].trim_ascii_end();
                self.at = start + text.len();
                return text;
            }
            at += 1;
        }
    }

    fn plain(&mut self, in_flow: bool) -> Read<&'t str> {
        let start = self.at;
        if self.byte().is_some_and(|it| is_reserved(it) || !in_flow && is_flow_punctuation(it)) {
            let help = match self.byte() {
                Some(b'*') => "llc reads no YAML aliases, so write the value out",
                _ => "put a value that starts with this character in single quotes",
            };
            return Err(self.unexpected(start, "a value").with_help(help));
        }
        Some(self.plain_line(in_flow))
            .filter(|text| !text.is_empty())
            .ok_or_else(|| self.unexpected(start, "a value"))
    }

    pub(super) fn plain_in_flow(&mut self) -> Read<&'t str> {
        self.plain(true)
    }

    /// Reads a plain value, which may go on over lines that are indented past `column`.
    pub(super) fn plain_in_block(&mut self, column: usize) -> Read<Value> {
        let mut text = Cow::from(self.plain(false)?);
        self.end_line()?;
        while let Some(next) =
            self.next_content().filter(|next| next.column > column && next.line_start == self.at)
            && self.remark.is_none()
            && !self.starts_block(next.at)
        {
            self.at = next.at;
            let more = self.plain_line(false);
            text.to_mut().extend([" ", more]);
            self.end_line()?;
        }
        Ok(plain_value(&text))
    }

    pub(super) fn quoted(&mut self) -> Read<Name> {
        let mut whole = String::new();
        self.quoted_pieces(|_, piece| whole.push_str(piece))?;
        Ok(whole.into())
    }

    /// Reads a string in quotes, and gives each piece of its value with the offset that it is from.
    pub(in crate::syntax::parse) fn quoted_pieces(
        &mut self,
        mut take: impl FnMut(usize, &str),
    ) -> Read<()> {
        let opening = self.at;
        let quote = self.text.as_bytes()[opening];
        let escape = if quote == b'"' { b'\\' } else { quote };
        self.at += 1;
        loop {
            let rest = &self.text[self.at..];
            let length =
                rest.bytes().position(|byte| byte == quote || byte == escape || byte == b'\n');
            let (run, after) = rest.split_at(length.ok_or_else(|| self.never_closed(opening))?);
            take(self.at, if after.starts_with('\n') { run.trim_ascii_end() } else { run });
            let special = self.at + run.len();
            self.at = special + 1;
            match after.as_bytes() {
                [b'\'', b'\'', ..] => {
                    take(special, "'");
                    self.at += 1;
                }
                [b'\\', ..] => {
                    if let Some(escaped) = self.escape()? {
                        take(special, escaped.encode_utf8(&mut [0; 4]));
                    }
                }
                // A continued string is indented. Without this, a missing quote swallows keys.
                [b'\n', b' ' | b'\t' | b'\r' | b'\n', ..] => {
                    let gap = &after[1..after.len() - after.trim_ascii_start().len()];
                    self.at += gap.len();
                    // One line break is a space, and each blank line a line break.
                    match gap.matches('\n').count() {
                        0 => take(special, " "),
                        blank_lines => (0..blank_lines).for_each(|_| take(special, "\n")),
                    }
                }
                [b'\n', ..] => return Err(self.never_closed(opening)),
                _ => {
                    take(special, "");
                    return Ok(());
                }
            }
        }
    }

    /// Reads what follows a backslash. An escaped line break stands for nothing.
    fn escape(&mut self) -> Read<Option<char>> {
        let backslash = self.at - 1;
        let unknown =
            |reader: &Self| reader.unexpected(backslash, "an escape such as `\\n` or `\\x0A`");
        let letter = self.text[self.at..].chars().next().ok_or_else(|| unknown(self))?;
        self.at += letter.len_utf8();
        let digits = match letter {
            '\r' | '\n' => {
                self.at += usize::from(letter == '\r' && self.byte() == Some(b'\n'));
                self.at = skip_spaces(self.text, self.at);
                return Ok(None);
            }
            ' ' | '/' | '\t' => return Ok(Some(letter)),
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => {
                let known =
                    crate::syntax::parse::YAML_ESCAPES.iter().find(|&&(name, _)| name == letter);
                return known.map(|&(_, meaning)| Some(meaning)).ok_or_else(|| unknown(self));
            }
        };
        let code = self
            .text
            .get(self.at..self.at + digits)
            .and_then(|hex| u32::from_str_radix(hex, 16).ok());
        let escaped = code.and_then(char::from_u32).ok_or_else(|| unknown(self))?;
        self.at += digits;
        Ok(Some(escaped))
    }
}
