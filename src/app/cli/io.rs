//! Reading inputs and writing results, with `-` for the standard streams.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use super::{Failure, Outcome};
use crate::MAX_TEXT_BYTES;
use crate::support::diagnostic::LineIndex;
use crate::support::files;
use crate::syntax::parse::split_file;

/// A text file, read whole.
pub(super) struct Input {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

impl Input {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        read_bytes(path).and_then(|(name, bytes)| Self::decode(name, bytes))
    }

    pub(super) fn decode(name: String, bytes: Vec<u8>) -> Result<Self, Failure> {
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self { name, text }),
            Err(error) => {
                let good = error.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
                let (line, column) = LineIndex::new(good).position(good.len());
                note(format_args!("{name}:{line}:{column}: error: this is not UTF-8 text"));
                Err(Failure::Silent(Outcome::Findings))
            }
        }
    }
}

/// What messages call the file, and its contents.
pub(super) fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), Failure> {
    let name = name_of(path);
    let (stream, size) = open(path)?;
    read_all(&name, stream, size).map(|bytes| (name, bytes))
}

/// The file's contents as a stream, and their size or else zero. Every input is opened here.
pub(super) fn open(path: &Path) -> Result<(Box<dyn BufRead + Send>, usize), Failure> {
    let name = name_of(path);
    let (stream, size): (Box<dyn Read + Send>, _) = if is_standard(path) {
        (Box::new(io::stdin()), 0)
    } else if let Some(part) = split_file_part(path) {
        (Box::new(Cursor::new(part)), 0)
    } else {
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        let size = file.metadata().map_or(0, |it| it.len().try_into().unwrap_or(usize::MAX));
        (Box::new(file), size)
    };
    let mut stream = BufReader::with_capacity(1 << 16, stream);
    match stream.fill_buf().map_err(|error| unreadable(&name, &error))? {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err(Failure::refused(format!("{name} is UTF-16 text; save it as UTF-8")))
        }
        _ => Ok((Box::new(stream), size)),
    }
}

/// The part `a.mir` of a test for `split-file`, if `path` is `test.mir/a.mir`.
fn split_file_part(path: &Path) -> Option<String> {
    let test = path.ancestors().find(|it| it.exists()).filter(|it| *it != path && it.is_file())?;
    let text = String::from_utf8(files::read_within(test, MAX_TEXT_BYTES).ok()??).ok()?;
    let part =
        split_file::mir_parts(&text).into_iter().find(|part| test.join(part.name) == path)?;
    // Only the line numbers matter here, so the lines above the part need no width.
    let isolated = part.isolate(&text);
    let (above, content) = isolated.split_at(part.content.start);
    Some(String::from_iter(above.lines().flat_map(|it| [it.trim_ascii_end(), "\n"])) + content)
}

pub(super) fn read_all(name: &str, stream: impl Read, size: usize) -> Result<Vec<u8>, Failure> {
    let read = match size {
        ..=MAX_TEXT_BYTES => files::read_stream_within(stream, size, MAX_TEXT_BYTES),
        _ => Ok(None),
    };
    read.map_err(|error| unreadable(name, &error))?
        .ok_or_else(|| Failure::refused(format!("{name} is over the limit of 2 GiB")))
}

/// What messages call the file.
pub(super) fn name_of(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub(super) fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::environment(format!("cannot read {name}: {error}"))
}

pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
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
        let is_file = |path: &Path| !is_standard(path) && path.is_file();
        is_file(other)
            && is_file(&self.output)
            && same_file::is_same_file(other, &self.output).unwrap_or(false)
    }

    /// For a command whose result is another kind of file than its `input`, which would be lost.
    pub(super) fn must_spare(&self, input: &Path) -> Result<(), Failure> {
        if self.is(input) {
            return Err(Failure::environment(format!(
                "the output would replace the input, {}, with another kind of file; give -o \
                 another name",
                input.display()
            )));
        }
        Ok(())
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
    files::replace_with(path, &mut write)
        .map_err(|error| Failure::environment(format!("cannot write {}: {error}", path.display())))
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
