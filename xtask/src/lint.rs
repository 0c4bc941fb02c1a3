//! Linters for the code that clippy does not read.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::packages;

pub fn run(sh: &Shell) -> Result<()> {
    packages::install(sh, &["shellcheck"])?;
    cmd!(sh, "shellcheck .ci/run").run()?;
    Ok(())
}
