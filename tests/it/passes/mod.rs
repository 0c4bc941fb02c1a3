//! Passes: on a file, inside a compile, from plugins and from C.

mod builder;
mod built_in;
mod c_library;
mod compile;
mod dead_code;
mod opt;
mod plugins;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Finished, Run, mirkit};

const UNTIDY: &str = "fixtures/passes/untidy.mir";
const PROGRAM: &str = "fixtures/compile/program.ll";
const PROGRAM_PRINTS: &str = "a=1111 b=2222 path=2 calls=0\n";
const OBJECT: [&str; 2] = ["-relocation-model=pic", "-filetype=obj"];

fn opt(passes: &str, more: &[&str]) -> Command {
    mirkit(["opt", "--passes", passes].iter().chain(more))
}

/// Any program, run from the project's root with LLVM 22.
fn program(path: impl AsRef<Path>) -> Command {
    let mut command = Command::new(path.as_ref());
    command.current_dir(env!("CARGO_MANIFEST_DIR")).env("LLC", "llc-22");
    command
}

/// Links an object, runs it and returns what it prints.
fn execute(object: &Path) -> String {
    let linked = object.with_extension("exe");
    program("cc").arg(object).arg("-o").arg(&linked).run().exits(0);
    program(linked).run().exits(0).stdout
}

/// A library or an example of the workspace. `cargo test` does not build these, so this does, once.
fn built(name: &str) -> PathBuf {
    static FOLDER: LazyLock<&Path> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_BIN_EXE_mirkit")).parent().unwrap();
        let mut cargo = program(env!("CARGO"));
        cargo.args(["build", "--workspace", "--exclude", "mirkit-python", "--lib", "--examples"]);
        // With the same settings as this test, mirkit itself need not be built again.
        cargo.args(cfg!(feature = "machine-bye").then_some("--all-features"));
        cargo.args(folder.ends_with("release").then_some("--release"));
        cargo.arg("--target-dir").arg(folder.parent().unwrap()).run().exits(0);
        folder
    });
    FOLDER.join(name)
}

fn shared_library(name: &str) -> PathBuf {
    built(&format!("lib{name}{}", std::env::consts::DLL_SUFFIX))
}

/// Builds a C file, and returns where the result is.
fn cc(source: &str, name: &str, flags: &[&str]) -> PathBuf {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut cc = program("cc");
    cc.args(["-Wall", "-Wextra", "-Werror", source, "-o"]).arg(&output).args(flags).run().exits(0);
    output
}

impl Finished {
    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "expected `{words}` in:\n{}", self.stderr);
        self
    }
}
