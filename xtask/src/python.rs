//! Building the wheel, and testing it as its users get it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::packages;

const RUFF: &str = "ruff==0.17.8";
const MYPY: &str = "mypy==2.5.0";
const PYTEST: &str = "pytest==9.2.0";

/// Makes a virtual environment in `folder`, or adds to the one there, and returns its programs' folder.
pub fn environment(sh: &Shell, folder: &Path, requirements: &[&str]) -> Result<PathBuf> {
    packages::install(sh, &["python3-venv"])?;
    let bin = sh.current_dir().join(folder).join("bin");
    if !bin.join("pip").exists() {
        cmd!(sh, "python3 -m venv {folder}").run()?;
    }
    if !requirements.is_empty() {
        cmd!(sh, "{bin}/pip install --quiet --disable-pip-version-check {requirements...}")
            .run()?;
    }
    Ok(bin)
}

/// Builds the wheel as `pip install .` does, but with Cargo's `profile`.
pub fn wheel(sh: &Shell, profile: &str) -> Result<String> {
    // PyO3 is compiled again whenever the interpreter's path changes, so this one stays.
    let (bin, folder) = (environment(sh, "target/venv".as_ref(), &[])?, "target/wheel");
    sh.remove_path(folder)?;
    cmd!(sh, "{bin}/pip wheel --quiet --disable-pip-version-check --wheel-dir {folder} .")
        .env("MATURIN_PEP517_ARGS", format!("--profile {profile}"))
        .run()?;
    Ok(sh.read_dir(folder)?.pop().context("pip wrote no wheel")?.display().to_string())
}

/// Installs the wheel in a fresh environment outside the checkout, and runs the tests there.
/// `arguments` go to pytest.
pub fn test(sh: &Shell, arguments: &[String]) -> Result<()> {
    let (wheel, project, outside) = (wheel(sh, "dev")?, sh.current_dir(), sh.create_temp_dir()?);
    let _outside = sh.push_dir(outside.path());
    let bin = environment(sh, "venv".as_ref(), &[&wheel, MYPY, PYTEST])?;
    cmd!(sh, "{bin}/pytest --quiet -p no:cacheprovider {project}/python/tests {arguments...}")
        .run()?;
    Ok(cmd!(sh, "{bin}/stubtest _mirkit").run()?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    let bin = environment(sh, "target/venv".as_ref(), &[RUFF, MYPY])?;
    let files = cmd!(sh, "git ls-files '*.py' '*.pyi'").read()?;
    let files = &files.lines().collect::<Vec<_>>();
    cmd!(sh, "{bin}/ruff format --no-cache --check {files...}").run()?;
    cmd!(sh, "{bin}/ruff check --no-cache {files...}").run()?;
    let sources = files.iter().filter(|file| !file.starts_with("python/tests/"));
    let options = ["--strict", "--python-version=3.10", "--cache-dir=target/mypy"];
    Ok(cmd!(sh, "{bin}/mypy {options...} {sources...}").run()?)
}
