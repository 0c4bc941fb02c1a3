//! Why work with an LLVM tool did not succeed.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::support::process;

/// Why work with llc did not succeed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program, a header or a compiler is missing or of no use.
    #[error("{0}")]
    Environment(String),
    /// A command of clang is not one compile to machine code.
    #[error("cannot follow this command of {tool}: {why}")]
    #[non_exhaustive]
    CannotFollow {
        /// The program's name.
        tool: String,
        /// What it does instead, and what to change.
        why: &'static str,
    },
    /// The input or the request cannot be honoured.
    #[error("{0}")]
    Refused(String),
    /// One line of the input cannot be honoured.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    AtLine {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
    /// An edit cannot be made to a running compile.
    #[error("cannot apply the edit to `{function}`: {message}")]
    #[non_exhaustive]
    Edit {
        /// The function's name.
        function: String,
        /// Which of the run's stops it was made at.
        stop: usize,
        /// Where the fault is in the text that the edited function was parsed from.
        offset: Option<usize>,
        /// What stands in its way.
        message: String,
    },
    /// A tool reported an error.
    #[error("{tool} failed: {messages}")]
    #[non_exhaustive]
    Failed {
        /// The program's name.
        tool: String,
        /// What it wrote to standard error.
        messages: String,
    },
    /// A tool was ended by a signal.
    #[error("{tool} crashed ({how}){}{messages}", if messages.is_empty() { "" } else { ":\n" })]
    #[non_exhaustive]
    Crashed {
        /// The program's name.
        tool: String,
        /// The signal.
        how: String,
        /// What it wrote to standard error, without the stack trace.
        messages: String,
    },
    /// A tool ran for too long, and was ended.
    #[error("{tool} timed out after {} s and was ended; --timeout allows more", limit.as_secs_f64())]
    #[non_exhaustive]
    Timeout {
        /// The program's name.
        tool: String,
        /// How long it was given.
        limit: Duration,
    },
    /// The user asked mirkit to stop.
    #[error("interrupted; nothing was written")]
    Interrupted,
    /// A temporary file or a pipe failed.
    #[error("cannot exchange data with LLVM: {0}")]
    Io(#[from] io::Error),
}

impl From<process::Error> for Error {
    fn from(error: process::Error) -> Self {
        match error {
            process::Error::NotStarted { .. } => Self::environment(error),
            process::Error::Failed { tool, messages, .. } => Self::Failed { tool, messages },
            process::Error::Crashed { tool, how, messages } => {
                Self::Crashed { tool, how, messages }
            }
            process::Error::Timeout { tool, limit } => Self::Timeout { tool, limit },
            process::Error::Interrupted => Self::Interrupted,
            process::Error::Io(error) => Self::Io(error),
        }
    }
}

impl Error {
    pub(crate) fn refused(why: impl Display) -> Self {
        Self::Refused(why.to_string())
    }

    pub(crate) fn environment(why: impl Display) -> Self {
        Self::Environment(why.to_string())
    }

    pub(crate) fn unwritable(path: &Path, cause: &io::Error) -> Self {
        Self::Environment(format!("cannot write {}: {cause}", path.display()))
    }

    /// The same, with the user's name for a file in place of the one that a tool was given.
    pub(crate) fn renaming(mut self, given: &str, name: &str) -> Self {
        if let Self::Failed { messages, .. } | Self::Crashed { messages, .. } = &mut self {
            *messages = messages.replace(given, name);
        }
        self
    }

    /// Whether the input is at fault, rather than the environment.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Refused(_) | Self::AtLine { .. } | Self::Edit { .. } | Self::Failed { .. }
        )
    }
}
