//! The options of the subcommands that run passes.

use std::time::Duration;

use super::{Failure, Outcome, io, report, verdict};
use crate::driver::pass::{Error, Options};

#[derive(clap::Args)]
pub(super) struct PassOptions {
    /// Run passes on this function alone; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Check each function after every pass that changes it
    #[arg(long)]
    verify_each: bool,
    /// Fail if a pass changes what a function computes, as `mirkit validate` tells it
    #[arg(long)]
    validate: bool,
    /// Print each function to standard error after these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the time that each pass took to standard error
    #[arg(long)]
    time_passes: bool,
}

impl PassOptions {
    pub(super) fn with_timeout(self, timeout: Duration) -> Options {
        Options {
            functions: self.function,
            verify_each: self.verify_each,
            validate: self.validate,
            on_difference: Some(verdict::note),
            print_after: self.print_after,
            time_passes: self.time_passes,
            timeout,
            on_hang: Some(|error| std::process::exit(Failure::from(error).show() as i32)),
            ..Options::default()
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Pipeline { text, mistake } => {
                // The space gives a mistake at the very end something to point at.
                io::note(report::rich("pipeline", &(text + " "), &[mistake]).trim_end());
                Self::Silent(Outcome::Incomplete)
            }
            Error::Pass { .. } | Error::Extension { .. } => Self::refused(error),
            Error::Plugin { .. } | Error::Options(_) => Self::environment(error),
            Error::Llc(error) => error.into(),
        }
    }
}
