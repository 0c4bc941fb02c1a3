//! Runs the commands that the README and the manual show, and compares what they print.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use tempfile::TempDir;

use crate::support::{Run, isolate, read};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// A folder of links to mirkit and to the programs on `PATH`, in which LLVM's have only names such
/// as `clang-22`. That is all that Debian's packages of one release give.
fn programs() -> TempDir {
    let mut all = BTreeMap::from([("mirkit".into(), env!("CARGO_BIN_EXE_mirkit").into())]);
    let path = std::env::var_os("PATH").unwrap();
    let entries = std::env::split_paths(&path).flat_map(std::fs::read_dir).flatten();
    for entry in entries.map(Result::unwrap) {
        all.entry(entry.file_name()).or_insert(entry.path());
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, program) in &all {
        if !all.contains_key(OsStr::new(&format!("{}-22", name.display()))) {
            symlink(program, folder.path().join(name)).unwrap();
        }
    }
    folder
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Each command of a `console` block, with the lines under it.
fn exchanges(block: &str) -> Vec<(String, Vec<&str>)> {
    let mut all: Vec<(String, Vec<_>)> = Vec::new();
    for line in block.lines() {
        match (line.strip_prefix("$ "), all.last_mut()) {
            (Some(command), _) => all.push((command.to_owned(), Vec::new())),
            (None, Some((command, _))) if command.ends_with('\\') => {
                *command += &format!("\n{line}")
            }
            (None, Some((_, shown))) => shown.push(line),
            (None, None) => panic!("a `console` block must start with a command: {line}"),
        }
    }
    all
}

/// A line of three dots stands for any number of lines, and `; ...` for the rest of a line.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..]))
        }
        Some((line, rest)) => {
            let is_shown = |it: &&str| match line.strip_suffix("; ...") {
                Some(start) => it.starts_with(start),
                None => it.trim_end() == *line,
            };
            printed.first().is_some_and(is_shown) && fits(rest, &printed[1..])
        }
    }
}

/// The commands of a page that print something other than it shows.
fn untruths(page: &Path, programs: &Path) -> Vec<String> {
    let (text, folder) = (read(page), tempfile::tempdir().unwrap());
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&folder).env("PATH", programs);
        isolate(&mut shell);
        shell
    };
    shell(r#"cp -r "$0/fixtures" ."#).arg(PROJECT).run().exits(0);
    let sessions = blocks(&text).filter(|&(language, _)| language == "console");
    let wrong = sessions.flat_map(|(_, block)| exchanges(block)).filter_map(|(command, shown)| {
        let output = shell(&format!("exec 2>&1; {command}")).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        // Whichever test comes first has to wait for the bridge.
        let delays = ["note: building the bridge", "note: waiting while another mirkit builds"];
        let lines = printed.lines().filter(|it| !delays.iter().any(|note| it.starts_with(note)));
        let is_true =
            fits(&shown, &Vec::from_iter(lines)) && (output.status.success() || !shown.is_empty());
        (!is_true).then(|| format!("{}: $ {command}\n{printed}", page.display()))
    });
    wrong.collect()
}

fn pages() -> Vec<PathBuf> {
    let manual = std::fs::read_dir(Path::new(PROJECT).join("docs")).unwrap();
    let mut pages: Vec<PathBuf> = manual.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));
    pages.push(Path::new(PROJECT).join("README.md"));
    pages
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_command_prints_what_its_page_shows() {
    let (mut pages, programs) = (pages(), programs());
    pages.retain(|page| read(page).contains("```console"));
    assert!(pages.len() > 10, "these are too few: {pages:?}");
    let wrong: Vec<_> =
        pages.par_iter().flat_map_iter(|page| untruths(page, programs.path())).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_page_edits_in_place_as_only_gnu_sed_can() {
    for page in pages() {
        assert!(!read(&page).contains("sed -i "), "{}", page.display());
    }
}

#[test]
fn each_whole_program_is_a_file_that_is_compiled() {
    for (page, language, file) in [
        ("analysis", "rust", "examples/dead_code.rs"),
        ("passes", "rust", "examples/fence_loads.rs"),
        ("tutorial", "c", "fixtures/manual/fade.c"),
    ] {
        let page = read(format!("{PROJECT}/docs/{page}.md"));
        let (_, program) = blocks(&page).find(|block| block.0 == language).unwrap();
        assert!(read(format!("{PROJECT}/{file}")).trim_end().ends_with(program), "{program}");
    }
}
