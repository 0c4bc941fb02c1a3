//! `mirkit from-json`

use std::path::PathBuf;

use super::io::{self, Input, Output};
use super::options::LlvmOption;
use super::{Failure, Outcome};

/// Turn the JSON of `mirkit json` back into MIR, in llc's layout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit json test.mir | mirkit from-json -")]
pub(super) struct Args {
    /// A JSON file, or `-`
    file: PathBuf,
    #[command(flatten)]
    dialect: LlvmOption,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    args.output.must_spare(&args.file)?;
    let Input { name, text } = Input::read(&args.file)?;
    let mut module = crate::report::json::from_str(&text).map_err(|error| {
        let place = error.position.map(|(line, column)| format!(":{line}:{column}"));
        io::note(format_args!("{name}{}: error: {error}", place.unwrap_or_default()));
        Failure::Silent(Outcome::Findings)
    })?;
    args.dialect.apply_to(&mut module);
    args.output.write(module.to_canonical())?;
    Ok(Outcome::Clean)
}
