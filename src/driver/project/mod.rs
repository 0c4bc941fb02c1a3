//! The compiles of a build, as its `compile_commands.json` lists them.

mod compare;
mod coverage;
mod database;
mod pairing;
mod pressure;
mod survey;
mod validate;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt, slice};

use rustc_hash::FxHashMap;

pub(crate) use coverage::{Coverage, FailedFile};
pub(crate) use survey::Survey;
pub(crate) use validate::ProjectAudit;

use super::llc::{Compile, Error, Llc, is_clang, names_compiler};

/// Sources that never reach a code generator: assembly, and Windows resources.
const WITHOUT_CODE: [&str; 8] = ["s", "S", "sx", "asm", "ASM", "nasm", "rc", "def"];

/// A build.
#[derive(Debug)]
pub(crate) struct Project {
    /// clang's compiles, each once, in the database's order.
    pub entries: Vec<Entry>,
    /// The other entries.
    pub skipped: Vec<(Entry, Skip)>,
}

/// One command of a build. Its paths are absolute.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// What reports call it: the source's path and, if the build compiles that twice, the output's.
    pub name: String,
    /// Where the command runs.
    pub directory: PathBuf,
    pub file: PathBuf,
    /// The object, if the entry or its `-o` names one.
    pub output: Option<PathBuf>,
    /// The compiler and its arguments, without launchers, and with response files expanded.
    pub words: Vec<String>,
}

/// Why an entry is not among a project's compiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Skip {
    /// No code generator sees it, so nothing is missed.
    NoCode,
    /// It has code, which mirkit cannot follow.
    Unusable(String),
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Unusable(why) = self { why } else { "it has no code" })
    }
}

impl Project {
    /// Reads the database in the folder `build`, or the file of that name. A build in which clang
    /// compiles nothing is refused.
    pub(crate) fn read(build: &Path) -> Result<Self, Error> {
        Self::read_changing(build, &[])
    }

    /// The same, with `words` in each command: perhaps another compiler, and then more flags.
    pub(crate) fn read_changing(build: &Path, words: &[String]) -> Result<Self, Error> {
        let (path, mut all) = database::read(build)?;
        let (compiler, flags) = words.split_at(names_compiler(words).into());
        for entry in &mut all {
            *entry = compiler.iter().fold(entry.adding(flags), |entry, it| entry.with_compiler(it));
        }
        name(&mut all);
        let mut project = Self { entries: Vec::new(), skipped: Vec::new() };
        let mut compilers = FxHashMap::default();
        for entry in all {
            let extension = entry.file.extension().unwrap_or_default();
            let skip = if WITHOUT_CODE.iter().any(|it| extension == *it) {
                Some(Skip::NoCode)
            } else {
                let compiler = compilers.entry(entry.words[0].clone());
                compiler.or_insert_with_key(unless_clang).clone()
            };
            match skip {
                Some(skip) => project.skipped.push((entry, skip)),
                None => project.entries.push(entry),
            }
        }
        if project.entries.is_empty() {
            let why = project.skipped.iter().map(|it| &it.1).find(|it| **it != Skip::NoCode);
            return Err(Error::environment(format!(
                "{} lists no compile by clang{}. Configure the build with CC=clang and CXX=clang++",
                path.display(),
                why.map(|it| format!(": {it}")).unwrap_or_default()
            )));
        }
        Ok(project)
    }

    /// An old and a new build, from one folder or two. `words` change both, or else each has its own
    /// on one side of a `--`. With one folder, a single change is for the new build.
    pub(crate) fn read_pair(builds: &[PathBuf], words: &[String]) -> Result<[Self; 2], Error> {
        let changes = Vec::from_iter(words.splitn(2, |word| word == "--"));
        let [old, new] = match (builds, &changes[..]) {
            ([build], &[new @ [_, ..]]) => [(build, &[][..]), (build, new)],
            ([build], &[old, new]) => [(build, old), (build, new)],
            ([first, second], &[both]) => [(first, both), (second, both)],
            ([first, second], &[old, new]) => [(first, old), (second, new)],
            _ => {
                return Err(Error::environment(
                    "give -p twice, or once with another compiler or more flags after `--`",
                ));
            }
        };
        Ok([Self::read_changing(old.0, old.1)?, Self::read_changing(new.0, new.1)?])
    }

    fn listed(&self) -> impl Iterator<Item = survey::Listed<'_>> {
        let skipped = self.skipped.iter().map(|(entry, skip)| (entry, Some(skip)));
        self.entries.iter().map(|entry| (entry, None)).chain(skipped)
    }
}

impl Entry {
    /// Its compile, which runs in the entry's directory and writes none of the build's files.
    /// `None` if the command makes no machine code, as for a precompiled header.
    pub(crate) fn compile(&self, timeout: Duration) -> Result<Option<Compile>, Error> {
        let compile = Compile::of_clang_in(Some(&self.directory), &self.words, timeout)?;
        Ok(compile.map(Compile::sparing_side_files))
    }

    /// Its command, for a user who is in another folder.
    fn command_from_anywhere(&self) -> Vec<String> {
        self.adding(&[format!("-working-directory={}", self.directory.display())]).words
    }

    /// The same entry with more arguments, which override its own.
    pub(crate) fn adding(&self, arguments: &[String]) -> Self {
        let mut entry = self.clone();
        let end = entry.words.iter().take_while(|it| *it != "--").count();
        entry.words.splice(end..end, arguments.iter().cloned());
        entry
    }

    /// The same entry for another compiler, which is a name on `PATH` or a path from here.
    pub(crate) fn with_compiler(&self, compiler: &str) -> Self {
        let mut entry = self.clone();
        entry.words[0] = database::program_in(&env::current_dir().unwrap_or_default(), compiler);
        entry
    }
}

/// A build's `cc` may be anything.
fn unless_clang(compiler: &String) -> Option<Skip> {
    match is_clang(slice::from_ref(compiler), Llc::DEFAULT_TIMEOUT) {
        Ok(true) => None,
        Ok(false) => Some(Skip::Unusable(format!("{compiler} is not clang"))),
        Err(error) => Some(Skip::Unusable(error.to_string())),
    }
}

/// Gives each entry a name of its own, with paths from the current folder where they are below it.
fn name(entries: &mut [Entry]) {
    let here = env::current_dir().unwrap_or_default();
    let short = |path: &Path| path.strip_prefix(&here).unwrap_or(path).display().to_string();
    let mut compiles = FxHashMap::<PathBuf, usize>::default();
    entries.iter().for_each(|it| *compiles.entry(it.file.clone()).or_default() += 1);
    for entry in entries {
        entry.name = match &entry.output {
            Some(output) if compiles[&entry.file] > 1 => {
                format!("{} ({})", short(&entry.file), short(output))
            }
            _ => short(&entry.file),
        };
    }
}
