//! `mirkit stop`

use super::io::Output;
use super::llc::{CompileOptions, StopOptions, Terminal};
use super::{Failure, Outcome};
use crate::app::tools::checkpoint;

/// Stop a compile at a pass, and write a checkpoint to edit and resume
#[derive(clap::Args)]
#[command(mut_group("StopOptions", |group| group.required(true)))]
#[command(after_help = "Examples:\n  \
    mirkit stop --after machine-scheduler -o main.mir -- clang -O2 -c main.c\n  \
    mirkit stop --before greedy --function main main.ll -o main.mir -- -O2 -filetype=obj")]
pub(super) struct Args {
    #[command(flatten)]
    at: StopOptions,
    /// Show only this function, and the IR that it needs; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[command(flatten)]
    output: Output,
    /// Use llc's own -stop-after instead of the bridge
    #[arg(long)]
    no_bridge: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let at = args.at.named().expect("clap demands a pass");
    let compile = args.compile.prepare_for(&args.output)?;
    args.output.write(checkpoint::stop(
        compile,
        at,
        &args.functions,
        !args.no_bridge,
        &Terminal,
    )?)?;
    Ok(Outcome::Clean)
}
