//! From a failing test to the file, the function and the pass that break it.
//!
//! Each level mixes a build that fails with one that passes, and searches the mixes. `search` and
//! `judge` are the logic of that, and `trials` runs it on a workspace: `objects` for clang and llc,
//! or `crates` for rustc. `blame` then weighs the validator's finding against what the test has shown.

mod blame;
mod crates;
mod folder;
mod gate;
mod judge;
mod objects;
mod report;
mod search;
mod test;
mod trials;

use std::path::Path;
use std::time::Duration;

pub(crate) use blame::WithoutListing;
pub(crate) use crates::wrap_rustc;
pub(crate) use objects::recover;
pub(crate) use report::{Report, Verdict};

use crate::driver::llc::{Error, Listener, Llc};
use crate::driver::stages::runs_rustc;
use crate::report::verdict::Judged;
use crate::target::tables::TableSet;

pub(crate) struct Options<'a> {
    /// A line for the shell. It fails if the program is wrong.
    pub test: &'a str,
    /// A line that brings the build up to date, in place of a guessed one.
    pub build: Option<&'a str>,
    pub good_compiler: Option<&'a str>,
    pub good_flags: Vec<String>,
    /// How often a build must pass to count as good.
    pub repeats: usize,
    pub test_timeout: Option<Duration>,
    /// For a compiler or a build.
    pub timeout: Duration,
    pub may_use_bridge: bool,
    pub tables: &'a TableSet,
}

impl Options<'_> {
    /// The good build that the user has named, as in "gcc -O1".
    fn named_good(&self) -> Option<String> {
        let words = self.good_compiler.into_iter().chain(self.good_flags.iter().map(|it| &**it));
        Some(Vec::from_iter(words).join(" ")).filter(|it| !it.is_empty())
    }

    /// The line that brings the build up to date ahead of each test, unless the test sees to that.
    fn build_or(&self, guess: Option<String>, observer: &dyn Observer) -> Option<String> {
        self.build.map(str::to_owned).or_else(|| {
            let line = guess.filter(|_| !test::names_build_tool(self.test))?;
            observer
                .note(&format!("the test names no build tool, so each trial starts with `{line}`"));
            Some(line)
        })
    }
}

pub(crate) trait Observer: Listener + Sync {
    /// Hears of each trial, and of each long step between them.
    fn progress(&self, line: &str);
    /// A finding of the validator, with its excerpts.
    fn draw(&self, judged: Judged<'_>) -> String;
}

/// What makes the code under test.
pub(crate) enum Subject<'a> {
    /// The folder of `compile_commands.json` or of `Cargo.toml`.
    Project(&'a Path),
    /// A command of clang or rustc.
    Command(&'a [String]),
    /// llc and its arguments, with the input and the `-o` among them.
    Llc(Llc, Vec<String>),
}

pub(crate) fn bisect(
    subject: Subject<'_>,
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    match subject {
        Subject::Project(build) => match crates::package_of(build) {
            Some(package) => crates::of_cargo(package, options, observer),
            None => objects::of_project(build, options, observer),
        },
        Subject::Command(words) if runs_rustc(words) => crates::of_rustc(words, options, observer),
        Subject::Command(words) => objects::of_clang(words, options, observer),
        Subject::Llc(llc, arguments) => objects::of_llc(llc, &arguments, options, observer),
    }
}
