//! `mirkit stop`

use super::io::Output;
use super::llc::{CompileOptions, StopOptions, Terminal};
use super::{Failure, Outcome};
use crate::driver::llc::Driver;

/// Stop a compile at a pass, and write a checkpoint to edit and resume
#[derive(clap::Args)]
#[command(mut_group("StopOptions", |group| group.required(true)))]
#[command(after_help = "Example:\n  \
    mirkit stop --after machine-scheduler main.ll -o main.mir -- -O2 -filetype=obj")]
pub(super) struct Args {
    #[command(flatten)]
    at: StopOptions,
    #[command(flatten)]
    output: Output,
    /// Use llc's own -stop-after instead of the bridge
    #[arg(long)]
    no_bridge: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let (side, pass) = args.at.named().expect("clap demands a pass");
    let compile = args.compile.prepare()?;
    let pipeline = compile.pipeline()?;
    let boundary = pipeline.find(side, pass)?;
    let checkpoint = Driver::new(compile, pipeline, !args.no_bridge, &Terminal).stop(&boundary)?;
    args.output.write(checkpoint)?;
    Ok(Outcome::Clean)
}
