//! A rustc command as a compile. It has its own LLVM, so only its dumps can be had.

use std::io::{self, BufRead};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::history::Histories;
use super::{Outline, dumps};
use crate::driver::llc::{Error, Pipeline};
use crate::support::process;
use crate::syntax::dump::log::Log;
use crate::target::Target;

pub(super) struct Rustc {
    words: Vec<String>,
    timeout: Duration,
    /// For what it writes.
    scratch: TempDir,
}

/// Whether `program` is rustc, by its name.
pub(crate) fn is_rustc(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name.to_string_lossy().starts_with("rustc"))
}

impl Rustc {
    pub(super) fn new(words: &[String], timeout: Duration) -> Result<(Self, Outline), Error> {
        if words.iter().any(|word| word == "-") {
            let why = "the source is compiled more than once, so it cannot be standard input; save it to a file";
            return Err(Error::environment(why));
        }
        let mut command = Command::new(&words[0]);
        command.args(words.get(1).filter(|toolchain| toolchain.starts_with('+'))).arg("-vV");
        let about =
            String::from_utf8_lossy(&process::run(command, b"", timeout)?.bytes).into_owned();
        let field = |label| about.lines().find_map(|line| line.strip_prefix(label));
        let full_release = field("LLVM version: ").unwrap_or_default();
        let release = full_release.parse().map_err(|_| {
            Error::environment(format!(
                "{} does not say that it has a known release of LLVM",
                words[0]
            ))
        })?;

        let scratch = tempfile::tempdir()?;
        let mut make_pipe = Command::new("mkfifo");
        make_pipe.arg(scratch.path().join("jobs"));
        process::run(make_pipe, b"", timeout)?;
        let rustc = Self { words: words.to_vec(), timeout, scratch };
        let outline = Outline {
            input: words.iter().rfind(|word| word.ends_with(".rs")).unwrap_or(&words[0]).clone(),
            target: rustc.value("--target").or(field("host: ")).map(Target::new),
            release,
            full_release: Some(full_release.to_owned()),
            ..Outline::default()
        };
        Ok((rustc, outline))
    }

    /// Starts the compile, and ends it once LLVM has listed its passes.
    pub(super) fn pipeline(&self) -> Result<Pipeline, Error> {
        let command =
            self.command(&["-verify-machineinstrs".into(), "-debug-pass=Arguments".into()]);
        let mut messages = String::new();
        let (listing, ending) = dumps::while_running(command, self.timeout, |stream| {
            let lines = stream.split(b'\n').map_while(Result::ok);
            let mut lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
            let listing = lines.find(|line| {
                messages.extend([line, "\n"]);
                line.contains(" -targetpassconfig") && line.contains("-isel")
            });
            (listing.is_none(), listing)
        })?;
        let Some(listing) = listing else {
            ending.map_err(|error| error.saying(&messages))?;
            return Err(Error::refused(
                "this command of rustc makes no machine code. It may only check the crate, leave the \
                 code to the linker, or reuse it from -C incremental",
            ));
        };
        Ok(Pipeline::from_listing(&listing))
    }

    /// Runs the compile for one dump of each function, which is the only sure way to their symbols.
    fn symbols(&self) -> Result<Vec<String>, Error> {
        let command = self.command(&["-print-after=finalize-isel".into()]);
        let ((symbols, messages), ending) =
            dumps::while_running(command, self.timeout, |stream| {
                let mut log = Log::new(stream);
                let symbols: io::Result<Vec<_>> =
                    (&mut log).map(|entry| Ok(entry?.function)).collect();
                (symbols.is_ok(), (symbols, log.other_lines))
            })?;
        let symbols = symbols?;
        // A later pass may be what crashes, and the trace up to there is then what is wanted.
        if symbols.is_empty() {
            ending.map_err(|error| error.saying(&messages))?;
        }
        Ok(symbols)
    }

    pub(super) fn follow<E: From<Error>>(
        &self,
        wanted: &[String],
        histories: &mut Histories<'_, E>,
    ) -> Result<(), E> {
        let mut options = dumps::printing(&self.pipeline()?).to_vec();
        if !wanted.is_empty() {
            let filter =
                dumps::filtering(histories.outline_mut().select(wanted, &self.symbols()?)?);
            // rustc splits its options for LLVM at spaces.
            options.extend(filter.filter(|option| !option.contains(char::is_whitespace)));
        }
        dumps::of_command(self.command(&options), self.timeout, wanted, histories, |error| error)
    }

    /// The user's command, with more options for LLVM.
    fn command(&self, options: &[String]) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).arg(format!("-Cllvm-args={}", options.join(" ")));
        if self.value("--out-dir").is_none()
            && !self.words.iter().any(|word| word.starts_with("-o"))
        {
            command.arg("--out-dir").arg(self.scratch.path());
        }
        // Its threads would print at once. With a job server that has no token to give they take
        // turns, and the code stays the same, which it would not with one codegen unit.
        let jobs = self.scratch.path().join("jobs");
        command.env("CARGO_MAKEFLAGS", format!("--jobserver-auth=fifo:{}", jobs.display()));
        command
    }

    /// The value of a long option.
    fn value(&self, option: &str) -> Option<&str> {
        let joined =
            self.words.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('='));
        joined
            .or_else(|| self.words.windows(2).find(|pair| pair[0] == option).map(|pair| &*pair[1]))
    }
}
