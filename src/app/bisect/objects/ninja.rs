//! Asking Ninja what it makes of an object.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::driver::llc::Error;
use crate::support::process;

/// So many targets fit on any command line.
const BATCH: usize = 500;

/// The files that the build in `root` makes straight from each of `objects`, or through phony
/// targets. An object that Ninja does not build there has no entry.
pub(super) fn consumers(
    root: &Path,
    objects: &[&Path],
    timeout: Duration,
) -> Result<FxHashMap<PathBuf, Vec<PathBuf>>, Error> {
    let mut found = FxHashMap::default();
    if !root.join("build.ninja").exists() || !root.join(".ninja_log").exists() {
        return Ok(found);
    }
    let program = program(root);
    let ask = |question: &[&str]| -> Result<String, Error> {
        let mut command = Command::new(&program);
        command.current_dir(root).arg("-t").args(question);
        Ok(String::from_utf8_lossy(&process::run(command, b"", timeout)?.bytes).into_owned())
    };
    let listing = ask(&["targets", "all"])?;
    let rules: FxHashMap<_, _> = listing.lines().filter_map(|it| it.rsplit_once(": ")).collect();
    let is_phony = |target: &str| rules.get(target) == Some(&"phony");
    let wanted: FxHashSet<_> = objects.iter().copied().collect();
    let built =
        rules.keys().copied().filter(|it| wanted.contains(&*root.join(it)) && !is_phony(it));
    let built = Vec::from_iter(built);

    let mut outputs = FxHashMap::<String, Vec<String>>::default();
    let mut unasked = Vec::from_iter(built.iter().map(|it| it.to_string()));
    while !unasked.is_empty() {
        for batch in unasked.chunks(BATCH) {
            let question = ["query"].into_iter().chain(batch.iter().map(String::as_str));
            outputs.extend(read_outputs(&ask(&Vec::from_iter(question))?));
        }
        let next = outputs.values().flatten().filter(|it| is_phony(it));
        let next: FxHashSet<_> = next.filter(|it| !outputs.contains_key(*it)).cloned().collect();
        unasked = Vec::from_iter(next);
    }
    for object in built {
        let (mut files, mut pending, mut seen) = (Vec::new(), vec![object], FxHashSet::default());
        while let Some(target) = pending.pop() {
            for output in outputs.get(target).into_iter().flatten().filter(|it| seen.insert(*it)) {
                match is_phony(output) {
                    true => pending.push(output),
                    false => files.push(root.join(output)),
                }
            }
        }
        found.insert(root.join(object), files);
    }
    Ok(found)
}

/// Has Ninja make those of its `consumers` in `root`.
pub(super) fn build(root: &Path, files: &[&PathBuf], timeout: Duration) -> Result<(), Error> {
    for batch in files.chunks(BATCH) {
        let mut command = Command::new(program(root));
        command.current_dir(root).args(batch.iter().map(|it| it.strip_prefix(root).unwrap_or(it)));
        process::run(command, b"", timeout)?;
    }
    Ok(())
}

fn program(root: &Path) -> String {
    let cache = fs::read_to_string(root.join("CMakeCache.txt")).unwrap_or_default();
    let configured = cache.lines().find_map(|it| it.strip_prefix("CMAKE_MAKE_PROGRAM:"));
    configured.and_then(|it| it.split_once('=')).map_or("ninja", |it| it.1).to_owned()
}

/// Each target of the answer to `-t query`, with the entries under its `outputs:`.
fn read_outputs(answer: &str) -> Vec<(String, Vec<String>)> {
    let (mut targets, mut is_in_outputs) = (Vec::<(String, Vec<String>)>::new(), false);
    for line in answer.lines() {
        match (line.strip_prefix("    "), targets.last_mut()) {
            (Some(output), Some((_, outputs))) if is_in_outputs => outputs.push(output.to_owned()),
            (Some(_), _) => {}
            (None, _) if line.starts_with(' ') => is_in_outputs = line == "  outputs:",
            (None, _) => targets.extend(line.strip_suffix(':').map(|it| (it.to_owned(), vec![]))),
        }
    }
    targets
}
