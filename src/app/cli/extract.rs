//! `mirkit extract`

use std::path::PathBuf;

use super::io::{Input, Output};
use super::options::Dialect;
use super::{Failure, Outcome};

/// Keep one function, and only the IR that it needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit extract --function main dump.mir -o main.mir")]
pub(super) struct Args {
    /// A .mir file, or `-`
    file: PathBuf,
    /// The function to keep; may be repeated
    #[arg(short, long = "function", value_name = "NAME", required = true)]
    functions: Vec<String>,
    #[command(flatten)]
    dialect: Dialect,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let (name, mut module) = Input::read(&args.file)?.parse_in(args.dialect.llvm)?;
    crate::transform::strip::extract(&mut module, &args.functions)
        .map_err(|error| Failure::refused(format!("{name}: {error}")))?;
    args.output.write(module.to_lossless())?;
    Ok(Outcome::Clean)
}
