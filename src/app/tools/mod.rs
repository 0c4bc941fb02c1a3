//! The work of the commands, for a program that links mirkit. The Python module stands on these.
//!
//! ```
//! use mirkit::tools::{File, Settings};
//!
//! let text = "name: f\nbody: |\n  bb.0:\n    $eax = MOV32ri 7\n    RET64 $eax\n";
//! let [old, new] = [text.to_owned(), text.replace('7', "8")]
//!     .map(|text| File::parse("f.mir", text, Settings::default()));
//! let report = old.validate(&new, &Default::default())?;
//! assert_eq!(report.json["verdict"], "different");
//! # Ok::<(), mirkit::tools::Error>(())
//! ```
//!
//! None of them handles signals or ends the process. To stop one from another thread, call it
//! under an [`Interruption`].

pub(crate) mod checkpoint;
pub(crate) mod compile;
mod file;
mod follow;
pub(crate) mod input;
mod inspect;
mod judging;
pub(crate) mod output;

use std::path::PathBuf;
use std::{fmt, io};

use serde_json::Value;

pub use checkpoint::{Resumption, StopAt};
pub use compile::{Compiled, Compiler, Passes};
pub use file::File;
pub use follow::{Stage, Subject};
pub use inspect::Validation;

pub use crate::support::process::Interruption;

use crate::Diagnostic;
use crate::driver::llc::{self, Listener};
use crate::driver::pass;
use crate::model::LlvmVersion;
use crate::report::check::json;
use crate::report::import::{LogError, Unreadable};
use crate::support::diagnostic::LineIndex;
use crate::target::tables::TableSet;
use crate::target::{Formatters, Stated};

/// What `--target`, `--llvm`, `--tables` and `--load` say. Start from `Settings::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The triple, in place of the one that a file names or shows.
    pub target: Option<String>,
    /// The release, likewise.
    pub llvm: Option<LlvmVersion>,
    /// The target tables.
    pub tables: &'static TableSet,
    /// What gives custom tokens their meaning.
    pub formatters: Formatters,
}

impl Default for Settings {
    fn default() -> Self {
        let tables = pass::Options::default().tables;
        Self { target: None, llvm: None, tables, formatters: Formatters::built_in() }
    }
}

impl Settings {
    /// For work on two files: these, and `other` where these say nothing.
    fn or(&self, other: &Self) -> Self {
        Self {
            target: self.target.clone().or_else(|| other.target.clone()),
            llvm: self.llvm.or(other.llvm),
            tables: if self.tables.is_built_in() { other.tables } else { self.tables },
            formatters: self.formatters.or(&other.formatters),
        }
    }

    fn stated(&self) -> Stated {
        Stated::new(self.target.as_deref(), self.llvm)
    }
}

/// What a command would print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// For a person.
    pub text: String,
    /// With `--format json`.
    pub json: Value,
}

/// Why a tool gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file with this name cannot be read.
    #[error("cannot read {0}: {1}")]
    Read(String, #[source] io::Error),
    /// This file cannot be written.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, #[source] io::Error),
    /// A text has errors that keep it from being used.
    #[error(transparent)]
    Mistakes(#[from] Mistakes),
    /// The input cannot be used.
    #[error("{0}")]
    Refused(String),
    /// The request is at fault.
    #[error("{0}")]
    Usage(String),
    /// A compiler failed or is missing.
    #[error(transparent)]
    Compiler(#[from] llc::Error),
    /// A pass could not be built, or failed.
    #[error(transparent)]
    Pass(pass::Error),
    /// A pass, or an edit to a checkpoint, changed what a function computes.
    #[error("{}\n{}", .0, .1.text)]
    Different(String, Box<Report>),
}

impl Error {
    fn refused(why: impl fmt::Display) -> Self {
        Self::Refused(why.to_string())
    }

    pub(crate) fn of_log(name: String, error: LogError) -> Self {
        match error {
            LogError::Io(error) => Self::Read(name, error),
            LogError::Unusable(why) => Self::Refused(format!("{name} {why}")),
            LogError::Syntax(Unreadable { text, errors }) => Mistakes { name, text, errors }.into(),
        }
    }
}

impl From<pass::Error> for Error {
    fn from(error: pass::Error) -> Self {
        match error {
            pass::Error::Llc(error) => Self::Compiler(error),
            other => Self::Pass(other),
        }
    }
}

/// The errors in one text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{name} has errors")]
#[non_exhaustive]
pub struct Mistakes {
    /// What messages call the text.
    pub name: String,
    /// What the spans of the errors refer to.
    pub text: String,
    /// The errors.
    pub errors: Vec<Diagnostic>,
}

impl Mistakes {
    /// Keeps `text` only if there are `errors`.
    pub fn new(name: &str, text: &str, errors: &[Diagnostic]) -> Self {
        let text = if errors.is_empty() { "" } else { text };
        Self { name: name.to_owned(), text: text.to_owned(), errors: errors.to_vec() }
    }

    /// Each error with its line and column, as in the JSON of `check`.
    pub fn to_json(&self) -> Value {
        let lines = LineIndex::new(&self.text);
        self.errors.iter().map(|it| json::diagnostic(it, &lines)).collect()
    }
}

/// Hears of what the user should know although the work goes on.
pub type Warn<'a> = &'a (dyn Fn(String) + Sync);

/// Passes warnings on. What a compiler says goes to standard error, as if it were run directly.
struct Relay<'a>(Warn<'a>);

impl Listener for Relay<'_> {
    fn note(&self, message: &str) {
        pass::report(format_args!("note: {message}\n"));
    }

    fn warn(&self, message: &str) {
        self.0(message.to_owned());
    }

    fn llc_said(&self, messages: &str) {
        pass::report(messages);
    }
}
