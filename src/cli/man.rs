//! `mirkit man`

use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Failure, Outcome, io};

/// Print the man page, or write a page for each command
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mirkit man | man -l -\n  mirkit man -o ~/.local/share/man/man1"
)]
pub(super) struct Args {
    /// Write all pages into this folder
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    if let Some(folder) = args.output {
        std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(|error| {
                Failure::environment(format!("cannot write to {}: {error}", folder.display()))
            })?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page).map_err(Failure::environment)?;
        io::print(page)?;
    }
    Ok(Outcome::Clean)
}
