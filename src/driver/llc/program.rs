//! Finding llc, or clang in its place, and the tools that belong with it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fmt};

use super::Error;
use crate::model::LlvmVersion;
use crate::support::process::{self, Output};

/// A program that has LLVM's code generator in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Llc,
    Clang,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Llc { "llc" } else { "clang" })
    }
}

impl Tool {
    /// The variable that names one.
    fn variable(self) -> &'static str {
        if self == Self::Llc { "LLC" } else { "CLANG" }
    }

    /// How the user names one.
    pub(super) fn how_to_name(self) -> &'static str {
        if self == Self::Llc { "with --llc or $LLC" } else { "after `--` or in $CLANG" }
    }
}

/// An llc that has answered for its version.
// Within mirkit, a clang can stand in for it.
#[derive(Clone, Debug)]
pub struct Llc {
    kind: Tool,
    path: PathBuf,
    version: LlvmVersion,
    release: String,
    host: String,
    timeout: Duration,
    help: OnceLock<String>,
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
        Self::find_tool(Tool::Llc, named, wanted, timeout)
    }

    pub(crate) fn find_tool(
        kind: Tool,
        named: Option<&Path>,
        wanted: Option<LlvmVersion>,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let from_variable = env::var_os(kind.variable()).filter(|name| !name.is_empty());
        if let Some(name) = named.or(from_variable.as_deref().map(Path::new)) {
            return Self::named(name, kind, timeout);
        }
        let at = |path| Self::at(path, kind, timeout);
        let numbered = |version| which::which(format!("{kind}-{version}")).ok();
        if let Some(path) = wanted.and_then(numbered) {
            return at(path);
        }
        let plain = which::which(kind.to_string()).ok().map(at);
        let newest = LlvmVersion::all().rev().find_map(|v| Some((v, numbered(v)?)));
        match (plain, newest) {
            (Some(Ok(plain)), Some((newest, _)))
                if plain.version >= newest || Some(plain.version) == wanted =>
            {
                Ok(plain)
            }
            (_, Some((_, path))) => at(path),
            (Some(plain), None) => plain,
            (None, None) => Err(Error::environment(format!(
                "cannot find {kind} on PATH. Install LLVM ({}-{} on Debian and Ubuntu), or name \
                 the program {}",
                if kind == Tool::Llc { "llvm" } else { "clang" },
                wanted.unwrap_or_default(),
                kind.how_to_name()
            ))),
        }
    }

    /// The llc on `PATH` that has that number in its name.
    pub(crate) fn of_release(version: LlvmVersion, timeout: Duration) -> Option<Self> {
        Self::named(format!("llc-{version}").as_ref(), Tool::Llc, timeout).ok()
    }

    /// The llc on `PATH` that has the highest number in its name.
    pub(super) fn newest(timeout: Duration) -> Option<Self> {
        LlvmVersion::all().rev().find_map(|version| Self::of_release(version, timeout))
    }

    pub(super) fn named(name: &Path, kind: Tool, timeout: Duration) -> Result<Self, Error> {
        let path = which::which(name).map_err(|_| {
            Error::environment(format!("cannot find {kind}: {} is not a program", name.display()))
        })?;
        Self::at(path, kind, timeout)
    }

    fn at(path: PathBuf, kind: Tool, timeout: Duration) -> Result<Self, Error> {
        const PROBE: Duration = Duration::from_secs(20);
        let unusable = |why: &dyn fmt::Display| {
            Error::environment(format!("{} is not a usable {kind}: {why}", path.display()))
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
        let label = if kind == Tool::Llc { "LLVM version " } else { "clang version " };
        let release = field(label).ok_or_else(|| unusable(&"it names no version"))?;
        let is_apples = banner.contains(&format!("Apple {label}"));
        let release = if is_apples { llvm_of_apple(release) } else { release.to_owned() };
        let version = release.parse().map_err(|why| unusable(&why))?;
        let host = match kind {
            Tool::Llc => [field("Default target:"), field("Host CPU:")]
                .map(Option::unwrap_or_default)
                .join(" "),
            Tool::Clang => {
                banner.lines().find(|line| line.contains(label)).unwrap_or("").to_owned()
            }
        };
        Ok(Self { kind, path, version, release, host, timeout, help: OnceLock::new() })
    }

    pub(crate) fn kind(&self) -> Tool {
        self.kind
    }

    /// The help for all of LLVM's options in it.
    pub(super) fn help(&self) -> Result<&str, Error> {
        if let Some(help) = self.help.get() {
            return Ok(help);
        }
        let prefix: &[_] = if self.kind == Tool::Clang { &["-cc1", "-mllvm"] } else { &[] };
        let help = self.run(prefix.iter().chain(&["--help-hidden"]), b"")?.bytes;
        Ok(self.help.get_or_init(|| String::from_utf8_lossy(&help).into_owned()))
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
    /// clang's jobs always do, so for it this is the line that tells one build from another.
    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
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

/// Each of Apple's versions that moved to another LLVM, with that LLVM's number.
const APPLE_RELEASES: [([u8; 3], u8); 8] = [
    ([13, 0, 0], 12),
    ([13, 1, 6], 13),
    ([14, 0, 0], 14),
    ([14, 0, 3], 15),
    ([15, 0, 0], 16),
    ([16, 0, 0], 17),
    ([17, 0, 0], 19),
    ([21, 0, 0], 21),
];

/// The release of LLVM in Apple's clang `version`. No llvm-config has this name for it, so no bridge
/// is built from another LLVM's headers.
fn llvm_of_apple(version: &str) -> String {
    let numbers: Vec<u8> = version.split('.').map_while(|it| it.parse().ok()).collect();
    let known = APPLE_RELEASES.iter().rfind(|(first, _)| first[..] <= numbers[..]);
    format!("{}.x (Apple's {version})", known.map_or(0, |&(_, llvm)| llvm))
}
