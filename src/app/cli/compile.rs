//! `mirkit compile`

use std::path::PathBuf;

use super::io::Output;
use super::llc::{CompileOptions, Terminal};
use super::pass::PassOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome};
use crate::driver::llc::{Listener, Side};
use crate::driver::pass::{PassError, PlacedPipeline};

/// Compile with llc or clang, and run passes inside that compile
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit compile --at 'pre-emit-pass=exec<./my-pass.py>' -- clang -O2 -c main.c\n  \
    mirkit compile main.ll --at before:greedy=count -o main.o -- -O2 -filetype=obj\n\n\
    Points: early-as-possible, pre-reg-alloc, post-reg-alloc, pre-sched2, pre-emit-pass, \
    late-as-possible.")]
pub(super) struct Args {
    /// Run these passes there, after any that plugins add; may be repeated. PLACE is an extension
    /// point, PASS[,N] for after a pass, or before:PASS[,N]
    #[arg(long, value_name = "PLACE=PIPELINE", value_parser = placed_pipeline)]
    at: Vec<PlacedPipeline>,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    options: PassOptions,
    /// Write the result to this file [default: where a clang command would, else standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    compile: CompileOptions,
}

fn placed_pipeline(text: &str) -> Result<PlacedPipeline, PassError> {
    let (place, pipeline) = text.split_once('=').ok_or("expected PLACE=PIPELINE")?;
    let (side, place) = match place.trim().split_once(':') {
        Some(("before", pass)) => (Side::Before, pass),
        Some(("after", pass)) => (Side::After, pass),
        _ => (Side::After, place.trim()),
    };
    Ok(PlacedPipeline { side, place: place.to_owned(), pipeline: pipeline.to_owned() })
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let builder = args.plugins.builder(linked)?;
    let mut output = Output { output: args.output.clone().unwrap_or_else(|| "-".into()) };
    let compile = args.compile.prepare_for(&output)?;
    compile.demand_last_step()?;
    if let (None, Some((source, Some(own)))) = (args.output, compile.clang_files()) {
        output.output = own.to_owned();
        output.must_spare(source)?;
    }
    let options = args.options.with_timeout(compile.llc().timeout());
    let compile = compile.writing_to(&output.output);
    let made = builder.compile_with(&compile, &args.at, &options)?;
    Terminal.llc_said(&made.messages);
    output.write(made.bytes)?;
    compile.write_database_entry()?;
    Ok(Outcome::Clean)
}
