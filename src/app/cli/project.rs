//! What the commands that take `-p` share: one progress bar, and the account of the files.

use std::collections::BTreeSet;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};

use super::llc::{LlcOptions, Terminal, handle_interrupts};
use super::{Failure, Outcome, io};
use crate::driver::llc::{Error, Listener};
use crate::driver::project::{Coverage, FailedFile, Survey};

pub(super) const HELP: &str = "Take every compile in BUILD/compile_commands.json. Words after `--` \
                               name another compiler, or add flags";

/// Lets `work` go through a build, under a progress bar.
pub(super) fn survey<T>(
    wanted: &[String],
    may_use_bridge: bool,
    llc: &LlcOptions,
    work: impl FnOnce(&Survey<'_>) -> Result<T, Error>,
) -> Result<T, Failure> {
    handle_interrupts();
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {elapsed}");
    let bar = ProgressBar::no_length().with_style(style.expect("a valid template"));
    let listener = &OnceEach { bar: &bar, said: Mutex::default() };
    let progress = &|finished: usize, all: usize| {
        bar.set_length(all as u64);
        bar.set_position(finished as u64);
    };
    let result =
        work(&Survey { wanted, may_use_bridge, timeout: llc.timeout(), listener, progress });
    bar.finish_and_clear();
    Ok(result?)
}

/// Shows what became of the files. A report that lacks any is incomplete.
pub(super) fn account(coverage: &Coverage, outcome: Outcome) -> Outcome {
    for FailedFile { file, error } in &coverage.failed {
        io::note(format_args!("{file}: error: {error}"));
    }
    io::note(format_args!("note: {coverage}"));
    if coverage.failed.is_empty() { outcome } else { Outcome::Incomplete }
}

/// Most notes are the same for every file, and the build has shown the compiler's warnings.
struct OnceEach<'a> {
    bar: &'a ProgressBar,
    said: Mutex<BTreeSet<String>>,
}

impl OnceEach<'_> {
    fn pass_on(&self, message: &str, say: fn(&Terminal, &str)) {
        if self.said.lock().is_ok_and(|mut said| said.insert(message.to_owned())) {
            self.bar.suspend(|| say(&Terminal, message));
        }
    }
}

impl Listener for OnceEach<'_> {
    fn note(&self, message: &str) {
        self.pass_on(message, Terminal::note);
    }

    fn warn(&self, message: &str) {
        self.pass_on(message, Terminal::warn);
    }

    fn llc_said(&self, _: &str) {}
}
