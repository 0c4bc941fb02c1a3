//! `mirkit import`

use std::path::PathBuf;

use super::code::{DumpOptions, Opened, Peeked, StageOption};
use super::io::{self, Output};
use super::options::PlatformOptions;
use super::{Failure, Outcome};

/// Write a dump from -print-after-all or the verifier as MIR that llc loads
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit import report.txt -o report.mir\n  \
    mirkit passes build.log\n  mirkit import --function main --pass greedy build.log")]
pub(super) struct Args {
    /// A dump, a log that holds some, or `-`
    #[arg(value_name = "DUMP")]
    file: PathBuf,
    /// Take only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[command(flatten)]
    stage: StageOption,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    args.output.must_spare(&args.file)?;
    let reading = DumpOptions::new(args.platform.stated(), &args.platform.tables.load()?);
    let peeked = Peeked::at(&args.file)?;
    if peeked.is_dump == Some(false) {
        let name = io::name_of(&args.file);
        return Err(Failure::refused(format!("{name} is MIR already, and not a dump")));
    }
    let dump = Opened::Dump(peeked.into_dump());
    args.output
        .write(reading.of_functions(&args.functions).as_mir(dump, args.stage.pick())?.text)?;
    Ok(Outcome::Clean)
}
