//! The kinds of names, and the rules for spelling them.

mod intern;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

pub use intern::Name;
pub(crate) use intern::PADDING;

use super::is_default;
use super::pool::{Interned, SPARE_BIT};

/// An array of these names, interned once. Comparing with them reads no text.
macro_rules! names {
    ($($text:literal),*) => {{
        static NAMES: std::sync::LazyLock<[$crate::model::Name; [$($text),*].len()]> =
            std::sync::LazyLock::new(|| [$($text.into()),*]);
        &*NAMES
    }};
}

pub(crate) use names;

/// A global, value or block of the LLVM IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IrName {
    /// One with a name, as in `@main`.
    Named(Name),
    /// One without, known by its number, as in `%ir.3`.
    Slot(u32),
    /// `<badref>`: llc lost track of it.
    Bad,
}

impl From<&str> for IrName {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl IrName {
    /// Reads what follows the sigil: digits, a quoted string or a plain name.
    pub(crate) fn read(spelling: &str) -> Option<Self> {
        match spelling.as_bytes().first()? {
            b'0'..=b'9' => spelling.parse().ok().map(Self::Slot),
            b'<' => Some(Self::Bad),
            _ => Some(Self::Named(unquote(spelling))),
        }
    }
}

/// The name of a block, a stack object or an MC symbol.
///
/// llc prints these without quotes whatever they hold, and then cannot read an odd one back.
#[derive(Clone, Copy, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "LabelFields", into = "LabelFields")]
pub struct Label(NonZeroU32);

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct LabelFields {
    name: Name,
    /// An odd name was written without quotes, and is printed so wherever that is unambiguous.
    #[serde(default, skip_serializing_if = "is_default")]
    unquoted: bool,
}

impl Label {
    pub(crate) fn unquoted(text: &str) -> Self {
        LabelFields { name: text.into(), unquoted: !is_name(text) }.into()
    }

    /// The name itself.
    pub fn name(self) -> Name {
        let id = NonZeroU32::new(self.0.get() & !SPARE_BIT).expect("an id is not zero");
        Name(Interned::with_id(id))
    }

    /// Whether it was written without quotes although it needs them.
    pub fn lacks_quotes(self) -> bool {
        self.0.get() & SPARE_BIT != 0
    }
}

impl<T: Into<Name>> From<T> for Label {
    fn from(name: T) -> Self {
        Self(name.into().0.id())
    }
}

impl From<LabelFields> for Label {
    fn from(LabelFields { name, unquoted }: LabelFields) -> Self {
        Self(name.0.id() | if unquoted { SPARE_BIT } else { 0 })
    }
}

impl From<Label> for LabelFields {
    fn from(label: Label) -> Self {
        Self { name: label.name(), unquoted: label.lacks_quotes() }
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Hash for Label {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        LabelFields::from(*self).fmt(f)
    }
}

static NAME_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'$');
        byte += 1;
    }
    table
};

pub(crate) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

/// Whether `text` can follow a sigil without quotes.
pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(is_name_byte)
}

/// Whether `text` can stand alone without quotes, as an opcode or a class does.
pub(crate) fn is_word(text: &str) -> bool {
    is_name(text) && matches!(text.as_bytes()[0], b'A'..=b'Z' | b'a'..=b'z' | b'_')
}

const RAW_BYTE_BASE: u32 = 0x10FF00;

fn as_raw_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(RAW_BYTE_BASE)?).ok().filter(|byte| !byte.is_ascii())
}

fn raw_char(byte: u8) -> Option<char> {
    char::from_u32(RAW_BYTE_BASE + u32::from(byte))
}

/// The name that `spelling` stands for, whether it is plain or in quotes with `\XX` escapes.
#[inline]
pub(crate) fn unquote(spelling: &str) -> Name {
    match spelling.as_bytes() {
        [b'"', .., b'"'] => unescape(&spelling[1..spelling.len() - 1]),
        _ => Name::new(spelling),
    }
}

fn unescape(inside: &str) -> Name {
    let (mut bytes, mut rest) = (Vec::new(), inside.as_bytes());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, tail @ ..] = rest {
        let (byte, after) = match (first, tail) {
            (b'\\', [b'\\', after @ ..]) => (b'\\', after),
            (b'\\', [high, low, after @ ..])
                if let (Some(high), Some(low)) = (digit(high), digit(low)) =>
            {
                ((high * 16 + low) as u8, after)
            }
            _ => (*first, tail),
        };
        bytes.push(byte);
        rest = after;
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match as_raw_byte(c) {
                Some(_) => text.extend(c.to_string().bytes().filter_map(raw_char)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(raw_char));
    }
    text.into()
}

/// Appends `name` in quotes, escaped as llc does.
pub(crate) fn push_quoted(out: &mut String, name: &str) {
    out.push('"');
    for c in name.chars() {
        match (c, as_raw_byte(c)) {
            ('\\', _) => out.push_str("\\\\"),
            (' ' | '!' | '#'..='~', _) => out.push(c),
            (_, Some(byte)) => out.push_str(&format!("\\{byte:02X}")),
            _ => out.extend(c.to_string().bytes().map(|byte| format!("\\{byte:02X}"))),
        }
    }
    out.push('"');
}
