//! Running the user's test on candidates.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs};

use super::search::Test;
use super::shims::{Shims, quoted};
use crate::driver::llc::{Error, Llc};
use crate::support::process;

/// Unless the user sets a limit, a candidate may take this many times as long as the input did.
const SLOWDOWN: u32 = 10;
const SHORTEST_LIMIT: Duration = Duration::from_secs(5);

/// A command that exits 0 for an interesting file.
pub(crate) struct Oracle {
    /// A line for `sh`, in which `$1` is the candidate.
    script: String,
    /// Candidates are called as the input is, since llc goes by the extension.
    file_name: OsString,
    shims: Option<Shims>,
    limit: Duration,
    jobs: usize,
    runs: AtomicUsize,
}

impl Oracle {
    /// Runs `command` on `text`, the contents of `input`, and fails unless that is interesting.
    /// The command finds `llc` under that name.
    pub(crate) fn new(
        command: &str,
        llc: Option<&Llc>,
        (input, text): (&Path, &str),
        limit: Option<Duration>,
        jobs: usize,
    ) -> Result<Self, Error> {
        let is_mir = input.extension().is_some_and(|extension| extension == "mir");
        let file_name = input.file_name().filter(|_| is_mir).unwrap_or(OsStr::new("input.mir"));
        let oracle = Self {
            script: script(command)?,
            file_name: file_name.to_owned(),
            shims: llc.map(Shims::new).transpose()?,
            limit: limit.unwrap_or(Llc::DEFAULT_TIMEOUT),
            jobs,
            runs: AtomicUsize::new(0),
        };
        let start = Instant::now();
        match oracle.run(text) {
            Err(Error::Failed { messages, .. } | Error::Crashed { messages, .. }) => {
                Err(Error::refused(format!(
                    "the test must exit 0 for the input, but it failed: {messages}"
                )))
            }
            Err(Error::Timeout { limit, .. }) => {
                Err(Error::Timeout { tool: "the test".to_owned(), limit })
            }
            Err(error) => Err(error),
            Ok(()) => {
                let limit = limit.unwrap_or(limit_after(start.elapsed()));
                Ok(Self { limit, ..oracle })
            }
        }
    }

    /// How many tests have been started.
    pub(crate) fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }

    fn run(&self, text: &str) -> Result<(), Error> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        // A folder of its own takes whatever the test writes beside the file.
        let folder = tempfile::Builder::new().prefix("mirkit-reduce-").tempdir()?;
        let path = std::path::absolute(folder.path().join(&self.file_name))?;
        fs::write(&path, text)?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.script, "sh"]).arg(path);
        shell.envs(self.shims.as_ref().map(|shims| ("PATH", &shims.search_path)));
        process::run(shell, b"", self.limit).map(drop).map_err(Error::from)
    }
}

impl Test for Oracle {
    fn jobs(&self) -> usize {
        self.jobs
    }

    fn is_interesting(&self, text: &str) -> Result<bool, Error> {
        Ok(unless_rejected(self.run(text))?.is_some())
    }
}

/// What a run on a candidate gave, unless the candidate made it fail, crash or hang.
pub(super) fn unless_rejected<T>(run: Result<T, Error>) -> Result<Option<T>, Error> {
    match run {
        Err(Error::Failed { .. } | Error::Crashed { .. } | Error::Timeout { .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// How long a candidate may take, if the input took `time`.
pub(super) fn limit_after(time: Duration) -> Duration {
    (time * SLOWDOWN).max(SHORTEST_LIMIT)
}

fn script(command: &str) -> Result<String, Error> {
    let command = command.trim();
    let line = if command.is_empty() {
        return Err(Error::environment("the test command is empty"));
    } else if Path::new(command).is_file() {
        format!("{} \"$1\"", quoted(&std::path::absolute(command)?)?)
    } else if ["$1", "${1", "$@"].iter().any(|argument| command.contains(argument)) {
        command.to_owned()
    } else {
        format!("{command} \"$1\"")
    };
    // `process::run` sets this, but a test may look for a function's name in a stack trace.
    const NO_SYMBOLS: &str = "LLVM_DISABLE_SYMBOLIZATION";
    Ok(if env::var_os(NO_SYMBOLS).is_some() { line } else { format!("unset {NO_SYMBOLS}; {line}") })
}
