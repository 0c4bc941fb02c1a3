//! `passes`, `stop`, `resume` and `settings`, against the real llc and clang.

mod boundaries;
mod clang;
mod consent;
mod edits;
mod faults;
mod fields;
mod file;
mod outputs;
mod refusals;
mod settings;
mod short;
mod toolchain;
mod without_bridge;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finished, Run, fixture, llvm, mirkit, read};

const OBJECT: &str = "-O2 -relocation-model=pic -filetype=obj";
const CHECKPOINT: &str = "stop.mir";
const OUTPUT: &str = "out.o";

/// A folder in which one of the fixtures is compiled.
struct Desk {
    folder: TempDir,
    version: u8,
}

impl Desk {
    /// A folder that has the fixture as `in.ll`.
    fn with(name: &str) -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), version: 22 };
        desk.write("in.ll", read(fixture(&format!("compile/{name}"))));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run.
    fn script(&self, name: &str, lines: &str) {
        self.write(name, format!("#!/bin/sh\n{lines}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs a command, whose words are parted by spaces, in this folder.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.folder).run().exits(0).stdout
    }

    fn text(&self, name: &str) -> String {
        read(self.path(name))
    }

    /// mirkit in this folder, with arguments that are parted by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = mirkit(arguments.split_whitespace());
        command.current_dir(&self.folder).env("LLC", format!("llc-{}", self.version));
        command
    }

    fn mirkit(&self, arguments: &str) -> Finished {
        self.command(arguments).run()
    }

    #[track_caller]
    fn stop(&self, options: &str, flags: &str) -> Finished {
        self.mirkit(&format!("stop {options} in.ll -o {CHECKPOINT} -- {flags}")).exits(0)
    }

    fn resume(&self, options: &str) -> Finished {
        let _ = fs::remove_file(self.path(OUTPUT));
        self.mirkit(&format!("resume {CHECKPOINT} -o {OUTPUT} {options}"))
    }

    /// Asserts that resuming is refused, with these words and no output.
    #[track_caller]
    fn refusal(&self, options: &str, words: &str) -> String {
        let message = self.resume(options).exits(1).stderr;
        assert!(message.contains(words), "expected `{words}` in:\n{message}");
        assert!(!self.path(OUTPUT).exists());
        message
    }

    /// Replaces the last `old` in the checkpoint, and returns the line at which it started.
    #[track_caller]
    fn edit(&self, old: &str, new: &str) -> usize {
        let mut text = self.text(CHECKPOINT);
        let documents = &text[..text.find("# mirkit replay:").unwrap()];
        let at = documents.rfind(old).unwrap_or_else(|| panic!("no `{old}` in:\n{documents}"));
        text.replace_range(at..at + old.len(), new);
        self.write(CHECKPOINT, &text);
        text[..at].matches('\n').count() + 1
    }

    fn output(&self) -> Vec<u8> {
        self.bytes(OUTPUT)
    }

    /// What llc alone makes of `in.ll`.
    fn uninterrupted(&self, flags: &str) -> Vec<u8> {
        let mut llc = llvm("llc", self.version);
        llc.args(flags.split_whitespace()).args(["in.ll", "-o", "whole.o"]);
        llc.current_dir(&self.folder).run().exits(0);
        self.bytes("whole.o")
    }

    /// Links the output, and runs it.
    fn execute(&self) -> Finished {
        Command::new("g++")
            .args([OUTPUT, "-o", "program"])
            .current_dir(&self.folder)
            .run()
            .exits(0);
        Command::new(self.path("program")).run()
    }

    fn passes(&self, flags: &str) -> Vec<String> {
        let listing = self.mirkit(&format!("passes in.ll -- {flags}")).exits(0).stdout;
        listing.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
    }
}
