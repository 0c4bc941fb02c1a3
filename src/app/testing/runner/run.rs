//! Running the pipelines of one file.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process;
use std::time::Instant;

use tempfile::TempDir;

use super::process::Omissions;
use super::streams::Streams;
use super::{RunError, Runner};
use crate::driver::llc;
use crate::support::process::run_attached;
use crate::syntax::lit::{self, Command, Expect, Paths, Pipeline, Redirection};

/// The run of one file's lines, which share their temporary files and their time limit.
pub(crate) struct Run<'a> {
    pub(super) runner: &'a Runner,
    pub(super) is_mir: bool,
    pub(super) paths: Paths,
    pub(super) scratch: TempDir,
    /// Where commands start: the scratch folder, until a `cd`.
    pub(super) folder: PathBuf,
    started: Instant,
}

impl<'a> Run<'a> {
    pub(super) fn new(runner: &'a Runner, test: &Path) -> Result<Self, RunError> {
        let scratch = tempfile::Builder::new().prefix("mirkit-test-").tempdir()?;
        let folder = scratch.path().to_owned();
        let paths = Paths::new(&std::path::absolute(test)?, &folder);
        let is_mir = test.extension().is_some_and(|extension| extension == "mir");
        Ok(Self { runner, is_mir, paths, scratch, folder, started: Instant::now() })
    }

    /// Runs a whole pipeline as lit does: each of its commands must end as the line expects.
    pub(crate) fn as_lit(&mut self, pipeline: &Pipeline) -> Result<(), RunError> {
        let mut ran = self.pipe(&pipeline.commands, Omissions::Kept, false).map(drop);
        if let (Err(RunError::Ending { message, .. }), [first, _, ..]) =
            (&mut ran, &pipeline.commands[..])
            && message.contains("'<stdin>' is empty")
            && first.calls("llc")
            && self.writes_beside_input(first)
        {
            message.push_str("\nhelp: llc prints its output only with `-o -`");
        }
        ran
    }

    /// Runs a pipeline up to a final FileCheck, and returns what would reach that, or else the
    /// pipeline's end.
    pub(crate) fn output(&mut self, pipeline: &Pipeline) -> Result<Vec<u8>, RunError> {
        let (producers, file_check) = pipeline.split_file_check();
        // An expected failure is told apart from any other only by its message.
        let pipes_errors =
            file_check.is_none() && producers.last().is_some_and(|it| it.expect != Expect::Success);
        let piped = self.pipe(producers, Omissions::MadeGood, pipes_errors)?;
        let mut streams = Streams::new(&piped, &piped, &piped)?;
        if let Some(Command { arguments, redirections, .. }) = file_check {
            let named = lit::flag_value(arguments, "input-file");
            let named = named.map(|path| Redirection::Read(path.to_owned()));
            streams.redirect(redirections.iter().chain(&named), &self.paths, &self.folder)?;
        }
        Ok(streams.read_input()?)
    }

    /// Runs the FileCheck command that [`Self::output`] left out, on that `output`.
    pub(crate) fn check(&self, file_check: &Command, output: &[u8]) -> Result<(), RunError> {
        let mut input = tempfile::tempfile()?;
        input.write_all(output)?;
        self.execute(file_check, self.process(file_check, Omissions::Kept)?, &input, false)
            .map(drop)
    }

    /// An output with the paths of this run and of llc written as a RUN line has them.
    pub(crate) fn portable(&self, output: &str) -> String {
        match self.runner.llc.get() {
            Some(Ok(llc)) => {
                self.paths.contract(&output.replace(&format!("{}:", llc.path().display()), "llc:"))
            }
            _ => self.paths.contract(output),
        }
    }

    /// Returns the last command's output, with its messages if it `pipes_errors`.
    fn pipe(
        &mut self,
        commands: &[Command],
        omissions: Omissions,
        pipes_errors: bool,
    ) -> Result<File, RunError> {
        let mut piped = tempfile::tempfile()?;
        if let [command @ Command { expect: Expect::Success, program, arguments, .. }] = commands
            && let ("cd", [folder]) = (program.as_str(), &arguments[..])
        {
            return self.change_folder(command, folder).map(|()| piped);
        }
        let processes = commands.iter().map(|command| self.process(command, omissions));
        let processes = processes.collect::<Result<Vec<_>, _>>()?;
        for (index, (command, process)) in commands.iter().zip(processes).enumerate() {
            let is_last = index + 1 == commands.len();
            piped = self.execute(command, process, &piped, pipes_errors && is_last)?;
        }
        Ok(piped)
    }

    fn change_folder(&mut self, command: &Command, word: &str) -> Result<(), RunError> {
        let folder = self.temporary_path(command, word)?;
        if !folder.is_dir() {
            let message = format!("cd failed: there is no folder {word}");
            return Err(RunError::Ending { message, is_llc_error: false });
        }
        self.folder = folder;
        Ok(())
    }

    /// Returns what the command pipes to the next.
    fn execute(
        &self,
        command: &Command,
        mut process: process::Command,
        input: &File,
        pipes_errors: bool,
    ) -> Result<File, RunError> {
        let output = tempfile::tempfile()?;
        let errors = if pipes_errors { output.try_clone()? } else { tempfile::tempfile()? };
        let mut streams = Streams::new(input, &output, &errors)?;
        streams.redirect(&command.redirections, &self.paths, &self.folder)?;
        let messages = streams.messages()?;
        streams.attach(&mut process);

        let time_left = self.runner.timeout.saturating_sub(self.started.elapsed());
        let (found, ending) = match run_attached(process, messages, time_left)
            .map_err(llc::Error::from)
        {
            Ok(()) => (Expect::Success, format!("{} succeeded", command.program)),
            Err(error @ llc::Error::Failed { .. }) => (Expect::Failure, error.to_string()),
            Err(error @ llc::Error::Crashed { .. }) => (Expect::Crash, error.to_string()),
            Err(llc::Error::Timeout { .. }) => return Err(RunError::Timeout(self.runner.timeout)),
            Err(error) => return Err(RunError::environment(&error)),
        };
        let message = match command.expect {
            expected if expected == found => return Ok(output),
            Expect::Success if ending.contains("unknown key '...'") => {
                format!("{ending}\nllc needs a line end after the file's last `...`")
            }
            Expect::Success => ending,
            Expect::Failure => format!("`not` expects an error, but {ending}"),
            Expect::Crash => format!("`not --crash` expects a crash, but {ending}"),
        };
        let is_llc_error = command.calls("llc") && found != Expect::Success;
        Err(RunError::Ending { message, is_llc_error })
    }
}
