//! `mirkit print`

use std::path::PathBuf;

use super::io::{Input, Output};
use super::options::LlvmOption;
use super::{Failure, Outcome, report};
use crate::report::lazy;

/// Parse a file and print it back, byte for byte
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit print test.mir | cmp - test.mir")]
pub(super) struct Args {
    /// A .mir file, or `-`
    file: PathBuf,
    #[command(flatten)]
    dialect: LlvmOption,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let Input { name, text } = Input::read(&args.file)?;
    let crate::Parsed { module, errors } = lazy::parse(text).in_release(args.dialect.llvm);
    args.output.write(module.to_lossless())?;
    match &errors[..] {
        [] => Ok(Outcome::Clean),
        errors => Err(report::refuse(&name, module.source().unwrap_or_default(), errors)),
    }
}
