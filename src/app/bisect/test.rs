//! Running the user's commands.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::driver::llc::{Error, shell_line};
use crate::support::process::{self, Running};

/// So much of the end of a command's output is kept. A test that hangs may print without end.
const KEPT_BYTES: usize = 2000;
/// What clang, GCC and rustc say when the linker fails.
const LINK_FAILURES: [&str; 3] =
    ["linker command failed with", "ld returned 1 exit status", "linking with `"];
const BUILD_TOOLS: [&str; 9] =
    ["make", "gmake", "ninja", "samu", "meson", "cargo", "bazel", "--build", "--build-and-test"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Passed,
    Failed,
    Hung,
    /// The shell has found no such command.
    NotFound,
}

pub(super) struct Run {
    pub ending: Ending,
    pub time: Duration,
    /// The end of its output and messages.
    pub tail: String,
    pub has_failed_link: bool,
}

pub(super) type Environment = Vec<(String, OsString)>;

/// Runs a shell's `line` in the current folder, and ends all that it has started.
pub(super) fn run(line: &str, environment: Environment, limit: Duration) -> Result<Run, Error> {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("exec >&2\n{line}")).envs(environment);
    let start = Instant::now();
    let (running, mut stream) = Running::start_piped(shell, limit)?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut tail, mut chunk) = (Vec::new(), [0; 1 << 14]);
        let mut has_failed_link = false;
        while let Ok(length @ 1..) = stream.read(&mut chunk) {
            tail.extend(&chunk[..length]);
            let said = String::from_utf8_lossy(&tail);
            has_failed_link |= LINK_FAILURES.iter().any(|it| said.contains(it));
            tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
        }
        sender.send((tail, has_failed_link))
    });
    let ending = match running.finish() {
        Ok(_) => Ending::Passed,
        Err(process::Error::Failed { code: 127, .. }) => Ending::NotFound,
        Err(process::Error::Failed { .. } | process::Error::Crashed { .. }) => Ending::Failed,
        Err(process::Error::Timeout { .. }) => Ending::Hung,
        Err(other) => return Err(other.into()),
    };
    let time = start.elapsed();
    // A server that the test has started, such as sccache's, may keep the pipe open.
    let (tail, has_failed_link) =
        receiver.recv_timeout(Duration::from_millis(200)).unwrap_or_default();
    let tail = String::from_utf8_lossy(&tail).trim().to_owned();
    // A program may exit with the shell's status too.
    let is_own_status = ending == Ending::NotFound && !tail.contains("sh: ");
    Ok(Run {
        ending: if is_own_status { Ending::Failed } else { ending },
        time,
        tail,
        has_failed_link,
    })
}

pub(super) fn names_build_tool(test: &str) -> bool {
    let words = test.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
    words.map(|it| it.rsplit('/').next().unwrap_or(it)).any(|it| BUILD_TOOLS.contains(&it))
}

/// The command that brings the build in `folder` up to date.
pub(super) fn guess_build(folder: &Path) -> Option<String> {
    let tools = [
        ("CMakeCache.txt", "cmake --build"),
        ("build.ninja", "ninja -C"),
        ("GNUmakefile", "make -C"),
        ("makefile", "make -C"),
        ("Makefile", "make -C"),
    ];
    let (_, tool) = tools.iter().find(|(file, _)| folder.join(file).exists())?;
    Some(format!("{tool} {}", shell_line(&[folder.display().to_string()])))
}
