//! Compiling mirkit's own C++ against an installed LLVM.

use std::env;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::model::LlvmVersion;
use crate::support::process;

const ANSWER_TIME: Duration = Duration::from_secs(60);
const BUILD_TIME: Duration = Duration::from_secs(30 * 60);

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

    /// Builds `sources`, each a file name and its text, into `output` with `$CXX` or `c++`.
    ///
    /// Files whose names do not end in `.cpp` are there to be included.
    pub(crate) fn build(
        &self,
        artifact: Artifact,
        sources: &[(&str, &str)],
        output: &Path,
    ) -> Result<(), ToolchainError> {
        let headers = self.ask(&["--includedir"])?;
        if !Path::new(&headers).join("llvm/CodeGen/MachineFunction.h").exists() {
            return Err(ToolchainError::NoHeaders { version: self.version, folder: headers });
        }

        let compiler = env::var("CXX").unwrap_or_default();
        let mut words = compiler.split_whitespace();
        let program = words.next().unwrap_or("c++");
        let mut command = Command::new(program);
        command.args(words).args(self.ask(&["--cxxflags"])?.split_whitespace());
        command.arg("-w").arg("-o").arg(output);

        let folder = tempfile::tempdir()?;
        for (name, text) in sources {
            let path = folder.path().join(name);
            std::fs::write(&path, text)?;
            if path.extension() == Some(OsStr::new("cpp")) {
                command.arg(path);
            }
        }
        match artifact {
            Artifact::Program => command
                .args(self.ask(&["--ldflags", "--libs", "--system-libs"])?.split_whitespace())
                .arg(format!("-Wl,-rpath,{}", self.ask(&["--libdir"])?)),
            Artifact::Plugin => command
                .args(["-fPIC", "-shared"])
                .args(cfg!(target_os = "macos").then_some("-Wl,-undefined,dynamic_lookup")),
        };

        if let Err(cause) = which::which(program) {
            return Err(ToolchainError::NoCompiler { program: program.to_owned(), cause });
        }
        let built = process::run(command, b"", BUILD_TIME).map(drop);
        built.map_err(|cause| ToolchainError::Compiler { version: self.version, cause })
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
