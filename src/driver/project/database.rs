//! Reading `compile_commands.json`, in the forms that CMake, Meson, Bear and `clang -MJ` write.

use std::fs;
use std::path::{self, Component, Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::Entry;
use crate::driver::llc::{Error, expand_response_files};
use crate::support::text::BOM;

const FILE_NAME: &str = "compile_commands.json";

/// Programs that run the command behind them.
const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "env"];

#[derive(Deserialize)]
struct Listed {
    directory: PathBuf,
    file: PathBuf,
    output: Option<PathBuf>,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The database's path and its entries, which have no names yet.
pub(super) fn read(build: &Path) -> Result<(PathBuf, Vec<Entry>), Error> {
    let path = if build.is_file() { build.to_owned() } else { build.join(FILE_NAME) };
    if !path.exists() {
        return Err(Error::environment(format!(
            "there is no {}. To get one:\n  \
             CMake: configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON\n  \
             Make:  make clean && bear -- make\n  \
             Cargo: `bisect` takes the folder with Cargo.toml. Give other commands a rustc command \
             after `--`; `cargo build -v` shows them",
            path.display()
        )));
    }
    let unreadable =
        |why: String| Error::environment(format!("cannot read {}: {why}", path.display()));
    let text = fs::read_to_string(&path).map_err(|it| unreadable(it.to_string()))?;
    let listed: Vec<Listed> = serde_json::from_str(text.trim_start_matches(BOM))
        .map_err(|it| unreadable(it.to_string()))?;
    // Editors like a link to the database in the sources' folder.
    let folder = path.canonicalize()?.with_file_name("");
    let entries = listed.into_iter().enumerate().map(|(index, listed)| {
        listed.entry(&folder).map_err(|why| unreadable(format!("entry {} {why}", index + 1)))
    });
    let entries = without_duplicates(entries.collect::<Result<_, _>>()?);
    Ok((path, entries))
}

impl Listed {
    fn entry(self, folder: &Path) -> Result<Entry, &'static str> {
        let directory = resolve(folder, &self.directory);
        let words = match (self.arguments, self.command) {
            (Some(words), _) => words,
            (None, Some(line)) => shlex::split(line.trim()).ok_or("has an unclosed quote")?,
            (None, None) => return Err("has neither `arguments` nor `command`"),
        };
        let mut words = expand_response_files(without_launchers(&words), &directory);
        let compiler = words.first_mut().ok_or("names no compiler")?;
        *compiler = program_in(&directory, compiler);
        // CMake's `output` starts from the top of the build, whatever `directory` is.
        let named = words.windows(2).rfind(|it| it[0] == "-o").map(|it| PathBuf::from(&it[1]));
        let output = named.or(self.output).map(|it| resolve(&directory, &it));
        let file = resolve(&directory, &self.file);
        Ok(Entry { name: String::new(), directory, file, output, words })
    }
}

/// `mirkit compile ... --` is one too, where the build has it as `CC`.
fn without_launchers(words: &[String]) -> &[String] {
    match (words, words.iter().position(|it| it == "--")) {
        ([first, rest @ ..], _) if is_launcher(first) => without_launchers(rest),
        ([_, second, ..], Some(end)) if second == "compile" => without_launchers(&words[end + 1..]),
        _ => words,
    }
}

/// Whether the word is a launcher, or a setting for one such as `CCACHE_DIR=/cache`.
fn is_launcher(word: &str) -> bool {
    let is_variable = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_variable(name))
        || Path::new(word).file_stem().is_some_and(|stem| LAUNCHERS.iter().any(|it| stem == *it))
}

/// The program as a shell in `directory` would find it.
pub(super) fn program_in(directory: &Path, program: &str) -> String {
    match program.contains(path::is_separator) {
        true => resolve(directory, program.as_ref()).display().to_string(),
        false => program.to_owned(),
    }
}

/// `path` from `directory`, without `.` or `..`. A link at its end stays: `clang++` is one.
fn resolve(directory: &Path, path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in directory.join(path).components() {
        if part == Component::ParentDir {
            if resolved.is_symlink() {
                resolved = resolved.canonicalize().unwrap_or(resolved);
            }
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    resolved
}

/// A database that is appended to lists an object again, and its last command is the current one.
/// Bear may also list the `-cc1` job that a listed command has started.
fn without_duplicates(mut entries: Vec<Entry>) -> Vec<Entry> {
    let is_job = |entry: &Entry| entry.words.get(1).is_some_and(|it| it == "-cc1");
    let driven: FxHashSet<_> =
        entries.iter().filter(|it| !is_job(it)).map(|it| it.file.clone()).collect();
    let mut seen = FxHashSet::default();
    entries.reverse();
    entries.retain(|entry| {
        let output = entry.output.as_ref().unwrap_or(&entry.directory);
        !(is_job(entry) && driven.contains(&entry.file))
            && seen.insert((entry.file.clone(), output.clone()))
    });
    entries.reverse();
    entries
}
