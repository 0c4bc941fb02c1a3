//! `mirkit passes`

use super::code::DumpOptions;
use super::llc::{CompileOptions, Terminal};
use super::{Failure, Outcome, io};

/// List the machine passes and extension points of a compile, or the stages in a log
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit passes -- clang -O2 -c main.c\n  \
    mirkit passes main.ll -- -O2 -filetype=obj\n  mirkit passes -- rustc -O main.rs\n  \
    mirkit passes build.log")]
pub(super) struct Args {
    #[command(flatten)]
    compile: CompileOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let stages = args.compile.stages(true, &DumpOptions::default())?;
    io::print(stages.list_passes(&Terminal)?)?;
    Ok(Outcome::Clean)
}
