//! `mirkit cfg`

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use super::code::{Code, DumpOptions, StageOption};
use super::io::Output;
use super::options::PlatformOptions;
use super::{Failure, Outcome, report};
use crate::app::pictures::cfg::{self, Detail};
use crate::report::lazy::Stubs;
use crate::target::Platform;

const PICTURES: [&str; 3] = ["svg", "png", "pdf"];

/// Draw each function's control-flow graph, with its branch probabilities
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit cfg test.mir | xdot -\n  \
    mirkit cfg --function main test.mir -o main.svg\n\n\
    The result is Graphviz text, unless -o ends in .svg, .png or .pdf, which need `dot`.")]
pub(super) struct Args {
    /// A .mir file, a dump or `-`
    file: PathBuf,
    /// Draw only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[command(flatten)]
    stage: StageOption,
    /// Leave the instructions out
    #[arg(long)]
    blocks_only: bool,
    #[command(flatten)]
    platform: PlatformOptions,
    /// End a run of dot that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    args.output.must_spare(&args.file)?;
    let set = args.platform.tables.load()?;
    let reading = DumpOptions::new(args.platform.stated(), &set)
        .of_functions(&args.functions)
        .lazily(Stubs::AllButHuge);
    let Code { name, module, stated, .. } = reading.code(&args.file, args.stage.pick())?;
    let tables = Platform::of(&module, &stated, &set).tables();
    let detail = if args.blocks_only { Detail::Headers } else { Detail::Instructions };
    let functions = cfg::select(&module, &args.functions)
        .map_err(|why| Failure::refused(format!("{name} {why}")))?;
    let graph = cfg::graph(&functions, tables, detail)
        .map_err(|errors| report::refuse(&name, module.source().unwrap_or_default(), &errors))?;

    let extension = args.output.output.extension().and_then(OsStr::to_str).unwrap_or_default();
    match PICTURES.into_iter().find(|format| format.eq_ignore_ascii_case(extension)) {
        None => args.output.write(graph)?,
        Some(format) => {
            let picture = cfg::render(&graph, format, Duration::from_secs(args.timeout));
            args.output.write(picture.map_err(|error| {
                Failure::environment(format!("Graphviz could not draw the graph: {error}"))
            })?)?;
        }
    }
    Ok(Outcome::Clean)
}
