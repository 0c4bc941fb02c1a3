//! LLVM releases, each of which has its own dialect of MIR.

use std::fmt;
use std::str::FromStr;

/// The major version of an LLVM release.
///
/// Versions past [`NEWEST_READ`](Self::NEWEST_READ) stand for LLVM's trunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LlvmVersion(u8);

impl LlvmVersion {
    /// The oldest release that mirkit knows.
    pub const OLDEST: Self = Self(12);
    /// The newest release that mirkit has tables for and is tested against, and so the default.
    pub const NEWEST: Self = Self(22);
    /// The newest release whose syntax mirkit knows. It borrows the tables of [`NEWEST`](Self::NEWEST).
    pub const NEWEST_READ: Self = Self(23);
    pub(crate) const TRUNK: Self = Self(Self::NEWEST_READ.0 + 1);

    /// The release with this major version, unless it is older than [`OLDEST`](Self::OLDEST).
    pub const fn new(major: u8) -> Option<Self> {
        if major >= Self::OLDEST.0 { Some(Self(major)) } else { None }
    }

    /// The major version, such as 22.
    pub const fn major(self) -> u8 {
        self.0
    }

    /// Every release up to [`NEWEST`](Self::NEWEST), oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }
}

impl Default for LlvmVersion {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for LlvmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Text that names no supported release.
#[derive(Debug, thiserror::Error)]
#[error("expected an LLVM version from {} on, such as `22` or `22.1.8`", LlvmVersion::OLDEST)]
#[non_exhaustive]
pub struct UnknownVersion;

impl FromStr for LlvmVersion {
    type Err = UnknownVersion;

    /// Reads `22`, `22.1.8` or `trunk`.
    fn from_str(text: &str) -> Result<Self, UnknownVersion> {
        if text == "trunk" {
            return Ok(Self::TRUNK);
        }
        let major = text.split_once('.').map_or(text, |(major, _)| major);
        major.parse().ok().and_then(Self::new).ok_or(UnknownVersion)
    }
}

/// A run of consecutive releases, such as those that have some key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    first: u8,
    last: u8,
}

impl Releases {
    /// Every release, trunk included.
    pub const ALL: Self = Self { first: LlvmVersion::OLDEST.0, last: u8::MAX };

    /// The release `major` and all later ones.
    pub const fn since(major: u8) -> Self {
        Self { first: major, ..Self::ALL }
    }

    /// The release `major` and all earlier ones.
    pub const fn until(major: u8) -> Self {
        Self { last: major, ..Self::ALL }
    }

    /// The releases from `first` to `last`, both included.
    pub const fn between(first: u8, last: u8) -> Self {
        Self { first, last }
    }

    /// Whether `version` is one of them.
    pub fn contains(self, version: LlvmVersion) -> bool {
        (self.first..=self.last).contains(&version.0)
    }

    /// The releases that both runs have, if any.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last })
    }

    /// The first of them.
    pub fn oldest(self) -> LlvmVersion {
        LlvmVersion(self.first.max(LlvmVersion::OLDEST.0))
    }

    /// The last of them up to [`LlvmVersion::NEWEST`], or the first if all are later.
    pub fn newest(self) -> LlvmVersion {
        LlvmVersion(self.last.min(LlvmVersion::NEWEST.0)).max(self.oldest())
    }
}
