//! Making `llc` and `FileCheck` mean to the user's test what they mean in a RUN line.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use tempfile::TempDir;

use crate::app::testing::runner::tools;
use crate::driver::llc::{Error, Llc};

/// A folder of scripts, each of which starts the program that it is named for.
pub(super) struct Shims {
    _folder: TempDir,
    /// The user's `PATH`, with that folder first.
    pub search_path: OsString,
}

impl Shims {
    pub(super) fn new(llc: &Llc) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("mirkit-tools-").tempdir()?;
        let own_path = env::var_os("PATH").unwrap_or_default();
        let helpers = tools::HELPERS.map(|name| Some((name, tools::find(name, || Some(llc))?)));
        for (name, program) in helpers.into_iter().flatten().chain([("llc", llc.path().into())]) {
            // A wrapper that calls `llc` in its turn must not come back here. `not llc` must.
            let restore = match name {
                "llc" => format!("PATH={} ", quoted(Path::new(&own_path))?),
                _ => String::new(),
            };
            let script = format!("#!/bin/sh\n{restore}exec {} \"$@\"\n", quoted(&program)?);
            let shim = folder.path().join(name);
            fs::write(&shim, script)?;
            #[cfg(unix)]
            fs::set_permissions(&shim, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        let folders = [folder.path().to_owned()].into_iter().chain(env::split_paths(&own_path));
        let search_path = env::join_paths(folders).map_err(Error::environment)?;
        Ok(Self { _folder: folder, search_path })
    }
}

/// A path as one word for `sh`.
pub(super) fn quoted(path: &Path) -> Result<String, Error> {
    Ok(shlex::try_quote(&path.to_string_lossy()).map_err(Error::environment)?.into_owned())
}
