//! Asking clang's driver about a command, with no trace of the question in files or in the object.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::driver::llc::Error;
use crate::support::process;
use crate::support::text::BOM;

/// The driver deletes the files of these flags even if it runs no job. The last of a kind counts.
const DELETED_BY_DRIVER: [&str; 2] = ["-MJ", "-serialize-diagnostics"];

/// `words` with the contents of each `@file` in its place. One that cannot be read stays, for clang
/// to report.
pub(crate) fn expand_response_files(words: &[String], directory: &Path) -> Vec<String> {
    /// Ends a file that names itself.
    const MAX_FILES: usize = 1000;
    let (mut pending, mut expanded) = (Vec::from_iter(words.iter().rev().cloned()), Vec::new());
    let mut files = 0;
    while let Some(word) = pending.pop() {
        let path = word.strip_prefix('@').filter(|_| files < MAX_FILES);
        let text = path.and_then(|path| fs::read_to_string(directory.join(path)).ok());
        match text.and_then(|it| shlex::split(&it.trim_start_matches(BOM).replace("\r\n", "\n"))) {
            Some(listed) => {
                files += 1;
                pending.extend(listed.into_iter().rev());
            }
            None => expanded.push(word),
        }
    }
    expanded
}

/// A run of clang's driver that starts no job.
pub(super) struct DryRun<'a> {
    words: &'a [String],
    directory: &'a Path,
    /// Has a stand-in for each file that the driver would delete, named as its flag.
    folder: TempDir,
}

impl<'a> DryRun<'a> {
    pub(super) fn new(words: &'a [String], directory: Option<&'a Path>) -> Result<Self, Error> {
        Ok(Self {
            words,
            directory: directory.unwrap_or(".".as_ref()),
            folder: tempfile::tempdir()?,
        })
    }

    /// The value of the last flag with that name, which may be in a response file.
    pub(super) fn value_of(&self, flag: &str) -> Option<String> {
        let words = expand_response_files(self.words, self.directory);
        // A long flag may have one dash or two.
        words.iter().enumerate().rev().find_map(|(at, word)| {
            match word.strip_prefix(flag).or_else(|| word.strip_prefix('-')?.strip_prefix(flag))? {
                "" => words.get(at + 1).cloned(),
                joined => Some(joined.to_owned()),
            }
        })
    }

    fn stand_in(&self, flag: &str) -> PathBuf {
        self.folder.path().join(flag)
    }

    fn overridden(&self) -> impl Iterator<Item = (&'static str, String)> {
        DELETED_BY_DRIVER.into_iter().filter_map(|flag| Some((flag, self.value_of(flag)?)))
    }

    /// `mode` is the flag that keeps the jobs from running.
    pub(super) fn command(&self, mode: &str) -> Command {
        let options = self.words.iter().take_while(|it| *it != "--").count();
        let mut command = Command::new(&self.words[0]);
        command.current_dir(self.directory).args(&self.words[1..options]).arg(mode);
        for (flag, _) in self.overridden() {
            command.arg(flag).arg(self.stand_in(flag));
        }
        command.args(&self.words[options..]);
        command
    }

    /// Takes the traces of the dry run out of `job`, such as `-###` in a recorded command line.
    pub(super) fn restore(&self, job: &mut [String]) {
        let overridden: Vec<_> = self.overridden().collect();
        for at in 1..job.len() {
            if ["-record-command-line", "-dwarf-debug-flags"].contains(&&*job[at - 1])
                && let Some(start) = job[at].rfind(" -###")
            {
                let end = job[at][start..].find(" -- ").map_or(job[at].len(), |it| start + it);
                job[at].replace_range(start..end, "");
            }
            if let Some((_, path)) = overridden.iter().find(|it| self.stand_in(it.0) == job[at]) {
                job[at].clone_from(path);
            }
        }
    }

    /// What the user's own command would write for `-MJ`.
    pub(super) fn database_entry(&self, timeout: Duration) -> Result<String, Error> {
        process::run(self.command("-fdriver-only"), b"", timeout)?;
        let mut entry = fs::read_to_string(self.stand_in("-MJ"))?;
        // The driver adds the target behind all that it was given.
        if let [Some(start), Some(end)] =
            [", \"-fdriver-only\"", ", \"--target="].map(|it| entry.rfind(it))
        {
            entry.replace_range(start..end.max(start), "");
        }
        Ok(entry)
    }
}
