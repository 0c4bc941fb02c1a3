//! All that one clang command does, so that mirkit can stand in for the compiler in a build.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::dry_run::DryRun;
use super::{
    GENERATING, NEEDS_LINKER, cannot_follow, has, is_compiler, is_for_linker, jobs_in, not_clang,
    with_installed_clang,
};
use crate::driver::llc::{Compile, Error};
use crate::support::process;

/// What to do about a command.
pub(crate) enum ClangCommand {
    /// It makes no machine code, as with a link, `-E` or `--version`, or clang's driver rejects it.
    /// So it can be left to run by itself.
    Other(Command),
    Jobs(Jobs),
}

/// The jobs that clang's driver would run, in order.
pub(crate) struct Jobs {
    pub list: Vec<DriverJob>,
    /// What the driver itself warns of.
    pub warnings: String,
    /// Has the files that one job leaves for the next.
    _folder: TempDir,
}

pub(crate) enum DriverJob {
    Compile(Box<Compile>),
    /// Such as an assembler or a linker.
    Tool(Command),
}

impl ClangCommand {
    /// For a command that runs in `directory`, or else in the current folder.
    pub(crate) fn of(
        words: &[String],
        directory: Option<&Path>,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let (words, folder) = (&with_installed_clang(words), tempfile::tempdir()?);
        if has(words, &["-###"]) {
            return Ok(Self::Other(command_of(words, directory)));
        }
        let (mut jobs, mut warnings) = (vec![words.clone()], String::new());
        if !is_compiler(words) {
            let dry_run = DryRun::new(words, directory)?;
            let mut command = dry_run.command("-###");
            command.env("TMPDIR", folder.path());
            let listing = match process::run(command, b"", timeout) {
                Ok(output) => output.messages,
                Err(process::Error::Failed { .. }) => String::new(),
                Err(other) => return Err(other.into()),
            };
            // A question such as `-dumpversion` is answered in place of the listing.
            let launched = words.iter().take_while(|it| !it.starts_with(['-', '@']));
            if !listing.contains("InstalledDir:")
                && !is_clang(&Vec::from_iter(launched.cloned()), timeout)?
            {
                return Err(not_clang(words));
            }
            jobs = jobs_in(&listing, &dry_run);
            warnings.extend(
                listing
                    .split_inclusive('\n')
                    .filter(|it| it.contains("warning: ") && !it.starts_with(' ')),
            );
        }
        let generates = |job: &Vec<String>| is_compiler(job) && has(job, &GENERATING);
        if jobs.iter().any(|job| is_for_linker(job)) {
            return Err(cannot_follow(&words[0], NEEDS_LINKER));
        }
        if !jobs.iter().any(generates) {
            return Ok(Self::Other(command_of(words, directory)));
        }
        let mut list = Vec::new();
        for mut job in jobs {
            if !generates(&job) {
                list.push(DriverJob::Tool(command_of(&job, directory)));
                continue;
            }
            // A source is read more than once.
            if let Some(source) = job.last_mut().filter(|it| *it == "-") {
                let path = folder.path().join("stdin");
                io::copy(&mut io::stdin(), &mut File::create(&path)?)?;
                *source = path.display().to_string();
            }
            list.push(DriverJob::Compile(Box::new(Compile::of_job(
                &job, words, directory, timeout,
            )?)));
        }
        Ok(Self::Jobs(Jobs { list, warnings, _folder: folder }))
    }
}

/// Whether the program that `words` start is clang. `--version` is the one question that makes no
/// compiler write a file.
pub(crate) fn is_clang(words: &[String], timeout: Duration) -> Result<bool, Error> {
    let command = command_of(&[words, &["--version".to_owned()]].concat(), None);
    match process::run(command, b"", timeout).map_err(Error::from) {
        Ok(banner) => Ok(String::from_utf8_lossy(&banner.bytes).contains("clang version")),
        Err(Error::Failed { .. }) => Ok(false),
        Err(other) => Err(other),
    }
}

fn command_of(words: &[String], directory: Option<&Path>) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    if let Some(directory) = directory {
        command.current_dir(directory);
    }
    command
}
