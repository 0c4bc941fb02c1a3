//! `mirkit man`

use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::{Cli, Failure, Outcome, io};

const SOURCE: &str = concat!("mirkit ", env!("CARGO_PKG_VERSION"));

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
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    match &args.output {
        Some(folder) => write_pages(&command, folder)?,
        None => io::print(page(&command)?.1)?,
    }
    Ok(Outcome::Clean)
}

fn write_pages(command: &Command, folder: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| {
        Failure::environment(format!("cannot write to {}: {error}", folder.display()))
    })?;
    let (name, text) = page(command)?;
    io::write(&folder.join(name), text)?;
    command.get_subcommands().try_for_each(|command| write_pages(command, folder))
}

/// The name of a command's page, and its text.
fn page(command: &Command) -> Result<(String, String), Failure> {
    // clap_mangen's own synopsis leaves out the `--` before llc's flags.
    let usage = command.clone().render_usage().to_string();
    let command = command.clone().override_usage(usage.trim_start_matches("Usage: ").to_owned());
    let (man, mut text) = (Man::new(command).source(SOURCE), Vec::new());
    man.render(&mut text).map_err(Failure::environment)?;
    Ok((man.get_filename(), with_verbatim_examples(&String::from_utf8_lossy(&text))))
}

/// Keeps `man` from filling and hyphenating the indented lines of the help's closing text.
fn with_verbatim_examples(page: &str) -> String {
    let Some((options, usage)) = page.split_once(".SH EXTRA") else { return page.to_owned() };
    let lines = usage.lines().map(|line| match line.starts_with("  ") {
        true => format!(".nf\n{line}\n.fi\n"),
        false => format!("{line}\n"),
    });
    format!("{options}.SH USAGE{}", lines.collect::<String>())
}
