//! `mirkit compile`

use std::path::{Path, PathBuf};

use super::io::Output;
use super::llc::{CompileOptions, Terminal, handle_interrupts};
use super::pass::PassOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome, io};
use crate::app::tools::compile::Run;
use crate::driver::llc::{self, ClangCommand, Listener};
use crate::driver::pass::{Options, PlacedPipeline};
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
    #[arg(long, value_name = "PLACE=PIPELINE")]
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

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let (builder, timeout) = (args.plugins.builder(linked)?, args.compile.llc.timeout());
    let options = args.options.with_timeout(timeout);
    let write = |path: &Path, bytes: Vec<u8>| io::write(path, bytes);
    let mut run = Run {
        builder: &builder,
        at: &args.at,
        options: &options,
        listener: &Terminal,
        write,
        clang_failed: as_said,
    };
    let is_plain_command = args.compile.inputs.is_empty() && args.compile.llc.llc.is_none();
    let Some(words) = args.compile.command().filter(|_| is_plain_command && args.output.is_none())
    else {
        let output = Output { output: args.output.clone().unwrap_or_else(|| "-".into()) };
        let compile = args.compile.prepare_for(&output)?;
        compile.demand_last_step()?;
        return run.compile(compile, &output.output).map(|()| Outcome::Clean);
    };
    let jobs = match ClangCommand::of(words, None, timeout)? {
        ClangCommand::Other(command) => {
            return Err(Failure::environment(process::hand_over_to(command)));
        }
        ClangCommand::Jobs(jobs) => jobs,
    };
    handle_interrupts();
    let options = &Options { may_lack_functions: true, ..options.clone() };
    Run { options, ..run }.jobs(jobs).map(|()| Outcome::Clean)
}

/// Editors and build tools look for `main.c:3:1: error:` at the start of a line.
fn as_said(error: llc::Error) -> Failure {
    match error {
        llc::Error::Failed { messages, .. } if messages.contains("error") => {
            Terminal.llc_said(&messages);
            Failure::Silent(Outcome::Findings)
        }
        other => other.into(),
    }
}
