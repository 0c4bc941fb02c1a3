//! `passes`, `stop`, `resume` and `settings`, against the real llc.

mod boundaries;
mod edits;
mod faults;
mod file;
mod refusals;
mod settings;
mod without_bridge;

use std::fs;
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
        fs::read(self.path(OUTPUT)).unwrap()
    }

    /// What llc alone makes of `in.ll`.
    fn uninterrupted(&self, flags: &str) -> Vec<u8> {
        let mut llc = llvm("llc", self.version);
        llc.args(flags.split_whitespace()).args(["in.ll", "-o", "whole.o"]);
        llc.current_dir(&self.folder).run().exits(0);
        fs::read(self.path("whole.o")).unwrap()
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
