//! Regenerating the target tables under targets/.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::packages;

/// Debian's builds come first, since they include the experimental targets M68k and Xtensa.
const FROM_DEBIAN: &[u8] = &[13, 14, 15, 16, 19, 22];
const FROM_CONDA_FORGE: &[u8] = &[12, 17, 18, 20, 21];

pub fn run(sh: &Shell) -> Result<()> {
    packages::install(sh, &["g++"])?;
    let mut options = Vec::new();
    for &release in FROM_DEBIAN.iter().chain(FROM_CONDA_FORGE) {
        options.extend(["--llvm-config".into(), llvm_config(sh, release)?]);
    }
    Ok(cmd!(sh, "cargo run -- tables dump {options...} --per-target --output targets").run()?)
}

/// `$LLVM_CONFIG_N`, or else that of a package, which is installed if need be.
fn llvm_config(sh: &Shell, release: u8) -> Result<PathBuf> {
    let variable = format!("LLVM_CONFIG_{release}");
    if let Some(path) = sh.var_os(&variable) {
        return Ok(path.into());
    }
    if FROM_DEBIAN.contains(&release) {
        packages::install(sh, &[&format!("llvm-{release}-dev")])?;
        return Ok(format!("llvm-config-{release}").into());
    }
    let prefix = sh.current_dir().join(format!("target/llvm-{release}"));
    let llvm_config = prefix.join("bin/llvm-config");
    if !llvm_config.exists() {
        let package = format!("llvmdev={release}");
        cmd!(sh, "micromamba create --yes --prefix {prefix} --channel conda-forge {package}")
            .run()
            .with_context(|| format!("cannot install LLVM {release}; name one in ${variable}"))?;
    }
    Ok(llvm_config)
}
