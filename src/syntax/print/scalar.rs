//! YAML strings, quoted when and how llc quotes them.

use super::Printer;
use crate::model::Name;
use crate::syntax::parse::YAML_ESCAPES;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Quotes {
    None,
    Single,
    Double,
}

fn quotes_for_characters(text: &str) -> Quotes {
    let needed = text.bytes().map(|byte| match byte {
        b'a'..=b'z'
        | b'A'..=b'Z'
        | b'0'..=b'9'
        | b'_'
        | b'-'
        | b'^'
        | b'.'
        | b','
        | b' '
        | b'\t' => Quotes::None,
        b'!'..=b'~' => Quotes::Single,
        _ => Quotes::Double,
    });
    let has_bad_edge =
        matches!(text.as_bytes(), [] | [b' ' | b'\t' | b'-' | b',', ..] | [.., b' ' | b'\t']);
    needed.fold(if has_bad_edge { Quotes::Single } else { Quotes::None }, Quotes::max)
}

/// Whether YAML would take `text` for a number, a truth value or null.
fn reads_as_other_type(text: &str) -> bool {
    let digits = |rest: &[u8], radix| {
        !rest.is_empty() && rest.iter().all(|&byte| char::from(byte).is_digit(radix))
    };
    match text.as_bytes() {
        b"true" | b"True" | b"TRUE" | b"false" | b"False" | b"FALSE" | b"null" | b"Null"
        | b"NULL" => true,
        b".nan" | b".NaN" | b".NAN" | b".inf" | b".Inf" | b".INF" => true,
        [b'0', b'x', rest @ ..] => digits(rest, 16),
        [b'0', b'o', rest @ ..] => digits(rest, 8),
        [b'0'..=b'9' | b'.', ..] => text.parse::<f64>().is_ok(),
        _ => false,
    }
}

impl Printer<'_> {
    #[inline(always)]
    pub(super) fn key(&mut self, key: Name) {
        if key.is_simple() {
            self.push_name(key)
        } else {
            self.odd_key(&key)
        }
        self.push(":");
    }

    fn odd_key(&mut self, key: &str) {
        let is_misread = key.starts_with("...") || key.starts_with("bb.") || key.contains(',');
        let least = if is_misread { Quotes::Single } else { Quotes::None };
        self.quoted(key, quotes_for_characters(key).max(least));
    }

    /// `in_flow` says that a comma would end the value. llc forgets that, and cannot read the result.
    #[inline(always)]
    pub(super) fn string(&mut self, name: Name, in_flow: bool) {
        match name.as_str() {
            "" => self.push("''"),
            text if name.is_simple() && !reads_as_other_type(text) => self.push_name(name),
            text => self.odd_string(text, in_flow),
        }
    }

    fn odd_string(&mut self, text: &str, in_flow: bool) {
        let quotes = match quotes_for_characters(text) {
            Quotes::None if reads_as_other_type(text) || in_flow && text.contains(',') => {
                Quotes::Single
            }
            // Only without quotes does this mean "as if the key were left out".
            _ if text == "<none>" => Quotes::None,
            quotes => quotes,
        };
        self.quoted(text, quotes);
    }

    fn quoted(&mut self, text: &str, quotes: Quotes) {
        match quotes {
            Quotes::None => self.push(text),
            Quotes::Single if text.contains('\'') => {
                self.out.extend(["'", &text.replace('\'', "''"), "'"])
            }
            Quotes::Single => self.out.extend(["'", text, "'"]),
            Quotes::Double => {
                self.push("\"");
                for c in text.chars() {
                    match YAML_ESCAPES.iter().find(|&&(_, meaning)| meaning == c) {
                        Some(&(letter, _)) => self.out.extend(['\\', letter]),
                        None if c.is_control() && c != '\x7f' => {
                            self.push(&format!("\\x{:02X}", u32::from(c)))
                        }
                        None => self.out.push(c),
                    }
                }
                self.push("\"");
            }
        }
    }
}
