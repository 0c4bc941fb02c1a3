//! The temporary files that stand in for a tool's streams, and telling when their disk is full.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

const PAGE: [u8; 4096] = [0; _];

/// A file with these contents, to be read or written from its start.
pub(super) fn holding(contents: &[u8]) -> io::Result<File> {
    let file = tempfile::tempfile().and_then(|mut file| {
        file.write_all(contents)?;
        file.rewind().map(|()| file)
    });
    file.map_err(|error| blame_the_folder(error.kind(), &error.to_string()))
}

/// A file in which a tool that has filled the disk can still say so.
pub(super) fn with_room_for_a_message() -> io::Result<File> {
    holding(&PAGE)
}

pub(super) fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What a tool wrote, without the room that it did not use.
pub(super) fn messages(file: File) -> io::Result<Vec<u8>> {
    let mut bytes = contents(file)?;
    bytes.retain(|&byte| byte != 0);
    Ok(bytes)
}

/// Fails if a tool that failed with these `messages` had no room for its output.
pub(super) fn check_room(messages: &str) -> io::Result<()> {
    holding(&PAGE)?;
    // LLVM's tools delete an unfinished output, and so leave room behind.
    let is_cause = |line: &&str| {
        line.contains("IO failure on output stream")
            && (line.ends_with("No space left on device") || line.ends_with("quota exceeded"))
    };
    match messages.lines().find(is_cause) {
        Some(line) => Err(blame_the_folder(io::ErrorKind::StorageFull, line)),
        None => Ok(()),
    }
}

fn blame_the_folder(kind: io::ErrorKind, cause: &str) -> io::Error {
    let folder = std::env::temp_dir();
    let advice = "Set $TMPDIR to a folder with room";
    io::Error::new(kind, format!("cannot write in {}: {cause}. {advice}", folder.display()))
}
