//! Reading files up to a limit, and writing them so that a failure loses nothing.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// The contents of `path`, or `None` if there are over `limit` bytes. A plain file is then not read.
pub(crate) fn read_within(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit as u64 { Ok(None) } else { read_stream_within(file, size as usize, limit) }
}

/// All that `stream` gives, or `None` if that is over `limit` bytes.
pub(crate) fn read_stream_within(
    stream: impl Read,
    expected_size: usize,
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_size)?;
    stream.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

/// Makes `path` hold `contents`, wholly or not at all. Its mode, and a symbolic link to it, survive.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let destination = match path.metadata() {
        // A device or a pipe cannot be renamed over.
        Ok(existing) if !existing.is_file() => return std::fs::write(path, contents),
        Ok(existing) if existing.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(_) => path.canonicalize()?,
        // A link may lead to a file that is yet to be made.
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(next) => return replace(&path.with_file_name(next), contents),
            Err(_) => path.to_owned(),
        },
        Err(error) => return Err(error),
    };
    let mut file = AtomicWriteFile::open(destination)?;
    file.write_all(contents)?;
    file.commit()
}
