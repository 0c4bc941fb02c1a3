//! Finding llc and the tools that belong with it.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::Error;
use crate::model::LlvmVersion;
use crate::support::process::{self, Output};

/// An llc that has answered for its version.
#[derive(Clone, Debug)]
pub struct Llc {
    path: PathBuf,
    version: LlvmVersion,
    release: String,
    host: String,
    timeout: Duration,
}

impl Llc {
    /// How long a run may take unless the user says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

    /// The llc that is `named`, else `$LLC`, else the best on `PATH`: one of the `wanted`
    /// version, else the newest.
    ///
    /// Each run of it, or of a tool beside it, is ended after `timeout`.
    pub fn find(
        named: Option<&Path>,
        wanted: Option<LlvmVersion>,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let from_variable = env::var_os("LLC").filter(|name| !name.is_empty()).map(PathBuf::from);
        if let Some(name) = named.or(from_variable.as_deref()) {
            let path = which::which(name).map_err(|_| {
                let name = name.display();
                Error::environment(format!("cannot find llc: {name} is not a program"))
            })?;
            return Self::at(path, timeout);
        }
        let numbered = |version| which::which(format!("llc-{version}")).ok();
        if let Some(path) = wanted.and_then(numbered) {
            return Self::at(path, timeout);
        }
        let plain = which::which("llc").ok().map(|path| Self::at(path, timeout));
        let newest = LlvmVersion::all().rev().find_map(|v| Some((v, numbered(v)?)));
        match (plain, newest) {
            (Some(Ok(plain)), Some((newest, _)))
                if plain.version >= newest || Some(plain.version) == wanted =>
            {
                Ok(plain)
            }
            (_, Some((_, path))) => Self::at(path, timeout),
            (Some(plain), None) => plain,
            (None, None) => Err(Error::environment(format!(
                "cannot find llc on PATH. Install LLVM (llvm-{} on Debian and Ubuntu), or name \
                 the program with --llc or $LLC",
                wanted.unwrap_or_default()
            ))),
        }
    }

    fn at(path: PathBuf, timeout: Duration) -> Result<Self, Error> {
        const PROBE: Duration = Duration::from_secs(20);
        let unusable = |why: &dyn std::fmt::Display| {
            Error::environment(format!("{} is not a usable llc: {why}", path.display()))
        };
        let mut command = Command::new(&path);
        command.arg("--version");
        let banner = match process::run(command, b"", timeout.min(PROBE)).map_err(Error::from) {
            Ok(output) => String::from_utf8_lossy(&output.bytes).into_owned(),
            Err(failed @ Error::Failed { .. }) => return Err(unusable(&failed)),
            Err(other) => return Err(other),
        };
        let field = |label| {
            let (_, rest) = banner.split_once(label)?;
            rest.split_whitespace().next()
        };
        let release = field("LLVM version ").ok_or_else(|| unusable(&"it names no version"))?;
        let version = release.parse().map_err(|why| unusable(&why))?;
        let host = [field("Default target:"), field("Host CPU:")].map(Option::unwrap_or_default);
        Ok(Self { version, release: release.to_owned(), host: host.join(" "), path, timeout })
    }

    /// Where the program is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its major version.
    pub fn version(&self) -> LlvmVersion {
        self.version
    }

    /// Its full version, such as `22.1.8`.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// Its default triple and its host's CPU, which a compile depends on unless it names its own.
    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Runs llc with `input` as its standard input.
    pub(crate) fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Output, Error> {
        let mut command = Command::new(&self.path);
        command.args(arguments);
        Ok(process::run(command, input, self.timeout)?)
    }

    /// Runs another tool of the same LLVM, such as `llvm-link`.
    pub(crate) fn run_tool(
        &self,
        name: &str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Output, Error> {
        let mut command = Command::new(self.tool(name)?);
        command.args(arguments);
        Ok(process::run(command, input, self.timeout)?)
    }

    /// The tool `name` of the same LLVM: beside the real llc, or on `PATH` with its number.
    pub(crate) fn tool(&self, name: &str) -> Result<PathBuf, Error> {
        let numbered = format!("{name}-{}", self.version);
        let real = self.path.canonicalize()?;
        let places = [real.with_file_name(&numbered), real.with_file_name(name), numbered.into()];
        places.iter().find_map(|place| which::which(place).ok()).ok_or_else(|| {
            Error::environment(format!(
                "cannot find {name} beside {}. Install llvm-{} (Debian, Ubuntu) or its equivalent",
                self.path.display(),
                self.version
            ))
        })
    }
}
