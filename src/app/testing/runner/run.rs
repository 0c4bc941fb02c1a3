//! Running the pipelines of one file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process;
use std::time::Instant;

use tempfile::TempDir;

use super::streams::Streams;
use super::{RunError, Runner};
use crate::driver::llc;
use crate::support::process::run_attached;
use crate::syntax::lit::{self, Command, Expect, Paths, Pipeline, Redirection};

/// The run of one file's lines, which share their temporary files and their time limit.
pub(crate) struct Run<'a> {
    runner: &'a Runner,
    is_mir: bool,
    paths: Paths,
    scratch: TempDir,
    started: Instant,
}

impl<'a> Run<'a> {
    pub(super) fn new(runner: &'a Runner, test: &Path) -> Result<Self, RunError> {
        let scratch = tempfile::Builder::new().prefix("mirkit-test-").tempdir()?;
        let paths = Paths::new(&std::path::absolute(test)?, &std::path::absolute(&scratch)?);
        let is_mir = test.extension().is_some_and(|extension| extension == "mir");
        Ok(Self { runner, is_mir, paths, scratch, started: Instant::now() })
    }

    /// Runs a pipeline, and returns what reaches FileCheck or else the pipeline's end.
    pub(crate) fn output(&self, pipeline: &Pipeline) -> Result<Vec<u8>, RunError> {
        let (file_check, commands) = match pipeline.commands.split_last() {
            Some((last, others)) if last.calls("FileCheck") => (Some(last), others),
            _ => (None, &pipeline.commands[..]),
        };
        let processes = commands.iter().map(|command| self.process(command));
        let processes = processes.collect::<Result<Vec<_>, _>>()?;
        let mut piped = tempfile::tempfile()?;
        for (index, (command, process)) in commands.iter().zip(processes).enumerate() {
            // An expected failure is told apart from any other only by its message.
            let is_last = index + 1 == pipeline.commands.len();
            let pipes_errors = is_last && command.expect != Expect::Success;
            piped = self.execute(command, process, &piped, pipes_errors)?;
        }
        let mut streams = Streams::new(&piped, &piped, &piped)?;
        if let Some(Command { arguments, redirections, .. }) = file_check {
            let named = lit::flag_value(arguments, "input-file");
            let named = named.map(|path| Redirection::Read(path.to_owned()));
            streams.redirect(
                redirections.iter().chain(&named),
                &self.paths,
                self.scratch.path(),
            )?;
        }
        Ok(streams.read_input()?)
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

    fn process(&self, command: &Command) -> Result<process::Command, RunError> {
        let mut process = process::Command::new(self.program(command)?);
        for word in &command.arguments {
            process.arg(self.paths.expand(word)?);
        }
        let lacks = |flag| lit::flag_value(&command.arguments, flag).is_none();
        if command.calls("llc") {
            // Left to itself, llc would write a file beside the test.
            if lacks("o") {
                process.args(["-o", "-"]);
            }
            let reads_test = command.redirections.contains(&Redirection::Read("%s".to_owned()));
            if reads_test && self.is_mir && lacks("x") {
                process.args(["-x", "mir"]);
            }
        } else if self.runner.chosen_llc.is_some() {
            process.env("LLC", self.runner.llc()?.path());
        }
        process.current_dir(&self.scratch);
        Ok(process)
    }

    fn program(&self, command: &Command) -> Result<PathBuf, RunError> {
        if command.calls("mirkit") {
            match command.arguments.first().map(String::as_str) {
                Some(name @ ("test" | "update-checks")) => Err(RunError::Recursion(name.into())),
                _ => Ok(self.runner.mirkit.clone()),
            }
        } else if command.calls("FileCheck") {
            Err(RunError::AfterFileCheck)
        } else if !command.calls("llc") {
            Err(RunError::OtherProgram(command.program.clone()))
        } else if command.program == "llc" || self.runner.chosen_llc.is_some() {
            Ok(self.runner.llc()?.path().to_owned())
        } else {
            Ok(self.paths.expand(&command.program)?.into())
        }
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
        streams.redirect(&command.redirections, &self.paths, self.scratch.path())?;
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
        Err(RunError::Ending(match command.expect {
            expected if expected == found => return Ok(output),
            Expect::Success if ending.contains("unknown key '...'") => {
                format!("{ending}\nllc needs a line end after the file's last `...`")
            }
            Expect::Success => ending,
            Expect::Failure => format!("`not` expects an error, but {ending}"),
            Expect::Crash => format!("`not --crash` expects a crash, but {ending}"),
        }))
    }
}
