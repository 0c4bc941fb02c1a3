//! `mirkit update-checks`

use std::path::{Path, PathBuf};

use super::io::{self, Input};
use super::run_lines::{RunOptions, each_until_interrupted};
use super::{Failure, Outcome, batch, report};
use crate::app::testing::runner::Runner;
use crate::app::testing::update_checks::{self, ErrorKind, Options};

/// Write a test's FileCheck lines from llc's output, as update_mir_test_checks.py does
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit update-checks --llc build/bin/llc test/CodeGen/X86/fold.mir\n  \
    mirkit update-checks --check test/CodeGen/X86")]
pub(super) struct Args {
    /// Tests (.mir or .ll), or folders, where only .mir tests marked as generated are updated
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Write nothing; name the tests that would change, and exit 1 if there are any
    #[arg(long)]
    check: bool,
    /// Check `fixedStack:` too, and record that in the test's first line
    #[arg(long)]
    print_fixed_stack: bool,
    /// Also rewrite checks that are still right, but spelt as an older script would
    #[arg(long)]
    regenerate: bool,
    #[command(flatten)]
    run: RunOptions,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    if args.paths.iter().any(|path| io::is_standard(path)) {
        return Err(Failure::environment("RUN lines need a file, so `-` cannot be updated"));
    }
    let runner = args.run.runner()?;
    let files = batch::mir_files(&args.paths)?;
    let outcomes = each_until_interrupted(&files, |path| {
        update(&args, path, &runner).unwrap_or_else(Failure::show)
    })?;
    Ok(outcomes.into_iter().max().unwrap_or(Outcome::Clean))
}

fn update(args: &Args, path: &Path, runner: &Runner) -> Result<Outcome, Failure> {
    let Input { name, text } = Input::read(path)?;
    if !update_checks::is_generated(&text) && !args.paths.iter().any(|named| named == path) {
        return Ok(Outcome::Clean);
    }
    report::refuse_pasted(&name, &text)?;
    let options = Options {
        print_fixed_stack: args.print_fixed_stack,
        regenerate: args.regenerate,
        tries_without_pass: !args.check,
    };
    let updated = update_checks::update(&text, path, runner, options).map_err(|error| {
        if !crate::support::process::is_interrupted() {
            io::note(format_args!("{name}:{}: error: {error}", error.line));
        }
        Failure::Silent(match error.kind {
            ErrorKind::Run(cause) if cause.is_environment() => Outcome::Incomplete,
            _ => Outcome::Findings,
        })
    })?;
    for warning in &updated.warnings {
        io::note(format_args!("{name}:{}: warning: {}", warning.line, warning.message));
    }
    if updated.text == text {
        return Ok(Outcome::Clean);
    }
    if args.check {
        let printed = io::print(format!("{name}: its checks are out of date\n"));
        return Outcome::Findings.despite_closed_pipe(printed);
    }
    io::write(path, updated.text)?;
    io::note(format_args!("updated {name}"));
    Ok(Outcome::Clean)
}
