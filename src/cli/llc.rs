//! The options of every subcommand that runs llc.

use std::path::PathBuf;
use std::time::Duration;
use std::{process, thread};

use super::{Failure, Outcome, io};
use crate::llc::{self, Llc};
use crate::model::LlvmVersion;

#[derive(clap::Args)]
pub(super) struct LlcOptions {
    /// The llc to run [default: $LLC, else the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// End a run of llc that takes longer than this
    #[arg(long, value_name = "SECONDS", env = "MIRKIT_TIMEOUT")]
    #[arg(default_value_t = Llc::DEFAULT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl LlcOptions {
    /// Finds llc, preferring the `wanted` version. From here on, Ctrl-C ends the command tidily.
    pub(super) fn find(&self, wanted: Option<LlvmVersion>) -> Result<Llc, Failure> {
        // This fails only if a handler is there already.
        let _ = ctrlc::set_handler(end_tidily);
        Ok(Llc::find(self.llc.as_deref(), wanted, Duration::from_secs(self.timeout))?)
    }
}

/// Gives the command a moment to unwind, so that its temporary files go with it.
fn end_tidily() {
    llc::interrupt();
    thread::sleep(Duration::from_secs(1));
    io::note(format_args!("error: {}", llc::Error::Interrupted));
    process::exit(Outcome::Incomplete as i32);
}

impl From<llc::Error> for Failure {
    fn from(error: llc::Error) -> Self {
        if error.is_refusal() { Self::refused(error) } else { Self::environment(error) }
    }
}
