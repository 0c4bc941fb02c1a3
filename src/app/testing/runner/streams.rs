//! A command's standard streams. Pipes are temporary files, so that nothing can block on one.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process;

use super::RunError;
use crate::syntax::lit::{Paths, Redirection, Stream};

pub(super) struct Streams {
    input: File,
    output: File,
    error: File,
}

impl Streams {
    pub(super) fn new(mut input: &File, output: &File, error: &File) -> io::Result<Self> {
        input.rewind()?;
        Ok(Self {
            input: input.try_clone()?,
            output: output.try_clone()?,
            error: error.try_clone()?,
        })
    }

    /// Applies redirections in order. Their paths are relative to `folder`.
    pub(super) fn redirect<'a>(
        &mut self,
        redirections: impl IntoIterator<Item = &'a Redirection>,
        paths: &Paths,
        folder: &Path,
    ) -> Result<(), RunError> {
        let open = |path: &str, options: &mut OpenOptions| {
            let opened = options.read(true).open(folder.join(paths.expand(path)?));
            opened.map_err(|cause| RunError::Redirect { path: path.to_owned(), cause })
        };
        for redirection in redirections {
            match redirection {
                Redirection::Read(path) => self.input = open(path, &mut File::options())?,
                Redirection::Write { stream, path, append } => {
                    let mut options = File::options();
                    options.create(true).write(true).append(*append).truncate(!append);
                    match stream {
                        Stream::Output => self.output = open(path, &mut options)?,
                        Stream::Error => self.error = open(path, &mut options)?,
                    }
                }
                Redirection::Merge(Stream::Output) => self.output = self.error.try_clone()?,
                Redirection::Merge(Stream::Error) => self.error = self.output.try_clone()?,
            }
        }
        Ok(())
    }

    /// Where to read the command's messages afterwards. A device keeps none.
    pub(super) fn messages(&self) -> io::Result<File> {
        if self.error.metadata()?.is_file() { self.error.try_clone() } else { tempfile::tempfile() }
    }

    pub(super) fn attach(self, process: &mut process::Command) {
        process.stdin(self.input).stdout(self.output).stderr(self.error);
    }

    pub(super) fn read_input(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.input.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
