//! Running a tool so that it ends on time, and never outlives mirkit.

mod scratch;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// Why a tool gave no output.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot run {}: {cause}", program.display())]
    NotStarted { program: PathBuf, cause: io::Error },
    #[error("{tool} failed: {messages}")]
    Failed { tool: String, code: i32, messages: String },
    #[error("{tool} crashed ({how}){}{messages}", if messages.is_empty() { "" } else { ":\n" })]
    Crashed { tool: String, how: String, messages: String },
    #[error("{tool} timed out after {} s and was ended", limit.as_secs_f64())]
    Timeout { tool: String, limit: Duration },
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] io::Error),
}

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static COVERING: RefCell<Interruption> = RefCell::default();
}

/// A switch with which another thread ends one piece of work, and no other.
#[derive(Clone, Debug, Default)]
pub struct Interruption(Arc<AtomicBool>);

impl Interruption {
    /// Does `work` on this thread, under the switch.
    pub fn cover<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = COVERING.replace(self.clone());
        let result = work();
        COVERING.set(outer);
        result
    }

    /// Ends the tools that the work runs, and makes it fail.
    pub fn begin(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// The one that covers this thread, to hand to a thread that helps it.
    pub(crate) fn current() -> Self {
        COVERING.with_borrow(Self::clone)
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.0.load(Ordering::Relaxed) || IS_INTERRUPTED.load(Ordering::Relaxed)
    }
}

/// Ends every tool from now on, and makes its caller fail with [`Error::Interrupted`].
pub(crate) fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Whether this thread's work is to end.
pub(crate) fn is_interrupted() -> bool {
    COVERING.with_borrow(Interruption::has_begun)
}

/// Set where an interpreter hosts the command, since the process's executable is then not mirkit.
pub(crate) static LAUNCHER: OnceLock<PathBuf> = OnceLock::new();

/// The program that starts this same `mirkit` command again.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    LAUNCHER.get().cloned().map_or_else(std::env::current_exe, Ok)
}

/// The output of a successful run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its standard output.
    pub bytes: Vec<u8>,
    /// Its standard error: warnings, and whatever its flags asked for.
    pub messages: String,
}

/// Runs `command` to its end, with `input` as its standard input.
pub(crate) fn run(command: Command, input: &[u8], limit: Duration) -> Result<Output, Error> {
    Running::start(command, scratch::holding(input)?.into(), limit)?.finish()
}

/// Runs `command` with the streams that it has been given. If it fails, the error quotes `messages`.
pub(crate) fn run_attached(command: Command, messages: File, limit: Duration) -> Result<(), Error> {
    Running::spawn(command, tempfile::tempfile()?, messages, limit)?.finish().map(drop)
}

/// Starts the one kind of process that must outlive mirkit. Its input ends when mirkit does, however that is.
pub(crate) fn start_watchdog(mut command: Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()
}

/// Lets `command` take this process's place, with its streams, its signals and its exit status.
pub(crate) fn hand_over_to(mut command: Command) -> Error {
    #[cfg(unix)]
    let cause = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let cause = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(cause) => cause,
    };
    Error::NotStarted { program: command.get_program().into(), cause }
}

#[cfg(unix)]
pub(crate) type Socket = std::os::unix::net::UnixStream;

#[cfg(not(unix))]
pub(crate) type Socket = std::fs::File;

/// The far end is for a tool's standard input, on which it can then also answer.
#[cfg(unix)]
pub(crate) fn socket_pair() -> io::Result<(Socket, Stdio)> {
    let (near, far) = Socket::pair()?;
    Ok((near, std::os::fd::OwnedFd::from(far).into()))
}

#[cfg(not(unix))]
pub(crate) fn socket_pair() -> io::Result<(Socket, Stdio)> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "mirkit talks to a running tool only on Unix"))
}

/// A tool that has been started. Its output goes to files, so it never waits for a reader.
pub(crate) struct Running {
    tool: String,
    child: Child,
    group: Group,
    stdout: File,
    stderr: File,
    limit: Duration,
    abandoned: Arc<AtomicBool>,
    /// That of the thread which started it, since another may wait for it.
    interruption: Interruption,
}

impl Running {
    pub(crate) fn start(
        mut command: Command,
        input: Stdio,
        limit: Duration,
    ) -> Result<Self, Error> {
        let (stdout, stderr) = (scratch::holding(b"")?, scratch::with_room_for_a_message()?);
        command.stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        Self::spawn(command, stdout, stderr, limit)
    }

    /// Starts a tool whose standard error is too much to keep, and is read as it comes. See
    /// [`Error::saying`].
    pub(crate) fn start_piped(
        mut command: Command,
        limit: Duration,
    ) -> Result<(Self, io::PipeReader), Error> {
        let (stream, far_end) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(far_end);
        Ok((Self::spawn(command, scratch::holding(b"")?, scratch::holding(b"")?, limit)?, stream))
    }

    /// `command` has its streams already. Its output and messages are read from these two files.
    fn spawn(
        mut command: Command,
        stdout: File,
        stderr: File,
        limit: Duration,
    ) -> Result<Self, Error> {
        let program = Path::new(command.get_program()).to_owned();
        // Symbolising a stack trace takes seconds, and the trace is not shown.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let group = Group::around(&mut command)?;
        let child = command
            .spawn()
            .map_err(|cause| Error::NotStarted { program: program.clone(), cause })?;
        let tool = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (abandoned, interruption) = (Arc::default(), Interruption::current());
        Ok(Self { tool, child, group, stdout, stderr, limit, abandoned, interruption })
    }

    /// A switch that ends the tool as an interrupt would.
    pub(crate) fn abandoned(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.abandoned)
    }

    /// Waits for the tool's end, or brings it about.
    pub(crate) fn finish(self) -> Result<Output, Error> {
        const POLL: Duration = Duration::from_millis(50);
        let Self { tool, mut child, group, stdout, stderr, limit, abandoned, interruption } = self;
        let start = Instant::now();
        let (sender, ending) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait()));
        let status = loop {
            if let Ok(status) = ending.recv_timeout(POLL) {
                break status?;
            }
            let interrupted = interruption.has_begun() || abandoned.load(Ordering::Relaxed);
            if interrupted || start.elapsed() > limit {
                drop(group);
                let _ = ending.recv_timeout(10 * POLL);
                return Err(if interrupted {
                    Error::Interrupted
                } else {
                    Error::Timeout { tool, limit }
                });
            }
        };
        let messages = String::from_utf8_lossy(&scratch::messages(stderr)?).into_owned();
        if status.success() {
            return Ok(Output { bytes: scratch::contents(stdout)?, messages });
        }
        scratch::check_room(&messages)?;
        Err(failure(tool, status, &messages))
    }
}

fn failure(tool: String, status: ExitStatus, stderr: &str) -> Error {
    let error = match status.code() {
        Some(code) => Error::Failed { tool, code, messages: status.to_string() },
        None => Error::Crashed { tool, how: status.to_string(), messages: String::new() },
    };
    error.saying(stderr)
}

impl Error {
    /// A tool's failure, with what matters of its standard error if that is anything.
    pub(crate) fn saying(mut self, stderr: &str) -> Self {
        let is_noise = |line: &&str| {
            line.starts_with("PLEASE submit") || line.contains("\tProgram arguments:")
        };
        let lines =
            stderr.lines().take_while(|line| !line.starts_with("Stack dump without symbol"));
        let said = lines.filter(|line| !is_noise(line) && *line != "Stack dump:");
        let said = said.collect::<Vec<_>>().join("\n");
        if let Self::Failed { messages, .. } | Self::Crashed { messages, .. } = &mut self
            && !said.trim().is_empty()
        {
            said.trim().clone_into(messages);
        }
        self
    }
}

/// The words as a shell reads them back, with quotes only where they are needed.
pub(crate) fn shell_line(words: &[String]) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@".contains(c);
    let quoted = words.iter().map(|word| match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.clone(),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// A process group that dies when this is dropped, or when mirkit is killed.
///
/// Its leader waits for a line on a pipe from mirkit or for its end, and then kills the group. That
/// reaches what a wrapper script started too, and needs no signal handler.
struct Group(Option<Child>);

impl Group {
    #[cfg(unix)]
    fn around(member: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let leader = leader.spawn()?;
        member.process_group(leader.id().cast_signed());
        Ok(Self(Some(leader)))
    }

    #[cfg(not(unix))]
    fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self(None))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = &mut self.0 {
            // Closing the pipe is not enough where the host has forked, as `multiprocessing` does.
            let _ = leader.stdin.as_mut().map(|pipe| pipe.write_all(b"\n"));
            let _ = leader.wait();
        }
    }
}
