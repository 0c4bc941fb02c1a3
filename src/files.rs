//! Writing files so that a failure loses nothing.

use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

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
        Err(_) => path.read_link().map_or(path.to_owned(), |file| path.with_file_name(file)),
    };
    let mut file = AtomicWriteFile::open(destination)?;
    file.write_all(contents)?;
    file.commit()
}
