//! `mirkit extract`

use std::path::PathBuf;

use super::code::DumpOptions;
use super::io::Output;
use super::options::LlvmOption;
use super::{Failure, Outcome};
use crate::target::Stated;
use crate::target::tables::TableSet;

/// Keep one function, and only the IR that it needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit extract --function main dump.mir -o main.mir")]
pub(super) struct Args {
    /// A .mir file, a dump, or `-`
    file: PathBuf,
    /// The function to keep; may be repeated
    #[arg(short, long = "function", value_name = "NAME", required = true)]
    functions: Vec<String>,
    #[command(flatten)]
    dialect: LlvmOption,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let reading = DumpOptions::new(Stated::new(None, args.dialect.llvm), &TableSet::built_in());
    let (name, mut module) =
        reading.of_functions(&args.functions).mir(&args.file)?.parse_in(args.dialect.llvm)?;
    crate::transform::strip::extract(&mut module, &args.functions)
        .map_err(|error| Failure::refused(format!("{name}: {error}")))?;
    args.output.write(module.to_lossless())?;
    Ok(Outcome::Clean)
}
