//! The folder in a build that holds all of one search's files.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::driver::llc::Error;

pub(super) const NAME: &str = ".mirkit-bisect";

/// It is locked while it is open, and deleted when it is dropped.
pub(super) struct Folder {
    path: PathBuf,
    handle: File,
}

impl Folder {
    /// If a search was killed there, `recover` gets its files before they are deleted.
    pub(super) fn open(parent: &Path, recover: fn(&Path)) -> Result<Self, Error> {
        let path = std::path::absolute(parent.join(NAME))?;
        let unusable =
            |cause| Error::environment(format!("cannot use {}: {cause}", path.display()));
        let handle =
            fs::create_dir_all(&path).and_then(|()| File::open(&path)).map_err(unusable)?;
        if let Err(TryLockError::WouldBlock) = handle.try_lock() {
            let why = format!("another `mirkit bisect` is at work in {}", parent.display());
            return Err(Error::environment(why));
        }
        recover(&path);
        for entry in fs::read_dir(&path).map_err(unusable)?.flatten() {
            let stale = entry.path();
            fs::remove_file(&stale).or_else(|_| fs::remove_dir_all(&stale)).map_err(unusable)?;
        }
        fs::write(path.join(".gitignore"), "*\n").map_err(unusable)?;
        Ok(Self { path, handle })
    }

    pub(super) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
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
        // The next search deletes what is left.
        let _ = fs::remove_dir_all(&self.path);
    }
}
