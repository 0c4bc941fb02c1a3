//! Runs the commands that the README and the manual show, and compares what they print.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use tempfile::TempDir;

use crate::support::{Run, isolate, read};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// Someone with an empty folder, and with mirkit and LLVM 22 under their plain names.
struct Reader {
    programs: TempDir,
    folder: TempDir,
}

impl Reader {
    fn new() -> Self {
        let (programs, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        symlink(env!("CARGO_BIN_EXE_mirkit"), programs.path().join("mirkit")).unwrap();
        for tool in ["clang", "llc"] {
            let program = which::which(format!("{tool}-22")).unwrap();
            symlink(program, programs.path().join(tool)).unwrap();
        }
        Self { programs, folder }
    }

    fn shell(&self, script: &str) -> Command {
        let path = format!("{}:{}", self.programs.path().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.folder).env("PATH", path);
        isolate(&mut shell);
        shell.envs([("GIT_AUTHOR_NAME", "Test"), ("GIT_COMMITTER_NAME", "Test")]);
        shell.envs([("EMAIL", "test@example.com"), ("GIT_CONFIG_GLOBAL", "/dev/null")]);
        shell
    }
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

/// A line of three dots stands for any number of lines.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..]))
        }
        Some((line, rest)) => {
            printed.first().is_some_and(|it| it.trim_end() == *line) && fits(rest, &printed[1..])
        }
    }
}

/// The commands of a page that print something other than it shows.
fn untruths(page: &Path) -> Vec<String> {
    let (text, reader) = (read(page), Reader::new());
    reader.shell(r#"cp -r "$0/fixtures" ."#).arg(PROJECT).run().exits(0);
    let sessions = blocks(&text).filter(|&(language, _)| language == "console");
    let wrong = sessions.flat_map(|(_, block)| exchanges(block)).filter_map(|(command, shown)| {
        let output = reader.shell(&format!("exec 2>&1; {command}")).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        // Whichever test comes first has to wait for the bridge.
        let lines = printed.lines().filter(|it| !it.starts_with("note: building the bridge"));
        let is_true =
            fits(&shown, &Vec::from_iter(lines)) && (output.status.success() || !shown.is_empty());
        (!is_true).then(|| format!("{}: $ {command}\n{printed}", page.display()))
    });
    wrong.collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_command_prints_what_its_page_shows() {
    let manual = std::fs::read_dir(Path::new(PROJECT).join("docs")).unwrap();
    let mut pages: Vec<PathBuf> = manual.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));
    pages.push(Path::new(PROJECT).join("README.md"));
    pages.retain(|page| read(page).contains("```console"));
    assert!(pages.len() > 10, "these are too few: {pages:?}");
    let wrong: Vec<_> = pages.par_iter().flat_map_iter(|page| untruths(page)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_tutorial_does_what_it_says() {
    let (page, reader) = (read(Path::new(PROJECT).join("docs/tutorial.md")), Reader::new());
    let mut printed = String::new();
    for block in blocks(&page) {
        match block {
            ("sh", script) => printed = reader.shell(script).run().exits(0).stdout,
            ("text", expected) => assert_eq!(printed, format!("{expected}\n")),
            (language, _) => panic!("a block of `{language}` would go unchecked"),
        }
    }
    let committed = reader.shell("git ls-tree -r --name-only HEAD").run().exits(0).stdout;
    assert_eq!(committed, "tests/pair-loads.mir\ntests/pair-loads.mir.snap\n");
}

#[test]
fn each_whole_program_is_one_of_the_examples() {
    for (page, example) in [("analysis", "dead_code"), ("passes", "fence_loads")] {
        let page = read(format!("{PROJECT}/docs/{page}.md"));
        let (_, program) = blocks(&page).find(|&(language, _)| language == "rust").unwrap();
        let example = read(format!("{PROJECT}/examples/{example}.rs"));
        assert!(example.trim_end().ends_with(program), "{program}");
    }
}
