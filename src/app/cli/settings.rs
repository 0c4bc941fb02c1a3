//! `mirkit settings`

use std::path::PathBuf;

use super::io::{self, Output};
use super::llc::{LlcOptions, read_source};
use super::{Failure, Outcome, report};
use crate::driver::llc::Llc;
use crate::driver::llc::settings::{self, Settings};

/// Show the settings that a module or a checkpoint carries, or write them to a module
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
        ..Settings::default()
    };
    if wanted == Settings::default() && !io::is_standard(&args.output.output) {
        return Err(Failure::environment(
            "-o needs a setting to write: --no-builtins, --no-builtin or --veclib",
        ));
    }
    let mut source = read_source(&args.file)?;
    if args.file.extension().is_some_and(|extension| extension == "mir") {
        report::refuse_pasted(&source.name, &String::from_utf8_lossy(&source.bytes))?;
    }
    let (was_bitcode, producer) = (source.is_bitcode(), source.producer());
    // Bitcode stays that of its own release, since older ones cannot read a later one's.
    let find_llc = || {
        let own = producer.and_then(|it| Llc::of_release(it, args.llc.timeout()));
        match args.llc.find(producer) {
            Ok(llc) if Some(llc.version()) == producer => Ok(llc),
            other => own.map_or(other, Ok),
        }
    };
    let llc = was_bitcode.then(find_llc).transpose()?;
    if let Some(llc) = &llc {
        source.bytes = source.text(llc)?.into_owned().into_bytes();
    }
    if wanted == Settings::default() {
        io::print(source.settings()?.to_string())?;
        return Ok(Outcome::Clean);
    }
    if let (Some(producer), Some(llc)) = (producer, &llc)
        && producer != llc.version()
    {
        return Err(Failure::environment(format!(
            "{} is bitcode of LLVM {producer}, which could not read it once LLVM {} had written it; \
             name an llc {producer} with --llc",
            source.name,
            llc.version()
        )));
    }
    let changed = source.with_settings(&wanted)?;
    let is_in_place = args.output.is(&args.file);
    let is_named_bitcode = args.output.output.extension().is_some_and(|it| it == "bc");
    args.output.write(match llc {
        Some(llc) if is_in_place || is_named_bitcode => changed.assemble(&llc)?,
        None if is_named_bitcode => changed.assemble(&args.llc.find(None)?)?,
        _ => changed.bytes,
    })?;
    Ok(Outcome::Clean)
}
