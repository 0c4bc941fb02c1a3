//! Interned names, and the rules for spelling them.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::is_default;

/// An interned string: `Copy`, compared in one step, and made from any `&str` with `into`.
///
/// Names are kept for the life of the process. LLVM's names are bytes: one that is not part of
/// valid UTF-8, as in `@"\FF"`, is held as the private-use character U+10FF00 plus that byte.
#[derive(Clone, Copy, Eq, PartialOrd, Ord)]
pub struct Name(&'static Interned);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Interned {
    text: &'static str,
    padded: &'static str,
    is_simple: bool,
}

/// The first and last eight bytes of a text. With its length, they are all of a short one.
#[inline(always)]
fn ends(text: &[u8]) -> [u64; 2] {
    if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
        [first, last].map(u64::from_le_bytes)
    } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
        [first, last].map(|half| u32::from_le_bytes(half).into())
    } else {
        [text.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0]
    }
}

/// For texts of one length, and of 16 bytes or more. Most need no call of `memcmp`.
#[inline(always)]
fn is_same_long_text(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        ..=32 => (a.first_chunk::<16>(), a.last_chunk::<16>()) == (b.first_chunk(), b.last_chunk()),
        _ => a == b,
    }
}

// The interning crates either take a lock for every name or fill megabytes of table at start-up.
static ALL: LazyLock<Mutex<FxHashMap<&'static str, Name>>> = LazyLock::new(Mutex::default);

/// Short names are filled up to this, so that the printer can copy a fixed number of bytes.
pub(crate) const PADDING: &str = "                                ";

const RECENT_NAMES: usize = 4096;

/// Holds what tells a short name from all others, so that a look-up reads one cache line.
#[derive(Clone, Copy)]
struct Recent {
    ends: [u64; 2],
    length: usize,
    name: Name,
}

thread_local! {
    /// A few hundred names make up nearly all of a file, and these need no lock.
    static RECENT: [Cell<Option<Recent>>; RECENT_NAMES] =
        const { [const { Cell::new(None) }; RECENT_NAMES] };
}

impl Name {
    /// The name with this text.
    #[inline]
    pub fn new(text: &str) -> Self {
        Self::from_utf8(text.as_bytes())
    }

    /// Spares the parser a check that `text` is whole characters, until the name is a new one.
    pub(crate) fn from_utf8(text: &[u8]) -> Self {
        let ends = ends(text);
        let hash = FxBuildHasher.hash_one(ends[0] ^ ends[1].rotate_left(29) ^ text.len() as u64);
        let index = hash as usize % RECENT_NAMES;
        let is_same = |known: &Recent| {
            (known.ends, known.length) == (ends, text.len())
                && (text.len() <= size_of_val(&ends)
                    || is_same_long_text(known.name.as_bytes(), text))
        };
        let recent = RECENT.with(|recent| recent[index].get());
        recent.filter(is_same).map_or_else(|| Self::remember(text, index), |known| known.name)
    }

    #[cold]
    fn remember(text: &[u8], index: usize) -> Self {
        let name = Self::intern(str::from_utf8(text).expect("names are cut at ASCII bytes"));
        let known = Recent { ends: ends(text), length: text.len(), name };
        RECENT.with(|recent| recent[index].set(Some(known)));
        name
    }

    fn intern(text: &str) -> Self {
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(text).copied().unwrap_or_else(|| {
            let is_simple = is_word(text) && !text.contains(['.', '$']);
            let padded = &*[text, PADDING.get(text.len()..).unwrap_or_default()].concat().leak();
            let text = &padded[..text.len()];
            let name = Self(Box::leak(Box::new(Interned { text, padded, is_simple })));
            all.insert(name.as_str(), name);
            name
        })
    }

    /// The text.
    pub fn as_str(self) -> &'static str {
        self.0.text
    }

    /// The text, followed by as much of [`PADDING`] as it is shorter than that.
    pub(crate) fn padded(self) -> &'static str {
        self.0.padded
    }

    /// Whether it is a word with no `.` or `$`, as most are. That spares the printer a closer look.
    pub(crate) fn is_simple(self) -> bool {
        self.0.is_simple
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == *text
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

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
#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Label {
    name: Name,
    /// An odd name was written without quotes, and is printed so wherever that is unambiguous.
    #[serde(default, skip_serializing_if = "is_default")]
    unquoted: bool,
}

impl Label {
    pub(crate) fn unquoted(text: &str) -> Self {
        Self { name: text.into(), unquoted: !is_name(text) }
    }

    /// The name itself.
    pub fn name(self) -> Name {
        self.name
    }

    /// Whether it was written without quotes although it needs them.
    pub fn lacks_quotes(self) -> bool {
        self.unquoted
    }
}

impl<T: Into<Name>> From<T> for Label {
    fn from(name: T) -> Self {
        Self { name: name.into(), unquoted: false }
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Hash for Label {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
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
