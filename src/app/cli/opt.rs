//! `mirkit opt`

use std::path::PathBuf;
use std::time::Duration;

use super::code::DumpOptions;
use super::io::Output;
use super::options::PlatformOptions;
use super::pass::PassOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome};
use crate::driver::pass::Options;

/// Run passes on a file, keeping its comments and untouched lines
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit opt --passes strip-debug,renumber test.mir\n  \
    mirkit opt --passes 'exec<./my-pass.py>,count' test.mir -o out.mir\n\n\
    Built-in passes: count, exec<COMMAND>, print, remove-unreachable-blocks, renumber, \
    strip-debug, strip-kill-flags, verify.")]
pub(super) struct Args {
    /// A .mir file, a dump, or `-`
    file: PathBuf,
    /// The passes to run, with commas between
    #[arg(short, long, value_name = "PIPELINE")]
    passes: String,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    options: PassOptions,
    /// Write the result even if the passes have added mistakes
    #[arg(long, conflicts_with = "verify_each")]
    no_verify: bool,
    /// Give up on a pass that takes longer than this on one function
    #[arg(long, value_name = "SECONDS", env = "MIRKIT_TIMEOUT")]
    #[arg(default_value_t = Options::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let mut pipeline = args.plugins.builder(linked)?.parse(&args.passes)?;
    let module = DumpOptions::new(args.platform.stated(), &args.platform.tables.load()?)
        .mir(&args.file)?
        .parse_lazily(args.platform.dialect.llvm)?;
    let options = Options {
        verify: !args.no_verify,
        // A pass may keep what it looks up, so the tables last as long as the process.
        tables: Box::leak(Box::new(args.platform.tables.load()?)),
        target: args.platform.target.target,
        llvm: args.platform.dialect.llvm,
        ..args.options.with_timeout(Duration::from_secs(args.timeout))
    };
    args.output.write(pipeline.rewrite(module, &options)?)?;
    Ok(Outcome::Clean)
}
