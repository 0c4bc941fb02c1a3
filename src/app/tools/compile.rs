//! Running passes inside a compile or on a file.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::input::{is_ir, is_standard, read_source};
use super::judging::judging;
use super::output::{must_spare, replace};
use super::{Error, File, Relay, Report, Warn};
use crate::driver::llc::{self, ClangCommand, Compile, DriverJob, Jobs, Listener, Llc};
use crate::driver::pass::{Options, PassBuilder, PlacedPipeline};
use crate::support::process;

/// A whole command of clang or llc, as a build would run it.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub(super) words: Vec<String>,
    pub(super) timeout: Duration,
}

/// What a compile has made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The object or the assembly. It is empty if the command has several steps, such as a link.
    pub bytes: Vec<u8>,
    /// Where that was written, if it was written to one file.
    pub path: Option<PathBuf>,
    /// The verdict on each edit, if they were validated.
    pub validation: Option<Report>,
}

/// Passes, and how to run them.
#[derive(Debug)]
pub struct Passes {
    /// Knows them by name.
    pub builder: PassBuilder,
    /// How they are run.
    pub options: Options,
}

impl Passes {
    /// Gives `work` the options, and gathers the verdicts on the edits that it makes.
    fn judging<T>(
        &self,
        warn: Warn<'_>,
        work: impl FnOnce(Options) -> Result<T, Error>,
    ) -> Result<(T, Option<Report>), Error> {
        let (made, report) = judging(warn, |observer| {
            work(Options {
                on_verdict: Some(observer),
                tells_occupancy: true,
                ..self.options.clone()
            })
        })?;
        Ok((made, self.options.validate.then_some(report)))
    }

    /// What `pipeline` makes of `file`.
    pub fn run(&self, pipeline: &str, file: &File, warn: Warn<'_>) -> Result<File, Error> {
        file.sound_code()?;
        let (mut result, settings) = (file.clone(), &file.settings);
        self.judging(warn, |options| {
            let target = file.code.stated.target.as_ref().map(|it| it.triple().to_owned());
            let options =
                Options { target, llvm: settings.llvm, tables: settings.tables, ..options };
            Ok(self.builder.parse(pipeline)?.run(result.module_mut(), &options)?)
        })?;
        Ok(result)
    }
}

impl Compiler {
    /// Each run of the compiler is ended after `timeout`. A program whose name starts with `llc` is
    /// taken for llc, and its inputs are the words that end in `.ll` or `.bc`.
    pub fn new(words: Vec<String>, timeout: Duration) -> Result<Self, Error> {
        match words.is_empty() {
            true => Err(Error::Usage("the compiler's command is empty".into())),
            false => Ok(Self { words, timeout }),
        }
    }

    /// Runs the command, with each pipeline of `at` at its place, which is named as for `--at`.
    pub fn compile(
        &self,
        passes: &Passes,
        at: &[(String, String)],
        warn: Warn<'_>,
    ) -> Result<Compiled, Error> {
        let at = Vec::from_iter(at.iter().map(|(place, text)| PlacedPipeline::new(place, text)));
        // A pass may change the current folder.
        let (start, mut made) = (env::current_dir().ok(), Vec::new());
        let keep = |path: &Path, bytes: Vec<u8>| {
            let left = start.clone().filter(|it| env::current_dir().ok().as_ref() != Some(it));
            let path = (!is_standard(path)).then(|| left.unwrap_or_default().join(path));
            path.iter().try_for_each(|path| replace(path, |out| out.write_all(&bytes)))?;
            made.push((bytes, path));
            Ok(())
        };
        let ((), validation) = passes.judging(warn, |options| {
            let options = Options { timeout: self.timeout, ..options };
            let (builder, listener) = (&passes.builder, &Relay(warn));
            let mut run = Run {
                builder,
                at: &at,
                options: &options,
                listener,
                write: keep,
                clang_failed: Error::Compiler,
            };
            if self.is_llc() {
                let (compile, output) = self.prepare()?;
                compile.demand_last_step()?;
                return run.compile(compile, output.as_deref().unwrap_or("-".as_ref()));
            }
            match ClangCommand::of(&self.words, start.as_deref(), self.timeout)? {
                ClangCommand::Jobs(jobs) => run.jobs(jobs),
                ClangCommand::Other(command) => {
                    let said =
                        process::run(command, b"", self.timeout).map_err(llc::Error::from)?;
                    if !at.is_empty() {
                        warn("the command makes no machine code, so no pass has run".into());
                    }
                    run.pass_on(said)
                }
            }
        })?;
        let [(bytes, path)] = made.try_into().unwrap_or_default();
        Ok(Compiled { bytes, path, validation })
    }

    pub(super) fn is_llc(&self) -> bool {
        Path::new(&self.words[0])
            .file_name()
            .is_some_and(|it| it.as_encoded_bytes().starts_with(b"llc"))
    }

    /// The compile, and the file that its command would write.
    pub(super) fn prepare(&self) -> Result<(Compile, Option<PathBuf>), Error> {
        let (compile, inputs, output) = if self.is_llc() {
            self.prepare_llc()?
        } else {
            let compile = Compile::of_clang(&self.words, self.timeout)?;
            let (input, output) = compile.clang_files().unzip();
            let inputs = Vec::from_iter(input.map(Path::to_owned));
            let output = output.flatten().map(Path::to_owned);
            (compile, inputs, output)
        };
        if let Some(output) = &output {
            inputs.iter().try_for_each(|input| must_spare(output, input))?;
        }
        Ok((compile, output))
    }

    fn prepare_llc(&self) -> Result<(Compile, Vec<PathBuf>, Option<PathBuf>), Error> {
        let (mut inputs, mut flags, mut output) = (Vec::new(), Vec::new(), None);
        let mut words = self.words[1..].iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "-o" {
                output = words.next();
            } else if let Some(path) = word.strip_prefix("-o=") {
                output = Some(path);
            } else if !word.starts_with('-') && is_ir(word.as_ref()) {
                inputs.push(PathBuf::from(word));
            } else {
                flags.push(word);
            }
        }
        let sources = inputs.iter().map(|path| read_source(path)).collect::<Result<_, _>>()?;
        let named = Some(Path::new(&self.words[0])).filter(|&it| it != Path::new("llc"));
        let compile = Compile::new(Llc::find(named, None, self.timeout)?, sources, flags)?;
        Ok((compile, inputs, output.map(PathBuf::from)))
    }
}

/// Passes at their places, for each compile of a command.
pub(crate) struct Run<'a, W, E> {
    pub builder: &'a PassBuilder,
    pub at: &'a [PlacedPipeline],
    pub options: &'a Options,
    pub listener: &'a dyn Listener,
    /// Gets each result with its file, which is `-` for standard output.
    pub write: W,
    /// Makes the error for a failure of clang, or of a tool that it runs.
    pub clang_failed: fn(llc::Error) -> E,
}

impl<W, E> Run<'_, W, E>
where
    W: FnMut(&Path, Vec<u8>) -> Result<(), E>,
    E: From<Error>,
{
    pub(crate) fn compile(&mut self, compile: Compile, output: &Path) -> Result<(), E> {
        let compile = compile.writing_to(output);
        let made = self.builder.compile_with(&compile, self.at, self.options);
        let made = made.map_err(|error| match error.into() {
            Error::Compiler(error) if compile.clang_files().is_some() => (self.clang_failed)(error),
            other => other.into(),
        })?;
        self.listener.llc_said(&made.messages);
        (self.write)(output, made.bytes)?;
        Ok(compile.write_database_entry().map_err(Error::from)?)
    }

    /// Does all that clang's driver would.
    pub(crate) fn jobs(&mut self, mut jobs: Jobs) -> Result<(), E> {
        self.listener.llc_said(&jobs.warnings);
        for job in &jobs.list {
            if let DriverJob::Compile(compile) = job
                && let Some((source, Some(output))) = compile.clang_files()
            {
                must_spare(output, source)?;
            }
        }
        for job in jobs.list.drain(..) {
            match job {
                DriverJob::Compile(compile) => {
                    let output = compile.clang_files().and_then(|it| it.1).unwrap_or("-".as_ref());
                    self.compile(Compile::clone(&compile), output)?;
                }
                DriverJob::Tool(command) => {
                    let said = process::run(command, b"", self.options.timeout);
                    self.pass_on(said.map_err(|error| (self.clang_failed)(error.into()))?)?;
                }
            }
        }
        Ok(())
    }

    fn pass_on(&mut self, said: llc::Output) -> Result<(), E> {
        self.listener.llc_said(&said.messages);
        (self.write)("-".as_ref(), said.bytes)
    }
}
