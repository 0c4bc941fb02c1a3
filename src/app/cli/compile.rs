//! `mirkit compile`

use super::io::Output;
use super::llc::{CompileOptions, Terminal};
use super::pass::PassOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome};
use crate::driver::llc::Listener;
use crate::driver::pass::{ExtensionPoint, PassError};

/// Compile with llc, and run passes inside that compile
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    mirkit compile main.ll --at 'pre-emit-pass=exec<./my-pass.py>' -o main.o -- -O2 -filetype=obj\n\n\
    Points: early-as-possible, pre-reg-alloc, post-reg-alloc, pre-sched2, pre-emit-pass, \
    late-as-possible.")]
pub(super) struct Args {
    /// Run these passes at that extension point, after any that plugins add; may be repeated
    #[arg(long, value_name = "POINT=PIPELINE", value_parser = placed_pipeline)]
    at: Vec<(ExtensionPoint, String)>,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    options: PassOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    compile: CompileOptions,
}

fn placed_pipeline(text: &str) -> Result<(ExtensionPoint, String), PassError> {
    let (point, pipeline) = text.split_once('=').ok_or("expected POINT=PIPELINE")?;
    Ok((point.trim().parse()?, pipeline.to_owned()))
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let mut builder = args.plugins.builder(linked)?;
    for (point, pipeline) in args.at {
        builder.register_extension(point, move |_| Ok(Some(pipeline.clone())));
    }
    let compile = args.compile.prepare()?;
    let output = builder.compile(&compile, &args.options.with_timeout(compile.llc().timeout()))?;
    Terminal.llc_said(&output.messages);
    args.output.write(output.bytes)?;
    Ok(Outcome::Clean)
}
