//! `mirkit json`

use std::path::PathBuf;

use super::code::DumpOptions;
use super::io::Output;
use super::options::PlatformOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome, report};
use crate::report::{json, lazy};
use crate::target::Platform;

/// Write the typed model of a file as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit json test.mir | jq -r '.. | .opcode? // empty'")]
pub(super) struct Args {
    /// A .mir file, a dump, or `-`
    file: PathBuf,
    /// Add each function's graph, dominators, loops, def-use chains, liveness and pressure
    #[arg(long)]
    analyses: bool,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    args.output.must_spare(&args.file)?;
    let set = args.platform.tables.load()?;
    let input = DumpOptions::new(args.platform.stated(), &set).mir(&args.file)?;
    let parsed = lazy::parse(input.text).in_release(args.platform.dialect.llvm);
    let module = report::module_of(
        &input.name,
        if args.analyses { parsed.into_one_file() } else { parsed },
    )?;
    let platform = Platform::of(&module, &args.platform.stated(), &set);
    let formatters = args.plugins.formatters(linked)?;
    args.output.stream(|out| json::write(&module, &formatters, &platform, args.analyses, out))?;
    Ok(Outcome::Clean)
}
