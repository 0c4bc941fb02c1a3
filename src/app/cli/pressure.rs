//! `mirkit pressure`

use std::path::PathBuf;

use super::code::{Code, DumpOptions, StageOption};
use super::io::Output;
use super::options::PlatformOptions;
use super::{Failure, Outcome};
use crate::app::pictures::cfg::select;
use crate::report::lazy::Stubs;
use crate::report::pressure::{self, Report};
use crate::target::Platform;

/// Show where register pressure peaks and what is live there, or what was spilled
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit pressure test.mir\n  \
    mirkit pressure --annotate --function main test.mir\n\n\
    Exit status 1 means that the pressure of some function is unknown.")]
pub(super) struct Args {
    /// A .mir file, a dump or `-`
    file: PathBuf,
    /// Show only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[command(flatten)]
    stage: StageOption,
    /// Print the code, with the pressure beside each line
    #[arg(long, conflicts_with = "format")]
    annotate: bool,
    /// How to show the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Tables for a person
    Text,
    /// One versioned JSON document
    Json,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    args.output.must_spare(&args.file)?;
    let set = args.platform.tables.load()?;
    let reading = DumpOptions::new(args.platform.stated(), &set)
        .of_functions(&args.functions)
        .lazily(Stubs::AllButHuge);
    let (Code { name, module, stated, .. }, is_parsed) =
        reading.code_despite_errors(&args.file, args.stage.pick())?;
    let functions = select(&module, &args.functions)
        .map_err(|why| Failure::refused(format!("{name} {why}")))?;
    let platform = Platform::of(&module, &stated, &set);

    let (shown, is_complete) = if args.annotate {
        pressure::annotated(&functions, platform.machine(), &module)
    } else {
        let found = Report::new(&functions, platform.machine(), &module);
        let shown = match args.format {
            Format::Text => pressure::text(&found),
            Format::Json => found.json(),
        };
        (shown, found.is_complete())
    };
    args.output.write(shown)?;
    Ok(Outcome::clean_if(is_complete && is_parsed))
}
