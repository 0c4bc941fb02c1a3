//! The options of every subcommand that runs a compiler.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{process, thread};

use super::{Failure, Outcome, io};
use crate::app::tools::input;
pub(super) use crate::app::tools::input::is_ir;
pub(super) use crate::driver::llc::names_compiler;
use crate::driver::llc::{self, Compile, Listener, Llc, Side, Source};
use crate::model::LlvmVersion;

#[derive(Clone, clap::Args)]
pub(super) struct LlcOptions {
    /// The llc to run [default: $LLC, else the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub llc: Option<PathBuf>,
    /// End a run of the compiler that takes longer than this
    #[arg(long, value_name = "SECONDS", env = "MIRKIT_TIMEOUT")]
    #[arg(default_value_t = Llc::DEFAULT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl LlcOptions {
    /// Finds llc, preferring the `wanted` version. From here on, Ctrl-C ends the command tidily.
    pub(super) fn find(&self, wanted: Option<LlvmVersion>) -> Result<Llc, Failure> {
        handle_interrupts();
        Ok(Llc::find(self.llc.as_deref(), wanted, self.timeout())?)
    }

    /// The `--llc` option if it was given, to hand on to another command.
    pub(super) fn naming(&self) -> Vec<String> {
        self.llc.iter().flat_map(|it| ["--llc".to_owned(), it.display().to_string()]).collect()
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }
}

/// A compile: `IN... -- FLAGS` for llc, or `-- COMPILER ARGUMENTS`.
#[derive(clap::Args)]
pub(super) struct CompileOptions {
    /// Modules of LLVM IR for llc, as text or bitcode. Several are linked first
    #[arg(value_name = "IN", required_unless_present = "flags")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub llc: LlcOptions,
    /// llc's flags for the whole compile, -filetype included. Without IN, a compiler's command
    #[arg(last = true)]
    pub flags: Vec<String>,
}

impl CompileOptions {
    /// The compiler's command, if the compile is given as one.
    pub(super) fn command(&self) -> Option<&[String]> {
        names_compiler(&self.flags).then_some(&self.flags)
    }

    /// The compile, by llc or by clang.
    pub(super) fn prepare(&self) -> Result<Compile, Failure> {
        let misuse = match (self.command(), self.inputs.first()) {
            (None, Some(_)) => {
                let sources = self.inputs.iter().map(|path| read_source(path));
                let sources = sources.collect::<Result<_, _>>()?;
                return Ok(Compile::new(self.llc.find(None)?, sources, &self.flags)?);
            }
            (Some(command), None) if self.llc.llc.is_none() => {
                handle_interrupts();
                return Ok(Compile::of_clang(command, self.llc.timeout())?);
            }
            (Some(command), None) => format!("{} runs no llc; leave out --llc", command[0]),
            (Some(command), Some(input)) => format!(
                "`{}` is not a flag of llc. If it is a compiler, name {} only in its command",
                command[0],
                input.display()
            ),
            (None, None) => "name a module of IR before `--`, or a compiler after it".to_owned(),
        };
        Err(Failure::environment(misuse))
    }

    /// The same, for a command whose `output` must not take the place of a source.
    pub(super) fn prepare_for(&self, output: &io::Output) -> Result<Compile, Failure> {
        self.inputs.iter().try_for_each(|input| output.must_spare(input))?;
        let compile = self.prepare()?;
        compile.clang_files().map_or(Ok(()), |(source, _)| output.must_spare(source))?;
        Ok(compile)
    }
}

pub(super) fn read_source(path: &Path) -> Result<Source, Failure> {
    Ok(input::read_source(path)?)
}

/// Where to stop.
#[derive(clap::Args)]
#[group(multiple = false)]
pub(super) struct StopOptions {
    /// Stop after this pass, or at this extension point; `mirkit passes` lists them
    #[arg(long, value_name = "PASS[,N]")]
    after: Option<String>,
    /// Stop before this pass
    #[arg(long, value_name = "PASS[,N]")]
    before: Option<String>,
}

impl StopOptions {
    pub(super) fn named(&self) -> Option<(Side, &str)> {
        sided(&self.after, &self.before)
    }
}

/// Whichever of two options for a pass was given.
pub(super) fn sided<'a>(
    after: &'a Option<String>,
    before: &'a Option<String>,
) -> Option<(Side, &'a str)> {
    let after = after.as_deref().map(|pass| (Side::After, pass));
    after.or(before.as_deref().map(|pass| (Side::Before, pass)))
}

/// Passes messages on to standard error.
pub(super) struct Terminal;

impl Listener for Terminal {
    fn note(&self, message: &str) {
        io::note(format_args!("note: {message}"));
    }

    fn warn(&self, message: &str) {
        io::note(format_args!("warning: {message}"));
    }

    fn llc_said(&self, messages: &str) {
        if !messages.is_empty() {
            io::note(messages.trim_end());
        }
    }
}

/// From here on, Ctrl-C ends every running tool, and then the command.
pub(super) fn handle_interrupts() {
    crate::app::signals::on_interrupt(end_tidily);
}

/// Gives the command a moment to unwind, so that its temporary files go with it.
fn end_tidily() {
    crate::support::process::interrupt();
    thread::sleep(Duration::from_secs(1));
    io::note(format_args!("error: {}", llc::Error::Interrupted));
    process::exit(Outcome::Incomplete as i32);
}

impl From<llc::Error> for Failure {
    fn from(error: llc::Error) -> Self {
        if error.is_refusal() { Self::refused(error) } else { Self::environment(error) }
    }
}
