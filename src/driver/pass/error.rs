//! Why passes could not be built or run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use crate::Diagnostic;
use crate::driver::llc;

/// Why a pass gave up. Any error converts into one with `?`, and so does a string with `into`.
pub type PassError = Box<dyn std::error::Error + Send + Sync>;

/// Why passes could not be built or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text of a pipeline is wrong.
    #[error(
        "in the pipeline `{text}`, at column {column}: {mistake}{help}",
        column = text[..mistake.span().start()].chars().count() + 1,
        help = mistake.help().map(|help| format!(" ({help})")).unwrap_or_default(),
    )]
    #[non_exhaustive]
    Pipeline {
        /// The pipeline.
        text: String,
        /// What is wrong, with its place in the text.
        mistake: Diagnostic,
    },
    /// A pass failed, panicked, ran out of time or broke a function.
    #[error(
        "pass `{pass}` failed{place}: {message}",
        place = function.as_ref().map(|name| format!(" on function `{name}`")).unwrap_or_default(),
    )]
    #[non_exhaustive]
    Pass {
        /// The pass as the pipeline spells it, or several if the fault could be any one's.
        pass: String,
        /// The function, unless the pass failed while finishing.
        function: Option<String>,
        /// What went wrong.
        message: String,
    },
    /// An extension failed or panicked.
    #[error("an extension at {point} failed: {message}")]
    #[non_exhaustive]
    Extension {
        /// Where it was registered.
        point: super::ExtensionPoint,
        /// What went wrong.
        message: String,
    },
    /// A shared library is missing, or is no plugin for this mirkit.
    #[error("cannot load the plugin {}: {message}", path.display())]
    #[non_exhaustive]
    Plugin {
        /// The library.
        path: PathBuf,
        /// What went wrong.
        message: String,
    },
    /// An option names a function or a pass that is not there.
    #[error("{0}")]
    Options(String),
    /// llc or the bridge failed.
    #[error(transparent)]
    Llc(#[from] llc::Error),
}

impl Error {
    pub(super) fn in_pass(pass: &str, function: Option<&str>, message: impl Into<String>) -> Self {
        let function = function.map(str::to_owned);
        Self::Pass { pass: pass.to_owned(), function, message: message.into() }
    }
}

/// Runs a user's code, and turns its error or its panic into a message.
pub(super) fn contain<T>(work: impl FnOnce() -> Result<T, PassError>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let text = formatted.or(panic.downcast_ref::<&str>().copied());
            Err(text.map_or("it panicked".to_owned(), |text| format!("it panicked: {text}")))
        }
    }
}
