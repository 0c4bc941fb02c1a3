//! Opening an input, which may be MIR, a log of dumps, a part of a test or standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use super::{Error, Mistakes};
use crate::driver::llc::Source;
use crate::model::Span;
use crate::support::files;
use crate::syntax::dump::log::{self, Log};
use crate::syntax::parse::split_file;
use crate::{Diagnostic, MAX_TEXT_BYTES};

/// What messages call the file, and its contents.
pub(crate) fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), Error> {
    let name = name_of(path);
    let (stream, size) = open(path)?;
    read_all(&name, stream, size).map(|bytes| (name, bytes))
}

/// The file's contents as a stream, and their size or else zero. Every input is opened here.
fn open(path: &Path) -> Result<(Box<dyn BufRead + Send>, usize), Error> {
    let name = name_of(path);
    let (stream, size): (Box<dyn Read + Send>, _) = if is_standard(path) {
        (Box::new(io::stdin()), 0)
    } else if let Some(part) = split_file_part(path) {
        (Box::new(Cursor::new(part)), 0)
    } else {
        let file = File::open(path).map_err(|error| Error::Read(name.to_owned(), error))?;
        let size = file.metadata().map_or(0, |it| it.len().try_into().unwrap_or(usize::MAX));
        (Box::new(file), size)
    };
    let mut stream = BufReader::with_capacity(1 << 16, stream);
    match stream.fill_buf().map_err(|error| Error::Read(name.to_owned(), error))? {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err(Error::Refused(format!("{name} is UTF-16 text; save it as UTF-8")))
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

fn read_all(name: &str, stream: impl Read, size: usize) -> Result<Vec<u8>, Error> {
    let read = match size {
        ..=MAX_TEXT_BYTES => files::read_stream_within(stream, size, MAX_TEXT_BYTES),
        _ => Ok(None),
    };
    read.map_err(|error| Error::Read(name.to_owned(), error))?
        .ok_or_else(|| Error::Refused(format!("{name} is over the limit of 2 GiB")))
}

/// The text of the file that messages call `name`.
pub(crate) fn decode(name: &str, bytes: Vec<u8>) -> Result<String, Mistakes> {
    String::from_utf8(bytes).map_err(|error| {
        let good = error.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let end = Span::new(good.len(), good.len());
        Mistakes::new(name, good, &[Diagnostic::error("syntax", end, "this is not UTF-8 text")])
    })
}

/// What messages call the file.
pub(crate) fn name_of(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub(crate) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the file's name is that of a module of IR.
pub(crate) fn is_ir(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "ll" || it == "bc")
}

/// A module of IR.
pub(crate) fn read_source(path: &Path) -> Result<Source, Error> {
    read_bytes(path).map(|(name, bytes)| Source::new(name, bytes))
}

/// A log that is yet to be read. It may be larger than memory.
pub(crate) struct Dump {
    /// What messages call it.
    pub name: String,
    pub log: Log<Box<dyn BufRead + Send>>,
}

/// The start of a file, and the rest of it.
pub(crate) struct Peeked {
    name: String,
    head: Vec<u8>,
    rest: Box<dyn BufRead + Send>,
    size: usize,
    /// `None` if the start is neither plainly MIR nor plainly a dump.
    pub is_dump: Option<bool>,
}

impl Peeked {
    pub(crate) fn at(path: &Path) -> Result<Self, Error> {
        let (stream, size) = open(path)?;
        Self::of(name_of(path), stream, size)
    }

    pub(super) fn of(
        name: String,
        mut rest: Box<dyn BufRead + Send>,
        size: usize,
    ) -> Result<Self, Error> {
        let mut head = Vec::new();
        let is_dump =
            log::is_dump(&mut rest, &mut head).map_err(|it| Error::Read(name.clone(), it))?;
        Ok(Self { name, head, rest, size, is_dump })
    }

    pub(crate) fn into_dump(self) -> Box<Dump> {
        let stream: Box<dyn BufRead + Send> =
            Box::new(Cursor::new(self.head.clone()).chain(self.rest));
        Box::new(Dump { name: self.name, log: Log::new(stream).with_head(&self.head) })
    }

    pub(crate) fn into_bytes(self) -> Result<(String, Vec<u8>), Error> {
        let bytes = read_all(&self.name, Cursor::new(self.head).chain(self.rest), self.size)?;
        Ok((self.name, bytes))
    }
}
