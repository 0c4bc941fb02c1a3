//! The options of the commands that run RUN lines.

use std::path::PathBuf;
use std::time::Duration;

use super::Failure;
use crate::runner::Runner;

#[derive(clap::Args)]
pub(super) struct RunOptions {
    /// The llc that RUN lines call [default: $LLC, then PATH]
    #[arg(long, alias = "llc-binary", value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// Give up on a file after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
}

impl RunOptions {
    pub(super) fn runner(&self) -> Result<Runner, Failure> {
        let mirkit = std::env::current_exe().map_err(Failure::environment)?;
        Ok(Runner::new(self.llc.clone(), mirkit, self.timeout))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}
