//! `mirkit passes`

use super::llc::CompileOptions;
use super::{Failure, Outcome, io};

/// List the machine passes of a compile, and its extension points
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit passes -- clang -O2 -c main.c\n  \
    mirkit passes main.ll -- -O2 -filetype=obj")]
pub(super) struct Args {
    #[command(flatten)]
    compile: CompileOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let compile = args.compile.prepare()?;
    compile.check_module()?;
    io::print(compile.pipeline()?.to_string())?;
    Ok(Outcome::Clean)
}
