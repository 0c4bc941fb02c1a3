//! Reading files up to a limit, and writing them so that a failure loses nothing.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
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

/// Makes `path` hold `contents`, wholly or not at all. Its mode, its owner and its links survive.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace_with(path, &mut |out| out.write_all(contents))
}

/// The same, with what `write` writes.
pub(crate) fn replace_with(
    path: &Path,
    write: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let destination = match path.metadata() {
        // A device or a pipe cannot be renamed over.
        Ok(existing) if !existing.is_file() => return write(&mut File::create(path)?),
        Ok(existing) if existing.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(_) => path.canonicalize()?,
        // A link may lead to a file that is yet to be made.
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(next) => return replace_with(&path.with_file_name(next), write),
            Err(_) => path.to_owned(),
        },
        Err(error) => return Err(error),
    };
    // Renaming asks only for the right to write the folder, so this asks for that to the file.
    let old =
        destination.exists().then(|| File::options().read(true).write(true).open(&destination));
    let old = old.transpose()?;
    let mut new = AtomicWriteFile::open(destination)?;
    match old {
        Some(old) if !can_take_the_place(new.as_file(), &old)? => {
            let mut contents = Vec::new();
            write(&mut contents).and_then(|()| overwrite(old, &contents))
        }
        _ => write(&mut new).and_then(|()| new.commit()),
    }
}

/// Whether renaming `new` over `old` would part it from no hard link and change no owner.
#[cfg(unix)]
fn can_take_the_place(new: &File, old: &File) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    let (new, old) = (new.metadata()?, old.metadata()?);
    Ok(old.nlink() <= 1 && (new.uid(), new.gid()) == (old.uid(), old.gid()))
}

#[cfg(not(unix))]
fn can_take_the_place(_: &File, _: &File) -> io::Result<bool> {
    Ok(true)
}

/// Writes the old file over itself and the new one's excess first, so that a lack of room is met
/// before any byte has changed.
fn overwrite(mut file: File, contents: &[u8]) -> io::Result<()> {
    let mut trial = Vec::new();
    let old_size = file.read_to_end(&mut trial)?;
    trial.extend(contents.get(old_size..).unwrap_or_default());
    let mut write = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.sync_data()
    };
    let written = write(&trial).and_then(|()| write(contents));
    file.set_len(if written.is_ok() { contents.len() } else { old_size } as u64).and(written)
}
