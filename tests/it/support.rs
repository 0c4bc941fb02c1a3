//! Running the real `mirkit` command and the real LLVM tools.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// What a finished program left behind.
#[derive(Debug)]
pub struct Finished {
    /// The exit status, or -1 after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}

pub trait Run {
    /// Runs to the end with `input` as standard input.
    fn run_on(&mut self, input: impl AsRef<[u8]>) -> Finished;

    fn run(&mut self) -> Finished {
        self.run_on("")
    }
}

impl Run for Command {
    fn run_on(&mut self, input: impl AsRef<[u8]>) -> Finished {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_ref()).unwrap();
        stdin.rewind().unwrap();
        let output = self.stdin(stdin).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        Finished {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// The `mirkit` command, run from the project's root without colour.
pub fn mirkit(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirkit"));
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR"));
    isolate(&mut command);
    command
}

/// Keeps the user's own llc, colours and cache away from the mirkit that `command` starts.
pub fn isolate(command: &mut Command) {
    command.env("NO_COLOR", "1").env_remove("LLC");
    command.env("MIRKIT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
}

/// `command`, run by a shell that has first run `setup`, such as a `ulimit`.
pub fn in_shell_after(setup: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("{setup}\nexec \"$0\" \"$@\"")]);
    shell.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    shell
}

/// A tool of one LLVM release, such as `llc-22`.
pub fn llvm(tool: &str, version: u8) -> Command {
    Command::new(format!("{tool}-{version}"))
}

/// The path of a file under `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Whether `new` has each field of `old`, with a value of the same type or null.
pub fn has_fields_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| has_fields_of(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            old.first().is_none_or(|old| has_fields_of(&new[0], old))
        }
        _ => new.is_null() || discriminant(new) == discriminant(old),
    }
}
