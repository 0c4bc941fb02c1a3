//! Writing a result to a file, so that nothing is lost.

use std::io::{self, Write};
use std::path::Path;

use super::Error;
use super::input::is_standard;
use crate::support::files;

/// Whether both are one file, under any names.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    let is_file = |path: &Path| !is_standard(path) && path.is_file();
    is_file(one) && is_file(other) && same_file::is_same_file(one, other).unwrap_or(false)
}

/// For a result that is another kind of file than its `input`, which would be lost.
pub(crate) fn must_spare(output: &Path, input: &Path) -> Result<(), Error> {
    if is_same(output, input) {
        return Err(Error::Usage(format!(
            "the output would replace the input, {}, with another kind of file; give -o another name",
            input.display()
        )));
    }
    Ok(())
}

/// Makes `path` hold what `write` gives, wholly or not at all.
pub(crate) fn replace(
    path: &Path,
    mut write: impl FnMut(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    files::replace_with(path, &mut write).map_err(|error| Error::Write(path.into(), error))
}
