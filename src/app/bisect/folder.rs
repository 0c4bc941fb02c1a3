//! The folder in a build that holds all of one search's files.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use crate::driver::llc::Error;
use crate::support::process;

const NAME: &str = ".mirkit-bisect";
/// That of FAT.
const COARSEST_TICK: Duration = Duration::from_secs(2);
/// How long to wait for the watchdog of a search that has just been killed.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// It is locked while it is open, and deleted when it is dropped.
pub(super) struct Folder {
    path: PathBuf,
    handle: File,
    watchdog: Option<Child>,
}

impl Folder {
    /// If a search was killed there, `recover` gets its files before they are deleted.
    pub(super) fn open(parent: &Path, recover: fn(&Path)) -> Result<Self, Error> {
        let path = std::path::absolute(parent.join(NAME))?;
        let unusable =
            |cause| Error::environment(format!("cannot use {}: {cause}", path.display()));
        let patience = Instant::now() + LOCK_PATIENCE;
        let handle = loop {
            let handle =
                fs::create_dir_all(&path).and_then(|()| File::open(&path)).map_err(unusable)?;
            if !matches!(handle.try_lock(), Err(TryLockError::WouldBlock)) {
                break handle;
            }
            if Instant::now() > patience {
                let why = format!("another `mirkit bisect` is at work in {}", parent.display());
                return Err(Error::environment(why));
            }
            thread::sleep(LOCK_PATIENCE / 50);
        };
        recover(&path);
        for entry in fs::read_dir(&path).map_err(unusable)?.flatten() {
            let stale = entry.path();
            fs::remove_file(&stale).or_else(|_| fs::remove_dir_all(&stale)).map_err(unusable)?;
        }
        fs::write(path.join(".gitignore"), "*\n").map_err(unusable)?;
        Ok(Self { path, handle, watchdog: None })
    }

    /// Starts a shell that has the build recovered as soon as this process is killed. Dangling links
    /// are not enough: Make does not miss a `.SECONDARY` object, and GNU as cannot write over one.
    pub(super) fn watched(mut self) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        // Its command line does not name mirkit, so whatever kills that by name spares it.
        shell.args(["-c", r#"read line; exec "$PROGRAM" bisect --recover "$BUILD""#]);
        shell.env("PROGRAM", process::own_program()?).env("BUILD", self.path.with_file_name(""));
        self.watchdog = Some(process::start_watchdog(shell)?);
        Ok(self)
    }

    pub(super) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// A time later than that of any file so far, by the clock and the grain of the file system.
    pub(super) fn next_tick(&self) -> io::Result<SystemTime> {
        let probe = self.join("clock");
        let now = || fs::write(&probe, " ").and_then(|()| probe.metadata()?.modified());
        let (start, patience) = (now()?, Instant::now() + COARSEST_TICK);
        loop {
            thread::sleep(Duration::from_millis(1));
            let time = now()?;
            if time > start || Instant::now() > patience {
                return Ok(time);
            }
        }
    }

    /// A path to that file for other programs. Where there is `/proc`, it ends with this process.
    pub(super) fn while_alive(&self, name: &str) -> PathBuf {
        #[cfg(unix)]
        {
            use std::os::fd::AsRawFd;

            let (process, handle) = (std::process::id(), self.handle.as_raw_fd());
            let path = PathBuf::from(format!("/proc/{process}/fd/{handle}/{name}"));
            if path.exists() {
                return path;
            }
        }
        self.join(name)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
        // The next search deletes what is left.
        let _ = fs::remove_dir_all(&self.path);
    }
}
