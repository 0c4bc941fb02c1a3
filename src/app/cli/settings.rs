//! `mirkit settings`

use std::path::PathBuf;

use super::io::{self, Output};
use super::llc::{LlcOptions, read_source};
use super::{Failure, Outcome};
use crate::driver::llc::settings::{self, Settings};

/// Show the settings that a module or a checkpoint carries, or write them into a module
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit settings main.ll --no-builtin memcpy --veclib SVML -o main.ll\n  \
    mirkit settings main.mir")]
pub(super) struct Args {
    /// A module of LLVM IR, as text or bitcode, or a checkpoint
    file: PathBuf,
    /// Treat no function as the library's (DisableAllBuiltins)
    #[arg(long)]
    no_builtins: bool,
    /// Do not treat this function as the library's (NoBuiltins)
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = settings::builtin)]
    no_builtin: Vec<String>,
    /// Call this library for vector mathematics, such as SVML (VectorLibrary)
    #[arg(long, value_name = "NAME", value_parser = settings::vector_library)]
    veclib: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    llc: LlcOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let wanted = Settings {
        disable_all_builtins: args.no_builtins,
        no_builtins: args.no_builtin.iter().cloned().collect(),
        vector_library: args.veclib.clone(),
    };
    if wanted == Settings::default() && !io::is_standard(&args.output.output) {
        return Err(Failure::environment(
            "-o needs a setting to write: --no-builtins, --no-builtin or --veclib",
        ));
    }
    let mut source = read_source(&args.file)?;
    if source.is_bitcode() {
        source.bytes = source.text(&args.llc.find(None)?)?.into_owned().into_bytes();
    }
    if wanted == Settings::default() {
        io::print(source.settings()?.to_string())?;
    } else if args.output.output.extension().is_some_and(|it| it == "bc") {
        args.output.write(source.with_settings(&wanted)?.assemble(&args.llc.find(None)?)?)?;
    } else {
        args.output.write(source.with_settings(&wanted)?.bytes)?;
    }
    Ok(Outcome::Clean)
}
