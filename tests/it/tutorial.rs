//! Runs docs/tutorial.md: each `sh` block must succeed, and print the `text` block after it.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, read};

#[test]
#[ignore = "needs LLVM 22"]
fn the_tutorial_does_what_it_says() {
    let (programs, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    symlink(env!("CARGO_BIN_EXE_mirkit"), programs.path().join("mirkit")).unwrap();
    for tool in ["clang", "llc"] {
        symlink(which::which(format!("{tool}-22")).unwrap(), programs.path().join(tool)).unwrap();
    }
    let path = format!("{}:{}", programs.path().display(), std::env::var("PATH").unwrap());

    let page = read(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tutorial.md"));
    let mut printed = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => {
                let mut shell = Command::new("sh");
                shell.args(["-ec", script]).current_dir(&folder).env_clear().env("PATH", &path);
                shell.env("HOME", programs.path()).env("EMAIL", "test@example.com");
                shell.envs([("GIT_AUTHOR_NAME", "Test"), ("GIT_COMMITTER_NAME", "Test")]);
                printed = shell.run().exits(0).stdout;
            }
            ("text", expected) => assert_eq!(printed, expected),
            (language, _) => panic!("a block of `{language}` would go unchecked"),
        }
    }
    let mut git = Command::new("git");
    let committed = git.args(["ls-tree", "-r", "--name-only", "HEAD"]).current_dir(&folder).run();
    assert_eq!(committed.exits(0).stdout, "tests/pair-loads.mir\ntests/pair-loads.mir.snap\n");
}
