//! Compiling mirkit's own C++ against an installed LLVM.

use std::env;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process;
use crate::model::LlvmVersion;

/// Why C++ could not be built against an LLVM.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ToolchainError {
    #[error("cannot run {}: {cause}. It comes with LLVM (on Debian, llvm-N)", .program.display())]
    NoLlvmConfig { program: PathBuf, cause: io::Error },
    #[error("`{} {question}` failed: {message}", .program.display())]
    NoAnswer { program: PathBuf, question: String, message: String },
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
    Compiler { version: LlvmVersion, cause: super::Error },
    #[error("cannot write C++ sources to a temporary folder: {0}")]
    Sources(#[from] io::Error),
}

/// What to build.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Artifact {
    /// An executable, linked with LLVM.
    #[cfg(feature = "cli")]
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

    #[cfg(feature = "cli")]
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
            #[cfg(feature = "cli")]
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
        let built = process::run(command, b"", Duration::MAX).map(drop);
        built.map_err(|cause| ToolchainError::Compiler { version: self.version, cause })
    }
}

fn ask(llvm_config: &Path, options: &[&str]) -> Result<String, ToolchainError> {
    let program = llvm_config.to_owned();
    match Command::new(llvm_config).args(options).output() {
        Ok(answer) if answer.status.success() => Ok(text(&answer.stdout)),
        Ok(answer) => Err(ToolchainError::NoAnswer {
            program,
            question: options.join(" "),
            message: text(&answer.stderr),
        }),
        Err(cause) => Err(ToolchainError::NoLlvmConfig { program, cause }),
    }
}

fn text(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().to_owned()
}
