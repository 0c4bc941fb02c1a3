//! Running the commands of RUN lines, for `test` and `update-checks`.
//!
//! No shell reads the lines. They start llc, mirkit and the programs that [`tools`] finds.

mod echoes;
mod features;
mod process;
mod run;
mod streams;
pub(crate) mod tools;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::driver::llc::{self, Llc};
use crate::syntax::lit::{self, Pipeline, RunLine, SyntaxError};
use features::Features;
pub(crate) use run::FileRun;

/// Why a RUN line gave no output.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RunError {
    #[error("cannot run this line: {0}")]
    Syntax(#[from] SyntaxError),
    #[error("cannot run this line: `{0}` is neither a tool beside llc nor a filter such as `sed`")]
    OtherProgram(String),
    #[error("cannot run this line: `{program}` may touch only temporary files, and not {path}")]
    OutsideScratch { program: String, path: String },
    #[error("cannot run this line: `mirkit {0}` runs RUN lines itself, and might never end")]
    Recursion(String),
    #[error("cannot run this line: cannot open {path}: {cause}")]
    Redirect { path: String, cause: io::Error },
    #[error("this line's output is not UTF-8 text")]
    Binary,
    #[error("timed out after {} s; --timeout allows more", .0.as_secs_f64())]
    Timeout(Duration),
    /// A program did not end as the line expects.
    #[error("{message}")]
    Ending { message: String, is_llc_error: bool },
    #[error("{0}")]
    Environment(String),
    #[error("cannot use a temporary file in {folder}: {0}", folder = std::env::temp_dir().display())]
    Scratch(#[from] io::Error),
}

impl RunError {
    /// Whether the machine is at fault, and not the test.
    pub(crate) fn is_environment(&self) -> bool {
        matches!(self, Self::Environment(_) | Self::Scratch(_))
    }

    fn environment(cause: &llc::Error) -> Self {
        Self::Environment(cause.to_string())
    }
}

/// One condition of a `REQUIRES:`, `UNSUPPORTED:` or `XFAIL:` line.
pub(crate) struct Condition {
    pub line: usize,
    /// With its keyword.
    pub text: String,
}

/// The programs that RUN lines call.
pub(crate) struct Runner {
    chosen_llc: Option<PathBuf>,
    /// Found on first use, since a suite may call only mirkit.
    llc: OnceLock<Result<Llc, llc::Error>>,
    features: OnceLock<Result<Features, llc::Error>>,
    mirkit: PathBuf,
    timeout: Duration,
}

impl Runner {
    /// `llc` is the user's choice, if any. `timeout` is for all the lines of one file.
    pub(crate) fn new(llc: Option<PathBuf>, mirkit: PathBuf, timeout: Duration) -> Self {
        Self { chosen_llc: llc, llc: OnceLock::new(), features: OnceLock::new(), mirkit, timeout }
    }

    /// Starts the clock, and makes a folder for the temporary files of `test`, which holds `text`.
    pub(crate) fn start<'a>(&'a self, test: &Path, text: &'a str) -> Result<FileRun<'a>, RunError> {
        FileRun::new(self, test, text)
    }

    pub(crate) fn pipelines(&self, line: &RunLine) -> Result<Vec<Pipeline>, RunError> {
        self.with_features(|has| line.pipelines(has))
    }

    /// The line, if any, by which a test rules out this llc.
    pub(crate) fn exclusion(&self, text: &str) -> Result<Option<Condition>, (usize, RunError)> {
        let missing = self.condition(text, "REQUIRES:", false)?;
        Ok(missing.or(self.condition(text, "UNSUPPORTED:", true)?))
    }

    /// The line, if any, by which a test expects to fail with this llc.
    pub(crate) fn expected_failure(
        &self,
        text: &str,
    ) -> Result<Option<Condition>, (usize, RunError)> {
        self.condition(text, "XFAIL:", true)
    }

    /// The first of the conditions of `keyword` that has this `value`.
    fn condition(
        &self,
        text: &str,
        keyword: &str,
        value: bool,
    ) -> Result<Option<Condition>, (usize, RunError)> {
        for directive in lit::directives(text, keyword) {
            let line = directive.line;
            for condition in directive.text.split(',').map(str::trim) {
                let holds = match (keyword, condition) {
                    (_, "") => continue,
                    ("XFAIL:", "*") => Ok(true),
                    _ => self.with_features(|has| lit::holds(condition, has)),
                };
                if holds.map_err(|error| (line, error))? == value {
                    return Ok(Some(Condition { line, text: format!("{keyword} {condition}") }));
                }
            }
        }
        Ok(None)
    }

    /// Asks llc for its features only if `read` asks for one.
    fn with_features<T>(
        &self,
        read: impl FnOnce(&dyn Fn(&str) -> bool) -> Result<T, SyntaxError>,
    ) -> Result<T, RunError> {
        let unknown = std::cell::Cell::new(None);
        let answer = read(&|feature| {
            let has = self.features().and_then(|features| Ok(features.has(feature)?));
            has.map_err(|error| unknown.set(Some(error))) == Ok(true)
        });
        unknown.take().map_or(Ok(answer?), Err)
    }

    fn features(&self) -> Result<&Features, RunError> {
        let llc = self.llc()?;
        self.features.get_or_init(|| Features::of(llc)).as_ref().map_err(RunError::environment)
    }

    pub(crate) fn llc(&self) -> Result<&Llc, RunError> {
        let find = || Llc::find(self.chosen_llc.as_deref(), None, Llc::DEFAULT_TIMEOUT);
        self.llc.get_or_init(find).as_ref().map_err(RunError::environment)
    }
}

/// Replaces the digits of each `<0x...>`, as llc prints a metadata node that has no number.
pub(crate) fn replace_addresses(output: &str, digits: &str) -> String {
    let mut pieces = output.split("<0x");
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        let is_address = rest.starts_with('>') && rest.len() < piece.len();
        replaced.extend(if is_address { ["<0x", digits, rest] } else { ["<0x", "", piece] });
    }
    replaced
}
