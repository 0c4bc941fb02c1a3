//! Enums of MIR keywords, and sets of them.

use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An enum whose variants are each spelt by one word of MIR.
pub trait Keyword: Copy + PartialEq + sealed::Variant + 'static {
    /// Every variant, in the order in which llc prints them.
    const ALL: &'static [Self];

    /// The word that spells this variant.
    fn keyword(self) -> &'static str;

    /// The variant that `word` spells.
    fn from_keyword(word: &str) -> Option<Self>;
}

pub(crate) mod sealed {
    pub trait Variant: Sized {
        fn number(self) -> u32;

        /// The first variant whose word and a space start `text`, and what follows the two.
        fn strip_from(text: &[u8]) -> Option<(Self, &[u8])>;
    }
}

/// Declares a [`Keyword`] enum, so that the lexer, the printer and the JSON share one spelling.
macro_rules! keywords {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[non_exhaustive]
        $vis enum $name {
            $(#[doc = concat!("`", $word, "`")] #[cfg_attr(test, schemars(description = ""))] #[serde(rename = $word)] $variant,)*
        }

        impl $crate::model::flags::sealed::Variant for $name {
            fn number(self) -> u32 {
                self as u32
            }

            #[inline(always)]
            fn strip_from(text: &[u8]) -> Option<(Self, &[u8])> {
                $(if let Some(rest) = text.strip_prefix(concat!($word, " ").as_bytes()) {
                    return Some((Self::$variant, rest));
                })*
                None
            }
        }

        impl $crate::model::Keyword for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            fn from_keyword(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

pub(crate) use keywords;

/// A set of keywords, such as an instruction's flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flags<K>(u32, PhantomData<K>);

impl<K: Keyword> Flags<K> {
    /// Whether the set has `flag`.
    pub fn contains(self, flag: K) -> bool {
        self.0 & 1 << flag.number() != 0
    }

    /// Adds `flag`, and returns whether it is new.
    pub fn insert(&mut self, flag: K) -> bool {
        let is_new = !self.contains(flag);
        self.0 |= 1 << flag.number();
        is_new
    }

    /// Takes `flag` out, and returns whether it was there.
    pub fn remove(&mut self, flag: K) -> bool {
        let was_there = self.contains(flag);
        self.0 &= !(1 << flag.number());
        was_there
    }

    /// Whether the set has no flag.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The flags, in the order in which llc prints them.
    pub fn iter(self) -> impl Iterator<Item = K> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let flag = K::ALL.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(*flag)
        })
    }
}

impl<K> Default for Flags<K> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<K: Keyword> FromIterator<K> for Flags<K> {
    fn from_iter<I: IntoIterator<Item = K>>(flags: I) -> Self {
        Self(flags.into_iter().fold(0, |bits, flag| bits | 1 << flag.number()), PhantomData)
    }
}

impl<K: Keyword> fmt::Debug for Flags<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(K::keyword)).finish()
    }
}

impl<K: Keyword> Serialize for Flags<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(K::keyword))
    }
}

impl<'de, K: Keyword + Deserialize<'de>> Deserialize<'de> for Flags<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from_iter)
    }
}
