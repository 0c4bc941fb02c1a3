//! Running the pipelines of one file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::time::Instant;

use tempfile::TempDir;

use super::process::Omissions;
use super::streams::Streams;
use super::{RunError, Runner, echoes};
use crate::driver::llc;
use crate::support::process::run_attached;
use crate::syntax::lit::{self, Command, Expect, Paths, Pipeline, Redirection, file_check};

/// The run of one file's lines, which share their temporary files and their time limit.
pub(crate) struct FileRun<'a> {
    pub(super) runner: &'a Runner,
    pub(super) is_mir: bool,
    pub(super) paths: Paths,
    pub(super) scratch: TempDir,
    /// Where commands start: the scratch folder, until a `cd`.
    pub(super) folder: PathBuf,
    started: Instant,
    text: &'a str,
    /// From then on, any output or temporary file may hold the test's comments.
    has_run_mirkit: bool,
}

impl<'a> FileRun<'a> {
    pub(super) fn new(runner: &'a Runner, test: &Path, text: &'a str) -> Result<Self, RunError> {
        let scratch = tempfile::Builder::new().prefix("mirkit-test-").tempdir()?;
        let folder = scratch.path().to_owned();
        let paths = Paths::new(&std::path::absolute(test)?, &folder);
        let is_mir = test.extension().is_some_and(|extension| extension == "mir");
        Ok(Self {
            runner,
            is_mir,
            paths,
            scratch,
            folder,
            started: Instant::now(),
            text,
            has_run_mirkit: false,
        })
    }

    /// Runs a whole pipeline as lit does: each of its commands must end as the line expects.
    pub(crate) fn as_lit(&mut self, pipeline: &Pipeline) -> Result<(), RunError> {
        let (producers, file_check) = pipeline.split_file_check();
        let mut ran = self.pipe(producers, Omissions::Kept, false).and_then(|piped| {
            file_check.map_or(Ok(()), |it| self.check(it, &self.input_of(Some(it), &piped)?))
        });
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
        self.input_of(file_check, &piped)
    }

    /// What `file_check` reads: the pipe, unless it names a file.
    fn input_of(&self, file_check: Option<&Command>, piped: &File) -> Result<Vec<u8>, RunError> {
        let mut streams = Streams::new(piped, piped, piped)?;
        if let Some(Command { arguments, redirections, .. }) = file_check {
            let named = lit::flag_value(arguments, "input-file");
            let named = named.map(|path| Redirection::Read(path.to_owned()));
            let reads = redirections.iter().filter(|it| matches!(it, Redirection::Read(_)));
            streams.redirect(reads.chain(&named), &self.paths, &self.folder)?;
        }
        Ok(streams.read_input()?)
    }

    /// Runs the FileCheck command that [`Self::output`] left out, on that `output`.
    pub(crate) fn check(&self, file_check: &Command, output: &[u8]) -> Result<(), RunError> {
        let mut input = tempfile::tempfile()?;
        input.write_all(&self.without_echoes(file_check, output))?;
        let mut piped = file_check.clone();
        piped.redirections.retain(|it| !matches!(it, Redirection::Read(_)));
        piped.arguments = lit::without_flag(&file_check.arguments, "input-file");
        self.execute(&piped, self.process(&piped, Omissions::Kept)?, &input, false).map(drop)
    }

    /// The part of `output` that `file_check` is given.
    pub(crate) fn without_echoes<'o>(
        &self,
        file_check: &Command,
        output: &'o [u8],
    ) -> Cow<'o, [u8]> {
        if !self.has_run_mirkit {
            return output.into();
        }
        let (output, prefixes) =
            (String::from_utf8_lossy(output), file_check::prefixes(file_check));
        echoes::remove(&output, self.text, &prefixes).into_bytes().into()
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
        self.has_run_mirkit |= commands.iter().any(|command| command.calls("mirkit"));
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
            // llc's output is the code, but that of `diff` or `mirkit validate` is the reason.
            Expect::Success if !command.calls("llc") => with_output(ending, &output)?,
            Expect::Success => ending,
            Expect::Failure => format!("`not` expects an error, but {ending}"),
            Expect::Crash => format!("`not --crash` expects a crash, but {ending}"),
        };
        let is_llc_error = command.calls("llc") && found != Expect::Success;
        Err(RunError::Ending { message, is_llc_error })
    }
}

/// How a command has failed, and then the start of what it printed.
fn with_output(ending: String, mut output: &File) -> io::Result<String> {
    const MAX_BYTES: u64 = 1 << 16;
    const MAX_LINES: usize = 60;
    let mut bytes = Vec::new();
    output.rewind()?;
    output.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let printed = String::from_utf8_lossy(&bytes);
    // After `2>&1`, the ending has it already.
    if printed.contains('\0') || ending.contains(printed.trim()) {
        return Ok(ending);
    }
    let mut lines = printed.trim_end().lines();
    let shown = Vec::from_iter(lines.by_ref().take(MAX_LINES)).join("\n");
    Ok(format!("{ending}\n{shown}{}", if lines.next().is_some() { "\n..." } else { "" }))
}
