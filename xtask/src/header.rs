//! The C library's header, which cbindgen makes from its source.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::packages;

const HEADER: &str = "capi/include/mirkit.h";
const CBINDGEN: &str = "0.29.4";

pub fn write(sh: &Shell) -> Result<()> {
    Ok(sh.write_file(HEADER, generate(sh)?)?)
}

pub fn check(sh: &Shell) -> Result<()> {
    let is_current = sh.read_file(HEADER)? == generate(sh)?;
    ensure!(is_current, "{HEADER} does not match capi/src; run `cargo xtask header`");
    Ok(())
}

fn generate(sh: &Shell) -> Result<String> {
    packages::install(sh, &["clang-format-22"])?;
    let mut cbindgen = "cbindgen";
    if !cmd!(sh, "cbindgen --version").quiet().read().is_ok_and(|it| it.ends_with(CBINDGEN)) {
        cmd!(sh, "cargo install cbindgen@{CBINDGEN} --locked --debug --root target/tools").run()?;
        cbindgen = "target/tools/bin/cbindgen";
    }
    let header =
        cmd!(sh, "{cbindgen} --quiet --config capi/cbindgen.toml capi/src/lib.rs").read()?;
    Ok(cmd!(sh, "clang-format-22 --assume-filename={HEADER}").stdin(header).read()? + "\n")
}
