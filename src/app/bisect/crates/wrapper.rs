//! mirkit as Cargo's `RUSTC_WRAPPER`.
//!
//! Each crate takes more flags from a variable of its own. The wrapper adds that variable to the
//! crate's dependency file, so Cargo itself compiles the crate again whenever the flags change.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::app::bisect::gate;
use crate::driver::llc::Error;
use crate::support::{process, sort};

const VARIABLE_DEPENDENCY: &str = "# env-dep:";

/// One command of rustc.
#[derive(Serialize, Deserialize)]
pub(super) struct Crate {
    /// The same in every build, and unlike any other crate's.
    pub id: String,
    pub name: String,
    /// Its `lib.rs` or the like.
    pub root: PathBuf,
    pub directory: PathBuf,
    /// The variables that its source reads, as `NAME=VALUE`.
    pub variables: Vec<String>,
    pub words: Vec<String>,
}

impl Crate {
    /// `None` for a question to rustc, or a compile without optimisation.
    fn of(words: &[String]) -> io::Result<Option<Self>> {
        let level =
            setting(words, "opt-level=").or(words.iter().any(|it| it == "-O").then_some("3"));
        let root = words.iter().find(|it| it.ends_with(".rs"));
        let (Some(root), Some(_)) = (root.map(PathBuf::from), level.filter(|it| *it != "0")) else {
            return Ok(None);
        };
        let stem = root.file_stem().unwrap_or_default().to_string_lossy();
        let name = value(words, "--crate-name").unwrap_or(&stem).to_owned();
        let identity = format!("{name}{}", setting(words, "extra-filename=").unwrap_or_default());
        let id = format!("{:016X}", xxh3_64(identity.as_bytes()));
        let (directory, words) = (env::current_dir()?, words.to_vec());
        Ok(Some(Self { id, name, root, directory, variables: Vec::new(), words }))
    }

    /// The variable that has its additional flags.
    pub(super) fn variable(&self) -> String {
        format!("MIRKIT_BISECT_{}", self.id)
    }

    /// The file in `folder` that has the messages of its latest compile.
    pub(super) fn messages(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.messages", self.id))
    }

    /// All that have been compiled through the wrapper, by name.
    pub(super) fn read_all(folder: &Path) -> io::Result<Vec<Self>> {
        let mut crates = Vec::<Self>::new();
        for path in fs::read_dir(folder)?.flatten().map(|it| it.path()) {
            if path.extension().is_some_and(|it| it == "crate") {
                crates.push(serde_json::from_slice(&fs::read(path)?)?);
            }
        }
        sort::by_key(&mut crates, |it| (it.name.clone(), it.id.clone()));
        Ok(crates)
    }

    fn declare_dependency(&mut self, flags: Option<&str>) -> io::Result<()> {
        let suffix = setting(&self.words, "extra-filename=").unwrap_or_default();
        let folder = value(&self.words, "--out-dir").filter(|_| env::var_os("CARGO").is_some());
        let path = folder.map(|it| Path::new(it).join(format!("{}{suffix}.d", self.name)));
        let Some(path) = path.filter(|it| it.exists()) else { return Ok(()) };
        let text = fs::read_to_string(&path)?;
        let read =
            text.lines().filter_map(|it| it.strip_prefix(VARIABLE_DEPENDENCY)?.split_once('='));
        self.variables =
            read.filter_map(|(name, _)| Some(format!("{name}={}", env::var(name).ok()?))).collect();
        let flags = flags.map(|it| format!("={}", it.replace('\\', "\\\\"))).unwrap_or_default();
        fs::write(path, format!("{text}\n{VARIABLE_DEPENDENCY}{}{flags}\n", self.variable()))
    }
}

/// Runs the command `words` for the search whose files are in `folder`. Returns whether it succeeded.
pub(crate) fn wrap_rustc(folder: &Path, words: &[String]) -> Result<bool, Error> {
    let mut command = Command::new("env");
    command.args(words);
    let Some(mut unit) = Crate::of(words)? else { return succeeds(command) };
    let flags = env::var(unit.variable()).ok();
    command.args(flags.iter().filter_map(|it| shlex::split(it)).flatten());
    command.stderr(File::create(unit.messages(folder))?);
    let has_succeeded = succeeds(command)?;
    for line in BufReader::new(File::open(unit.messages(folder))?).split(b'\n') {
        let line = [&line?[..], b"\n"].concat();
        if !gate::is_listing(&line) {
            io::stderr().write_all(&line)?;
        }
    }
    if has_succeeded {
        unit.declare_dependency(flags.as_deref())?;
        fs::write(
            folder.join(format!("{}.crate", unit.id)),
            serde_json::to_vec(&unit).map_err(io::Error::from)?,
        )?;
    }
    Ok(has_succeeded)
}

/// The trial that has started the wrapper has the time limit.
fn succeeds(command: Command) -> Result<bool, Error> {
    match process::run_attached(command, tempfile::tempfile()?, Duration::MAX) {
        Err(process::Error::Failed { .. }) => Ok(false),
        ending => Ok(ending.map(|()| true)?),
    }
}

fn value<'w>(words: &'w [String], option: &str) -> Option<&'w str> {
    words.windows(2).find(|pair| pair[0] == option).map(|pair| &*pair[1])
}

/// The last value of a setting of `-C`, whose `name` ends in `=`.
fn setting<'w>(words: &'w [String], name: &str) -> Option<&'w str> {
    words.iter().rev().find_map(|it| it.strip_prefix("-C").unwrap_or(it).strip_prefix(name))
}
