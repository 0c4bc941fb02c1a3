//! `mirkit compile`

use std::path::PathBuf;

use super::io::Output;
use super::llc::{CompileOptions, Terminal, handle_interrupts};
use super::pass::PassOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome, io};
use crate::driver::llc::{ClangCommand, Compile, DriverJob, Listener, Side, run_tool};
use crate::driver::pass::{PassError, PlacedPipeline};
use crate::support::process;

/// Compile with llc or clang, and run passes inside that compile
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit compile --at 'pre-emit-pass=exec<./my-pass.py>' -- clang -O2 -c main.c\n  \
    mirkit compile main.ll --at before:greedy=count -o main.o -- -O2 -filetype=obj\n  \
    make CC='mirkit compile --at pre-emit-pass=count -- clang'\n\n\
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
    let (builder, timeout) = (args.plugins.builder(linked)?, args.compile.llc.timeout());
    let options = args.options.with_timeout(timeout);
    let run = |compile: Compile, output: Output| {
        let compile = compile.writing_to(&output.output);
        let made = builder.compile_with(&compile, &args.at, &options)?;
        Terminal.llc_said(&made.messages);
        output.write(made.bytes)?;
        Ok::<_, Failure>(compile.write_database_entry()?)
    };
    let is_plain_command = args.compile.inputs.is_empty() && args.compile.llc.llc.is_none();
    let Some(words) = args.compile.command().filter(|_| is_plain_command && args.output.is_none())
    else {
        let output = Output { output: args.output.clone().unwrap_or_else(|| "-".into()) };
        let compile = args.compile.prepare_for(&output)?;
        compile.demand_last_step()?;
        return run(compile, output).map(|()| Outcome::Clean);
    };
    let jobs = match ClangCommand::of(words, timeout)? {
        ClangCommand::Other(command) => {
            return Err(Failure::environment(process::hand_over_to(command)));
        }
        ClangCommand::Jobs(jobs) => jobs,
    };
    handle_interrupts();
    Terminal.llc_said(&jobs.warnings);
    for job in &jobs.list {
        match job {
            DriverJob::Compile(compile) => {
                let files = compile.clang_files();
                let output =
                    Output { output: files.and_then(|it| it.1).unwrap_or("-".as_ref()).into() };
                files.map_or(Ok(()), |(source, _)| output.must_spare(source))?;
                run(Compile::clone(compile), output)?;
            }
            DriverJob::Tool(words) => {
                let said = run_tool(words, timeout)?;
                Terminal.llc_said(&said.messages);
                io::print(said.bytes)?;
            }
        }
    }
    Ok(Outcome::Clean)
}
