//! Keeps a rustc command away from the files of the build that it was copied from.

use std::fs;
use std::path::Path;

use crate::driver::llc::Error;

/// The options whose values can name something to write.
const OPTIONS: [&str; 7] = ["--out-dir", "--emit", "--print", "--codegen", "-o", "-C", "-Z"];

/// The settings of `-C` and `-Z` that name a folder to write in.
const FOLDERS: [&str; 7] = [
    "dump-mir-dir",
    "incremental",
    "metrics-dir",
    "remark-dir",
    "self-profile",
    "split-dwarf-out-dir",
    "temps-dir",
];

/// `words` with the lines of each `@FILE` in its place.
pub(super) fn with_argument_files(words: &[String]) -> Result<Vec<String>, Error> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(path) = word.strip_prefix('@') else {
            expanded.push(word.clone());
            continue;
        };
        let text = fs::read_to_string(path)
            .map_err(|error| Error::environment(format!("cannot read {path}: {error}")))?;
        expanded.extend(text.lines().map(str::to_owned));
    }
    Ok(expanded)
}

/// `arguments` with all their outputs in `folder`, and nothing linked.
///
/// An incremental build stays one, since that decides the codegen units. But it starts from nothing,
/// so that every function is compiled.
pub(super) fn diverted_to(folder: &Path, arguments: &[String]) -> Vec<String> {
    let (mut diverted, mut words) = (Vec::new(), arguments.iter());
    let (mut has_output, folder) = (false, folder.display());
    while let Some(word) = words.next() {
        let Some((switches, option, joined)) = split(word) else {
            diverted.push(word.clone());
            continue;
        };
        let value = joined.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
        let key = value.split('=').next().unwrap_or_default();
        has_output |= ["--out-dir", "-o"].contains(&option);
        let value = match option {
            "--out-dir" => folder.to_string(),
            "-o" => format!("{folder}/output"),
            "--emit" => {
                Vec::from_iter(value.split(',').filter_map(|it| it.split('=').next())).join(",")
            }
            "--print" => key.to_owned(),
            _ if FOLDERS.contains(&&*key.replace('_', "-")) => format!("{key}={folder}"),
            _ => value.to_owned(),
        };
        diverted.extend(switches.chars().map(|it| format!("-{it}")));
        diverted.extend([option.to_owned(), value]);
    }
    diverted.extend((!has_output).then(|| format!("--out-dir={folder}")));
    // The linker's flags can name files too.
    diverted.push("-Clinker=true".to_owned());
    diverted
}

/// One of the [`OPTIONS`] in `word`, with the switches before it and the value behind it, as in `-Oofile`.
fn split(word: &str) -> Option<(&str, &'static str, Option<&str>)> {
    let letters = word.strip_prefix('-')?;
    let rest = letters.trim_start_matches(['O', 'g', 'v']);
    let switches = &letters[..letters.len() - rest.len()];
    OPTIONS.into_iter().find_map(|option| match rest.strip_prefix(&option[1..])? {
        "" => Some((switches, option, None)),
        value if option.starts_with("--") => {
            Some((switches, option, Some(value.strip_prefix('=')?)))
        }
        value => Some((switches, option, Some(value))),
    })
}
