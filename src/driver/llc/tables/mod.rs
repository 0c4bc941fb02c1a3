//! Dumping the target tables of an installed LLVM.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;

use super::toolchain::{Artifact, Toolchain, ToolchainError};
use crate::model::LlvmVersion;
use crate::support::process;
use crate::target::tables::{BadDump, Builder};

const SOURCES: &[(&str, &str)] = &[
    ("dump.cpp", include_str!("dump.cpp")),
    ("registers.h", include_str!("registers.h")),
    ("rows.h", include_str!("rows.h")),
    ("samples.h", include_str!("samples.h")),
];
const DUMP_TIME: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, thiserror::Error)]
pub(crate) enum DumpError {
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error("two of these llvm-configs belong to LLVM {0}; a file holds each release once")]
    SameRelease(LlvmVersion),
    #[error("cannot run the table dumper from a temporary folder: {0}")]
    Start(#[from] io::Error),
    #[error("the table dumper failed against LLVM {version}: {cause}")]
    Dumper { version: LlvmVersion, cause: process::Error },
    #[error(transparent)]
    Output(#[from] BadDump),
}

/// The tables of the LLVMs that `llvm_configs` describe.
pub(crate) fn dump(llvm_configs: &[PathBuf]) -> Result<Builder, DumpError> {
    let mut toolchains = BTreeMap::new();
    for llvm_config in llvm_configs {
        let toolchain = Toolchain::of(llvm_config)?;
        if let Some(earlier) = toolchains.insert(toolchain.version(), toolchain) {
            return Err(DumpError::SameRelease(earlier.version()));
        }
    }
    let folder = tempfile::tempdir()?;
    let dumps = toolchains.into_par_iter().map(|(version, toolchain)| {
        Ok((version, run_dumper(&toolchain, &folder.path().join(format!("dump-{version}")))?))
    });
    Ok(Builder::merge(&dumps.collect::<Result<_, DumpError>>()?)?)
}

fn run_dumper(toolchain: &Toolchain, program: &Path) -> Result<String, DumpError> {
    toolchain.build(Artifact::Program, SOURCES, program)?;
    let output = process::run(Command::new(program), b"", DUMP_TIME)
        .map_err(|cause| DumpError::Dumper { version: toolchain.version(), cause })?;
    Ok(String::from_utf8_lossy(&output.bytes).into_owned())
}
