//! Compiling mirkit's own C++ against an installed LLVM.

use std::env;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::model::LlvmVersion;
use crate::support::process;

const ANSWER_TIME: Duration = Duration::from_secs(60);
const BUILD_TIME: Duration = Duration::from_secs(30 * 60);
const LLC_COMPONENTS: &[&str] = &["all-targets", "asmparser", "codegen", "mirparser"];

/// Why C++ could not be built against an LLVM.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ToolchainError {
    #[error("cannot run {}: {cause}. It comes with LLVM (on Debian, llvm-N)", .program.display())]
    NoLlvmConfig { program: PathBuf, cause: io::Error },
    #[error("asked for `{question}`, {cause}")]
    NoAnswer { question: String, cause: process::Error },
    #[error("{} is not the llvm-config of LLVM {} or later", .0.display(), LlvmVersion::OLDEST)]
    Unsupported(PathBuf),
    #[error(
        "the headers of LLVM {version} are not in {folder}. Install llvm-{version}-dev (Debian, \
         Ubuntu), llvm-devel (Fedora) or llvmdev (conda-forge)"
    )]
    NoHeaders { version: LlvmVersion, folder: String },
    #[error("cannot run the C++ compiler `{program}`: {cause}. Install g++, or name one in $CXX")]
    NoCompiler { program: String, cause: which::Error },
    #[error("cannot build against LLVM {version}: {cause}")]
    Compiler { version: LlvmVersion, cause: process::Error },
    #[error("cannot write C++ sources to a temporary folder: {0}")]
    Sources(#[from] io::Error),
}

/// What to build.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Artifact {
    /// An executable, linked with LLVM.
    Program,
    /// A shared library, which finds LLVM's symbols in the program that loads it.
    Plugin,
}

/// An LLVM installation, as its `llvm-config` describes it.
#[derive(Debug)]
pub(crate) struct Toolchain {
    llvm_config: PathBuf,
    version: LlvmVersion,
}

impl Toolchain {
    pub(crate) fn of(llvm_config: &Path) -> Result<Self, ToolchainError> {
        let version = ask(llvm_config, &["--version"])?.parse();
        let version = version.map_err(|_| ToolchainError::Unsupported(llvm_config.to_owned()))?;
        Ok(Self { llvm_config: llvm_config.to_owned(), version })
    }

    pub(crate) fn version(&self) -> LlvmVersion {
        self.version
    }

    /// What `llvm-config` prints for these options, trimmed.
    pub(crate) fn ask(&self, options: &[&str]) -> Result<String, ToolchainError> {
        ask(&self.llvm_config, options)
    }

    /// The same as words. llvm-config leaves the spaces in its own folders' names unquoted.
    fn flags(&self, options: &[&str]) -> Result<Vec<String>, ToolchainError> {
        const INNER_SPACE: &str = "\0";
        let mut line = self.ask(options)?.replace('"', "");
        for folder in self.ask(&["--includedir", "--libdir", "--prefix"])?.lines() {
            let folder = folder.trim_matches('"');
            line = line.replace(folder, &folder.replace(' ', INNER_SPACE));
        }
        Ok(line.split_whitespace().map(|word| word.replace(INNER_SPACE, " ")).collect())
    }

    /// Builds `sources`, each a file name and its text, into `output` with `$CXX` or `c++`.
    ///
    /// Files whose names do not end in `.cpp` are there to be included.
    pub(crate) fn build(
        &self,
        artifact: Artifact,
        sources: &[(&str, &str)],
        output: &Path,
    ) -> Result<(), ToolchainError> {
        let mut arguments = vec!["-o".into(), std::path::absolute(output)?.into_os_string()];
        match artifact {
            Artifact::Program => {
                // Only what llc needs: `ninja llc` builds no other static library.
                let question = ["--ldflags", "--libs", "--system-libs"];
                let libraries = self.flags(&[&question, LLC_COMPONENTS].concat())?;
                arguments.extend(libraries.into_iter().map(OsString::from));
                arguments.push(format!("-Wl,-rpath,{}", self.ask(&["--libdir"])?).into());
            }
            Artifact::Plugin => {
                let lookup = cfg!(target_os = "macos").then_some("-Wl,-undefined,dynamic_lookup");
                // A trace looks at every instruction after every pass.
                let flags = ["-O1", "-fPIC", "-shared"];
                arguments.extend(flags.into_iter().chain(lookup).map(OsString::from));
            }
        }
        self.compile(sources, &arguments).map(drop)
    }

    /// A hash of all that a build of `sources` depends on: its flags, and the headers' contents.
    pub(crate) fn digest(&self, sources: &[(&str, &str)]) -> Result<u64, ToolchainError> {
        let mut text = self.compile(sources, &["-E".into(), "-P".into()])?;
        let flags = self.flags(&["--cxxflags"])?;
        text.extend(flags.iter().filter(|it| !it.starts_with("-I")).flat_map(|it| it.bytes()));
        Ok(xxhash_rust::xxh3::xxh3_64(&text))
    }

    /// Runs the compiler among `sources`, so that `__FILE__` is the same each time.
    fn compile(
        &self,
        sources: &[(&str, &str)],
        arguments: &[OsString],
    ) -> Result<Vec<u8>, ToolchainError> {
        let headers = self.ask(&["--includedir"])?;
        let headers = headers.trim_matches('"').to_owned();
        if !Path::new(&headers).join("llvm/CodeGen/MachineFunction.h").exists() {
            return Err(ToolchainError::NoHeaders { version: self.version, folder: headers });
        }
        let compiler = env::var("CXX").unwrap_or_default();
        // It is a path, which may have spaces, or else a command with flags.
        let words = shlex::split(&compiler).filter(|_| which::which(&compiler).is_err());
        let words = words.unwrap_or_else(|| vec![compiler]);
        let mut words = words.iter().map(String::as_str);
        let program = words.next().unwrap_or("c++");
        let missing = |cause| ToolchainError::NoCompiler { program: program.to_owned(), cause };
        let mut command = Command::new(which::which(program).map_err(missing)?);
        command.args(words).args(self.flags(&["--cxxflags"])?).arg("-w");

        let folder = tempfile::tempdir()?;
        for (name, text) in sources {
            std::fs::write(folder.path().join(name), text)?;
            command.args(name.ends_with(".cpp").then_some(name));
        }
        command.args(arguments).current_dir(&folder);
        let output = process::run(command, b"", BUILD_TIME).map(|output| output.bytes);
        output.map_err(|cause| ToolchainError::Compiler { version: self.version, cause })
    }
}

fn ask(llvm_config: &Path, options: &[&str]) -> Result<String, ToolchainError> {
    let program = llvm_config.to_owned();
    let mut command = Command::new(llvm_config);
    command.args(options);
    match process::run(command, b"", ANSWER_TIME) {
        Ok(answer) => Ok(String::from_utf8_lossy(&answer.bytes).trim().to_owned()),
        Err(process::Error::NotStarted { cause, .. }) => {
            Err(ToolchainError::NoLlvmConfig { program, cause })
        }
        Err(cause) => Err(ToolchainError::NoAnswer { question: options.join(" "), cause }),
    }
}
