//! `mirkit upgrade`

use std::path::{Path, PathBuf};

use super::io::{self, Input, Output};
use super::options::PlatformOptions;
use super::{Failure, Outcome, batch, report};
use crate::model::LlvmVersion;
use crate::report::upgrade::{Refusal, Upgrader};

/// Rewrite a file for a later LLVM, and exit 1 if something cannot be carried over
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit upgrade --to 22 old.mir -o new.mir\n  \
    mirkit upgrade --llvm 16 --to 22 --write test/CodeGen")]
pub(super) struct Args {
    /// A .mir file or `-`; with --write, any files and folders
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// The release to write for
    #[arg(long, value_name = "VERSION")]
    to: LlvmVersion,
    /// Replace each file. One that cannot be carried over whole is left alone
    #[arg(short, long, conflicts_with = "output")]
    write: bool,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    if args.to > LlvmVersion::NEWEST_READ {
        return Err(Failure::environment(Refusal::Unreleased));
    }
    let files = batch::mir_files(&args.paths)?;
    if files.len() > 1 && !args.write {
        return Err(Failure::environment("several files need --write"));
    }
    let upgrader = Upgrader::to(args.to)
        .with_llvm(args.platform.dialect.llvm)
        .with_target(args.platform.target.target.as_deref())
        .with_tables(args.platform.tables.load()?);
    if args.to > LlvmVersion::NEWEST {
        io::note(format_args!(
            "note: there are no tables for LLVM {}, so what it changed in a target's own opcodes is \
             not carried over; run its llc on the result",
            args.to
        ));
    }
    let outcomes = batch::each(&files, |file| {
        upgrade_file(file, &upgrader, &args).unwrap_or_else(Failure::show)
    });
    Ok(outcomes.into_iter().max().unwrap_or(Outcome::Clean))
}

fn upgrade_file(path: &Path, upgrader: &Upgrader, args: &Args) -> Result<Outcome, Failure> {
    let Input { name, text } = Input::read(path)?;
    let upgraded = upgrader.upgrade(&text).map_err(|refusal| match refusal {
        Refusal::Syntax(errors) => report::refuse(&name, &text, &errors),
        _ => Failure::refused(format!("{name}: {refusal}")),
    })?;
    let is_whole = upgraded.problems.is_empty();
    if upgraded.text != text && matches!(crate::driver::llc::Checkpoint::read(&text), Ok(Some(_))) {
        io::note(format_args!(
            "warning: {name} is a checkpoint of its old llc; remove its `# mirkit` lines to resume \
             the result with --start-after"
        ));
    }
    if !is_whole {
        io::note(report::short(&name, &text, &upgraded.problems).trim_end());
    }
    if !args.write || io::is_standard(path) {
        args.output.write(upgraded.text)?;
    } else if !is_whole {
        io::note(format_args!("{name} is unchanged; `-o` gives it with all else upgraded"));
    } else if upgraded.text != text {
        io::write(path, upgraded.text)?;
    }
    Ok(Outcome::clean_if(is_whole))
}
