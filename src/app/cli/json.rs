//! `mirkit json`

use std::path::PathBuf;

use super::io::{Input, Output};
use super::options::{Dialect, TargetOption};
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome};

/// Write the typed model of a file as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit json test.mir | jq -r '.. | .opcode? // empty'")]
pub(super) struct Args {
    /// A .mir file, or `-`
    file: PathBuf,
    #[command(flatten)]
    dialect: Dialect,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    args.output.must_spare(&args.file)?;
    let (_, mut module) = Input::read(&args.file)?.parse()?;
    args.dialect.apply_to(&mut module);
    let target = args.target.of(&module);
    let formatters = args.plugins.formatters(linked)?;
    args.output.write(crate::report::json::to_string(&module, &formatters, target.as_ref()))?;
    Ok(Outcome::Clean)
}
