//! `mirkit resume`

use std::path::PathBuf;

use super::io::{self, Input, Output};
use super::llc::{LlcOptions, StopOptions, Terminal, sided};
use super::{Failure, Outcome};
use crate::driver::llc::{self, Checkpoint, Flags, Resume};

/// Finish a stopped compile with the edits made to its checkpoint, or stop it again later
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit resume main.mir -o main.o\n  \
    mirkit resume main.mir --after prologepilog -o later.mir\n  \
    mirkit resume by-hand.mir --start-after virtregrewriter -- -mtriple=riscv64")]
pub(super) struct Args {
    /// A checkpoint from `mirkit stop`, or other MIR with --start-after
    file: PathBuf,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    until: StopOptions,
    /// For MIR that is no checkpoint: the last pass that it has been through
    #[arg(long, value_name = "PASS[,N]")]
    start_after: Option<String>,
    /// For MIR that is no checkpoint: the first pass that it has yet to go through
    #[arg(long, value_name = "PASS[,N]", conflicts_with = "start_after")]
    start_before: Option<String>,
    /// Use llc's own -start-after instead of the bridge, if that is proved right
    #[arg(long)]
    no_bridge: bool,
    /// Without the bridge, go on even if the result cannot be proved right
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    llc: LlcOptions,
    /// More flags for llc. Repeating a recorded one consents to it
    #[arg(last = true)]
    flags: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let Input { name, text } = Input::read(&args.file)?;
    let located = |error| match error {
        llc::Error::AtLine { line, message } => {
            io::note(format_args!("{name}:{line}: error: {message}"));
            Failure::Silent(Outcome::Findings)
        }
        other => other.into(),
    };
    let checkpoint = Checkpoint::read(&text).map_err(located)?;
    let how = Resume {
        llc: args.llc.find(checkpoint.as_ref().and_then(Checkpoint::version))?,
        flags: Flags::new(&args.flags)?,
        until: args.until.named(),
        wants_bridge: !args.no_bridge,
        force: args.force,
        listener: &Terminal,
    };
    let resumed = match (checkpoint, sided(&args.start_after, &args.start_before)) {
        (None, start) => llc::resume_plain(&text, start, &how),
        (Some(checkpoint), None) => checkpoint.resume(&how),
        (Some(checkpoint), Some((side, _))) => {
            let stands = checkpoint.boundary();
            let why =
                format!("{name} is a checkpoint that stands {stands}; leave out --start-{side}");
            return Err(Failure::environment(why));
        }
    };
    args.output.write(resumed.map_err(located)?)?;
    Ok(Outcome::Clean)
}
