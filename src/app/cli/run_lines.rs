//! The options of the commands that run RUN lines.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Failure, batch};
use crate::app::testing::runner::Runner;
use crate::support::process::{is_interrupted, own_program};

#[derive(clap::Args)]
pub(super) struct RunOptions {
    /// The llc that RUN lines call [default: $LLC, else the newest on PATH]
    #[arg(long, alias = "llc-binary", value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// Give up on a file after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
}

impl RunOptions {
    /// From here on, Ctrl-C ends the command tidily.
    pub(super) fn runner(&self) -> Result<Runner, Failure> {
        super::llc::handle_interrupts();
        let mirkit = own_program().map_err(Failure::environment)?;
        Ok(Runner::new(self.llc.clone(), mirkit, self.timeout))
    }
}

/// Runs `work` on each file, as [`batch::each`] does, until the user interrupts.
pub(super) fn each_until_interrupted<T: Send>(
    files: &[PathBuf],
    work: impl Fn(&Path) -> T + Sync,
) -> Result<Vec<T>, Failure> {
    let results = batch::each(files, |file| (!is_interrupted()).then(|| work(file)));
    match is_interrupted() {
        true => Err(Failure::environment("interrupted; each file is either finished or as it was")),
        false => Ok(results.into_iter().flatten().collect()),
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}
