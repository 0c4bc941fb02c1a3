//! `mirkit completions`

use clap::CommandFactory;

use super::{Cli, Failure, Outcome, io};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(mirkit completions bash)")]
pub(super) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "mirkit", &mut script);
    io::print(script)?;
    Ok(Outcome::Clean)
}
