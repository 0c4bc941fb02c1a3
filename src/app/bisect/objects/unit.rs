//! One compile of a build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use object::{Object, ObjectKind};

use crate::driver::llc::{Compile, Error, Tool};
use crate::driver::project::Entry;
use crate::report::verdict::RunCommand;
use crate::support::process::{self, Output};

/// The flags for what a compiler writes, whose value is the next word.
const OUTPUTS: [&str; 5] = ["-o", "-MF", "-MT", "-MQ", "-MJ"];

pub(super) struct Unit {
    pub name: String,
    pub object: PathBuf,
    /// The command of clang, unless llc compiles it.
    pub entry: Option<Entry>,
    /// Or why it cannot be taken apart, as for LTO or an offload build. Its object can still be
    /// replaced.
    pub compile: Result<Compile, String>,
    /// The compile that the user has named as good.
    pub named: Option<Named>,
    /// How `mirkit run` is given the compile.
    pub run: RunCommand,
}

pub(super) enum Named {
    /// Any compiler of C.
    Command(Entry),
    Llc(Box<Compile>),
}

impl Unit {
    pub(super) fn compile(&self) -> Result<&Compile, Error> {
        self.compile.as_ref().map_err(Error::environment)
    }

    pub(super) fn has_optimizer(&self) -> bool {
        self.compile.as_ref().is_ok_and(|it| it.llc().kind() == Tool::Clang)
    }

    /// Whether its output is a whole program or a shared library. Bear lists such commands too.
    pub(super) fn is_linked(&self) -> bool {
        let contents = fs::read(&self.object).unwrap_or_default();
        object::File::parse(&*contents).is_ok_and(|it| it.kind() != ObjectKind::Relocatable)
    }

    pub(super) fn entry(&self) -> Result<&Entry, Error> {
        self.entry.as_ref().ok_or_else(|| Error::environment("the compile is not clang's"))
    }

    /// Its command with that module of IR for its source, and only the back end.
    pub(super) fn entry_on(&self, module: &Path) -> Result<Entry, Error> {
        let mut entry = self.entry()?.clone();
        let is_source = |word: &String| {
            same_file::is_same_file(entry.directory.join(word), &entry.file).unwrap_or(false)
        };
        entry.words.retain(|word| word != "--" && !is_source(word));
        let flags = ["-Qunused-arguments", "-Xclang", "-disable-llvm-passes", "-x", "ir"];
        entry
            .words
            .extend(flags.map(String::from).into_iter().chain([module.display().to_string()]));
        Ok(entry)
    }

    /// Whether its source, a header or CMake's flags may have changed since that time.
    pub(super) fn has_changed_since(&self, time: SystemTime, timeout: Duration) -> bool {
        let Some(entry) = &self.entry else { return false };
        let listing = entry.adding(&["--dependencies".into(), "-Qunused-arguments".into()]);
        let rule = run_compiler(&listing, timeout).ok();
        let Some(rule) = rule.and_then(|it| shlex::split(&String::from_utf8_lossy(&it.bytes)))
        else {
            return true;
        };
        let sources = rule.iter().skip(1).filter(|it| !it.is_empty());
        let flags = self.object.ancestors().map(|it| it.join("flags.make")).find(|it| it.exists());
        let mut inputs = sources.map(|it| entry.directory.join(it)).chain(flags);
        !inputs.all(|it| it.metadata().and_then(|it| it.modified()).is_ok_and(|it| it <= time))
    }

    /// The object that its command would write.
    pub(super) fn as_built(&self, timeout: Duration) -> Result<Vec<u8>, Error> {
        match &self.entry {
            Some(entry) => Ok(run_compiler(entry, timeout)?.bytes),
            None => Ok(self.compile()?.run_adding(&[])?.bytes),
        }
    }
}

/// The object and the messages of a command of any compiler, which writes none of the build's files.
pub(super) fn run_compiler(entry: &Entry, timeout: Duration) -> Result<Output, Error> {
    let scratch = tempfile::tempdir()?;
    let object = scratch.path().join("object");
    let mut kept = Entry { words: Vec::new(), ..entry.clone() };
    let mut words = entry.words.iter();
    while let Some(word) = words.next() {
        if OUTPUTS.contains(&&**word) {
            words.next();
        } else if !word.starts_with("-M") && !word.starts_with("-Wp,-M") {
            kept.words.push(word.clone());
        }
    }
    let words = kept.adding(&["-o".to_owned(), object.display().to_string()]).words;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(&entry.directory);
    let messages = process::run(command, b"", timeout)?.messages;
    Ok(Output { bytes: fs::read(object)?, messages })
}
