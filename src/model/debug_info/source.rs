//! Places and variables of the program that was compiled.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::model::Name;

/// Where an instruction comes from. It prints as `a.h:2:13, inlined at a.c:10:12`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct SourceLocation {
    /// Its own line.
    #[serde(flatten)]
    pub at: SourceLine,
    /// The calls that inlined it, innermost first.
    pub inlined_at: Vec<SourceLine>,
}

/// A place in a source file. It prints as `a.c:10:12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file, as the compiler named it.
    pub file: Name,
    /// The folder that a relative `file` starts from. A dump does not say.
    pub directory: Option<Name>,
    /// The hash of the file as it was compiled, in hexadecimal. clang gives an MD5 with DWARF 5.
    #[serde(skip)]
    pub checksum: Option<Name>,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if there is none.
    pub column: u32,
    /// The source's name for the function that the line is in. A dump does not say.
    pub function: Option<Name>,
}

/// A variable of the source, whose value is in a register.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct SourceVariable {
    /// Its name.
    pub name: Name,
    /// The line that declares it, or 0.
    pub line: u32,
    /// The bits of the variable that the register has, unless it has all.
    pub bits: Option<Range<u32>>,
    /// If not, the variable has this value earlier or later, as `i` has had the input of `i++`.
    /// Its name then prints in parentheses.
    #[serde(rename = "current")]
    pub is_current: bool,
}

impl SourceLocation {
    /// Its own line, and then those of the calls that inlined it.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &SourceLine> {
        std::iter::once(&self.at).chain(&self.inlined_at)
    }
}

impl SourceLine {
    /// Where the file was when it was compiled.
    pub fn path(&self) -> PathBuf {
        Path::new(self.directory.map_or("", Name::as_str)).join(self.file.as_str())
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.at.fmt(f)?;
        self.inlined_at.iter().try_for_each(|call| write!(f, ", inlined at {call}"))
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(&self.file), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

impl fmt::Display for SourceVariable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.is_current { ("", "") } else { ("(", ")") };
        let part = if self.bits.is_some() { "part of " } else { "" };
        write!(f, "{open}{part}{}{close}", printable(&self.name))
    }
}

/// A name must not break the line that shows it, or steer a terminal.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}
