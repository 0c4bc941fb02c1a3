//! One run of a compiler, with all that it writes kept in a scratch folder.
//!
//! Standard output is no place for the object, since a wrapper script may print there too. Files
//! that the flags name are diverted as well, so that a trial or a refusal leaves them as they were.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use super::flags::SideFile;
use super::{Error, Flags, Llc, Output, Tool};
use crate::support::{files, process};

/// The folder that a run writes to.
pub(crate) struct Scratch {
    folder: TempDir,
    /// `None` for standard output.
    output: Option<PathBuf>,
    side_files: Vec<(SideFile, PathBuf)>,
    /// What the flags' paths start from. A pass may change the current folder during the run.
    pub(super) directory: PathBuf,
}

/// What a run has made. None of it has reached the user's files.
#[derive(Debug)]
pub(crate) struct CompileOutput {
    pub bytes: Vec<u8>,
    /// All that the compiler printed.
    pub messages: String,
    side_files: Vec<(SideFile, Vec<u8>)>,
    directory: PathBuf,
}

impl Llc {
    /// The command for a run with `flags`, which has no input yet.
    pub(super) fn invocation(&self, flags: &Flags) -> Result<(Command, Scratch), Error> {
        let (mut command, mut scratch) = self.without_output(flags)?;
        command.arg("-o").arg(scratch.output.insert(scratch.folder.path().join("output")));
        Ok((command, scratch))
    }

    /// Runs llc on `input`. CodeView records the output's name, so a module that has it gives one.
    pub(super) fn generate<'a>(
        &self,
        flags: &Flags,
        reserved: impl IntoIterator<Item = &'a str>,
        input: &[u8],
        object_name: Option<&Path>,
    ) -> Result<CompileOutput, Error> {
        let (mut command, scratch) = match object_name {
            None => self.invocation(flags)?,
            Some(name) => self.invocation_for(flags, name)?,
        };
        command.args(reserved);
        scratch.collect(process::run(command, input, self.timeout())?)
    }

    /// Only by working in the scratch folder can llc be given the user's name for its output.
    fn invocation_for(&self, flags: &Flags, name: &Path) -> Result<(Command, Scratch), Error> {
        let (mut command, mut scratch) = self.without_output(flags)?;
        let stays_inside =
            name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let name = if stays_inside { name } else { name.file_name().unwrap_or_default().as_ref() };
        if name != Path::new("-") {
            let folder = scratch.folder.path().join("named");
            let output = scratch.output.insert(folder.join(name));
            fs::create_dir_all(output.parent().unwrap_or(&folder))?;
            command.current_dir(folder);
        }
        command.arg("-o").arg(name);
        Ok((command, scratch))
    }

    fn without_output(&self, flags: &Flags) -> Result<(Command, Scratch), Error> {
        let folder = tempfile::tempdir()?;
        let (flags, side_files) = flags.diverted_to(folder.path());
        let mut command = Command::new(self.path());
        command.args((self.kind() == Tool::Clang).then_some("-cc1")).args(flags.words());
        let directory = env::current_dir().unwrap_or_default();
        Ok((command, Scratch { folder, output: None, side_files, directory }))
    }
}

impl Scratch {
    /// Saves the run's input, and returns its path.
    pub(super) fn input(&self, contents: &[u8]) -> Result<PathBuf, Error> {
        fs::write(self.input_path(), contents)?;
        Ok(self.input_path())
    }

    pub(crate) fn input_path(&self) -> PathBuf {
        self.folder.path().join("input")
    }

    /// What the run, which has ended with `printed`, has made.
    pub(crate) fn collect(self, printed: Output) -> Result<CompileOutput, Error> {
        let Output { bytes, messages } = printed;
        let side_files = self.side_files.into_iter();
        let side_files = side_files.filter_map(|(file, path)| Some((file, fs::read(path).ok()?)));
        let (side_files, directory) = (side_files.collect(), self.directory);
        let Some(output) = self.output else {
            return Ok(CompileOutput { bytes, messages, side_files, directory });
        };
        let messages = String::from_utf8_lossy(&bytes).into_owned() + &messages;
        let missing = |_| Error::environment(format!("the compiler wrote no output\n{messages}"));
        Ok(CompileOutput {
            bytes: fs::read(output).map_err(missing)?,
            messages,
            side_files,
            directory,
        })
    }
}

impl CompileOutput {
    pub(super) fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// The same with `text` in place of the object.
    pub(super) fn with_text(self, text: Vec<u8>) -> Self {
        Self { bytes: text, ..self.without_object() }
    }

    /// The same without the files that belong with an object, for a run that stopped short of one.
    pub(super) fn without_object(mut self) -> Self {
        self.side_files.retain(|(file, _)| file.is_report);
        self
    }

    /// Writes the files that the flags name, now that this run is the one that counts.
    pub(crate) fn deliver(self) -> Result<Output, Error> {
        for (SideFile { path, .. }, contents) in &self.side_files {
            files::replace(&self.directory.join(path), contents)
                .map_err(|error| Error::unwritable(path, &error))?;
        }
        Ok(Output { bytes: self.bytes, messages: self.messages })
    }
}
