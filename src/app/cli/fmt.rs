//! `mirkit fmt`

use std::path::{Path, PathBuf};

use super::io::{self, Input, Output};
use super::options::LlvmOption;
use super::{Failure, Outcome, batch, report};
use crate::report::roundtrip::FirstDifference;

/// Print a file in llc's layout, keeping its comments, keys and meaning
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit fmt test.mir\n  mirkit fmt --check test/CodeGen")]
pub(super) struct Args {
    /// A .mir file or `-`; with --write or --check, any files and folders
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Replace each file. One with a syntax error is left alone
    #[arg(short, long, conflicts_with_all = ["check", "output"])]
    write: bool,
    /// Change nothing, and exit 1 if a file would change
    #[arg(long, conflicts_with = "output")]
    check: bool,
    #[command(flatten)]
    dialect: LlvmOption,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let files = batch::mir_files(&args.paths)?;
    if files.len() > 1 && !args.write && !args.check {
        return Err(Failure::environment("several files need --write or --check"));
    }
    let outcomes =
        batch::each(&files, |file| format_file(file, &args).unwrap_or_else(Failure::show));
    Ok(outcomes.into_iter().max().unwrap_or(Outcome::Clean))
}

fn format_file(path: &Path, args: &Args) -> Result<Outcome, Failure> {
    let Input { name, text } = Input::read(path)?;
    let formatted = crate::syntax::print::format_sparingly(&text, args.dialect.llvm)
        .map_err(|errors| report::refuse(&name, &text, &errors))?;
    if args.check {
        let Some(difference) = FirstDifference::between(&text, &formatted) else {
            return Ok(Outcome::Clean);
        };
        io::note(format_args!("{name}:{}: not formatted: {difference}", difference.line));
        return Ok(Outcome::Findings);
    }
    if !args.write {
        args.output.write(&*formatted)?;
    } else if *formatted != text || io::is_standard(path) {
        io::write(path, &*formatted)?;
    }
    Ok(Outcome::Clean)
}
