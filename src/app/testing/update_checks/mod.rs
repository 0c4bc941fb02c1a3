//! Writing a test's FileCheck lines from llc's output, in the format of LLVM's
//! `update_mir_test_checks.py`.
//!
//! The format is defined on llc's text, line by line, so nothing here uses the model.

mod baseline;
mod block;
mod edits;
mod header;
mod outline;
mod output;
mod rewrite;
mod runs;
mod variables;

use std::path::Path;

use crate::app::testing::runner::{RunError, Runner};
use crate::support::text::bom_length;
use header::Header;

pub(crate) use header::is_generated;

/// What the user asks for, beside a file's own `UTC_ARGS`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub print_fixed_stack: bool,
    /// Rewrite even the checks that are right in an older spelling.
    pub regenerate: bool,
    /// Warn of new checks that FileCheck also accepts when the pass is left out.
    pub tries_without_pass: bool,
}

/// A test with its checks brought up to date.
#[derive(Debug)]
pub(crate) struct Updated {
    pub text: String,
    pub warnings: Vec<Warning>,
}

/// Something that was left as it was, or that the checks do not guard.
#[derive(Debug)]
pub(crate) struct Warning {
    pub line: usize,
    pub message: String,
}

/// Why a test was not updated.
#[derive(Debug, thiserror::Error)]
#[error("{kind}")]
pub(crate) struct Error {
    pub line: usize,
    pub kind: ErrorKind,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ErrorKind {
    #[error("these checks were written by {0}. Delete this line to replace them")]
    OtherScript(String),
    #[error("mirkit does not know `{0}` in UTC_ARGS")]
    UnknownArgument(String),
    #[error(
        "no RUN line pipes MIR from llc into FileCheck, as in \
         `RUN: llc -run-pass=PASS -o - %s | FileCheck %s`"
    )]
    NothingToRun,
    #[error(transparent)]
    Run(#[from] RunError),
}

/// Runs the RUN lines of `text`, which is what the file at `path` holds, and rewrites its checks.
pub(crate) fn update(
    text: &str,
    path: &Path,
    runner: &Runner,
    options: Options,
) -> Result<Updated, Error> {
    let (mark, text) = text.split_at(bom_length(text));
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_ir = path.extension().is_some_and(|extension| extension == "ll");
    let header = Header::read(&lines, options)?;
    let mut warnings = Vec::new();
    let mut run =
        runner.start(path, text).map_err(|error| Error { line: 1, kind: error.into() })?;
    let runs = runs::run_all(text, runner, &mut run, header.print_fixed_stack, &mut warnings)?;
    let outline = if is_ir { outline::of_ir } else { outline::of_mir };
    let rewrite = rewrite::Rewrite {
        lines: &lines,
        comment: if is_ir { ';' } else { '#' },
        runs: &runs,
        header: &header,
        keeps_layout: header.index.is_some() && !options.regenerate,
        edits: edits::Edits::new(&lines),
        warnings,
    };
    let mut updated = rewrite.run(&outline(&lines));
    if options.tries_without_pass && updated.text != text {
        let lines: Vec<&str> = updated.text.split_inclusive('\n').collect();
        let test = baseline::Test { lines: &lines, functions: &outline(&lines), header: &header };
        updated.warnings.extend(test.warnings(&runs, runner, &mut run));
    }
    updated.text.insert_str(0, mark);
    Ok(updated)
}
