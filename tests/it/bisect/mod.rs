//! `mirkit bisect`, on programs that are really built and run.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod builds;
mod cargo;
mod compiles;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finished, Run, fixture, mirkit};

/// A folder with a copy of fixtures/bisect.
struct Sandbox(TempDir);

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("a b").tempdir().unwrap());
        Command::new("cp").arg("-r").arg(fixture("bisect/.")).arg(sandbox.0.path()).run().exits(0);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn run(&self, command: &mut Command) -> Finished {
        command.env_remove("CARGO_TARGET_DIR").env("CCACHE_DIR", self.path("ccache"));
        command.current_dir(&self.0).run()
    }

    fn shell(&self, line: &str) -> Finished {
        self.run(Command::new("sh").args(["-ec", line]))
    }

    /// `arguments` are split at spaces.
    fn bisect(&self, test: &str, arguments: &str) -> Finished {
        self.run(mirkit(["bisect", "--test", test]).args(arguments.split(' ')))
    }

    /// The JSON of a search that finds something.
    fn find(&self, test: &str, arguments: &str) -> Value {
        let done = self.bisect(test, &format!("--format json {arguments}")).exits(1);
        serde_json::from_str(&done.stdout).unwrap()
    }
}

fn place(found: &Value) -> [&str; 3] {
    ["file", "function", "pass"].map(|key| found[key].as_str().unwrap_or("null"))
}
