//! Reading inputs and writing results, with `-` for the standard streams.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Failure, Outcome, report};
pub(super) use crate::app::tools::input::{is_standard, name_of};
use crate::app::tools::{Error, Mistakes, input, output};

/// A text file, read whole.
pub(super) struct Input {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

impl Input {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = input::read_bytes(path)?;
        Self::decode(name, bytes)
    }

    pub(super) fn decode(name: String, bytes: Vec<u8>) -> Result<Self, Failure> {
        let text = input::decode(&name, bytes).map_err(|Mistakes { name, text, errors }| {
            note(report::short(&name, &text, &errors).trim_end());
            Failure::Silent(Outcome::Findings)
        })?;
        Ok(Self { name, text })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Mistakes(it) => report::refuse(&it.name, &it.text, &it.errors),
            Error::Compiler(error) => error.into(),
            Error::Pass(error) => error.into(),
            Error::Refused(_) | Error::Different(..) => Self::refused(error),
            Error::Read(..) | Error::Write(..) | Error::Usage(_) => Self::environment(error),
        }
    }
}

/// The `-o` option.
#[derive(clap::Args)]
pub(super) struct Output {
    /// Write the result to this file
    #[arg(short, long = "output", value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
}

impl Output {
    /// Whether it is that file, under any name.
    pub(super) fn is(&self, other: &Path) -> bool {
        output::is_same(&self.output, other)
    }

    /// For a command whose result is another kind of file than its `input`, which would be lost.
    pub(super) fn must_spare(&self, input: &Path) -> Result<(), Failure> {
        Ok(output::must_spare(&self.output, input)?)
    }

    pub(super) fn write(&self, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
        write(&self.output, contents)
    }

    /// For a result that is too large to be held whole.
    pub(super) fn stream(
        &self,
        write: impl FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        stream(&self.output, write)
    }
}

/// Replaces the file at `path`, or writes to standard output for `-`. A closed pipe is no failure,
/// so the command goes on to its outcome.
pub(super) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    stream(path, |out| out.write_all(contents.as_ref()))
}

fn stream(
    path: &Path,
    mut write: impl FnMut(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    if is_standard(path) {
        return Outcome::Clean.despite_closed_pipe(print_with(write)).map(drop);
    }
    Ok(output::replace(path, &mut write)?)
}

/// Writes to standard output. Unlike `print!`, it ends quietly on a closed pipe.
pub(super) fn print(contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    print_with(|out| out.write_all(contents.as_ref()))
}

fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    let written = write(&mut stdout).and_then(|()| stdout.flush());
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::Silent(Outcome::Clean),
        _ => Failure::environment(format!("cannot write to standard output: {error}")),
    })
}

/// Writes a line to standard error. Unlike `eprintln!`, it cannot panic.
pub(super) fn note(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
