//! Interned strings.

use std::borrow::Borrow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::is_word;
use crate::model::pool::{Interned, pooled};

/// An interned string: `Copy`, compared in one step, and made from any `&str` with `into`.
///
/// Names are kept for the life of the process. LLVM's names are bytes: one that is not part of
/// valid UTF-8, as in `@"\FF"`, is held as the private-use character U+10FF00 plus that byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(pub(super) Interned<Text>);

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Text {
    text: &'static str,
    padded: &'static str,
    is_simple: bool,
}

pooled!(Text);

impl Text {
    fn new(text: &str) -> Self {
        let is_simple = is_word(text) && !text.contains(['.', '$']);
        let padded = &*[text, PADDING.get(text.len()..).unwrap_or_default()].concat().leak();
        Self { text: &padded[..text.len()], padded, is_simple }
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self.text
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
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

/// Short names are filled up to this, so that the printer can copy a fixed number of bytes.
pub(crate) const PADDING: &str = "                                ";

const RECENT_NAMES: usize = 4096;

/// A cache entry. `ends` and `length` identify a short name, so a look-up reads one cache line.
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
        let whole = str::from_utf8(text).expect("names are cut at ASCII bytes");
        let name = Self(Interned::find_or_make(whole, || Text::new(whole)));
        let known = Recent { ends: ends(text), length: text.len(), name };
        RECENT.with(|recent| recent[index].set(Some(known)));
        name
    }

    /// The text.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.get().text
    }

    /// The text, followed by as much of [`PADDING`] as it is shorter than that.
    pub(crate) fn padded(self) -> &'static str {
        self.0.get().padded
    }

    /// Whether it is a word with no `.` or `$`, as most are. That spares the printer a closer look.
    pub(crate) fn is_simple(self) -> bool {
        self.0.get().is_simple
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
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
    #[inline]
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
