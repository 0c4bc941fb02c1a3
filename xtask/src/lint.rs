//! Linters for the code that clippy does not read.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{fuzz, header, packages, python};

pub fn run(sh: &Shell) -> Result<()> {
    packages::install(sh, &["shellcheck"])?;
    cmd!(sh, "shellcheck .ci/run capi/install.sh").run()?;
    lint_javascript(sh)?;
    lint_lua(sh)?;
    lint_cpp(sh)?;
    lint_c(sh)?;
    python::lint(sh)?;
    fuzz::lint(sh)?;
    header::check(sh)
}

fn lint_c(sh: &Shell) -> Result<()> {
    let files =
        cmd!(sh, "git ls-files capi/*.c fixtures/formats/*.c fixtures/passes/*.c").read()?;
    let files = &files.lines().collect::<Vec<_>>();
    cmd!(sh, "clang-format-22 --dry-run --Werror {files...}").run()?;
    cmd!(sh, "clang-tidy-22 --quiet {files...} -- -Icapi/include -Wall -Wextra").run()?;
    Ok(())
}

fn lint_javascript(sh: &Shell) -> Result<()> {
    packages::install_for_javascript(sh)?;
    Ok(cmd!(sh, "npm run --silent lint").run()?)
}

fn lint_lua(sh: &Shell) -> Result<()> {
    packages::install(sh, &["lua-check"])?;
    Ok(cmd!(sh, "luacheck --quiet editors/neovim tests/neovim --std luajit --globals vim").run()?)
}

fn lint_cpp(sh: &Shell) -> Result<()> {
    packages::install(sh, &["clang-format-22", "clang-tidy-22", "llvm-22-dev"])?;
    let files =
        cmd!(sh, "git ls-files src/*.cpp src/*.h bridge/*.cpp bridge/*.cc bridge/*.h").read()?;
    let files: Vec<_> = files.lines().collect();
    let sources = files.iter().filter(|file| file.ends_with(".cpp"));
    let flags = cmd!(sh, "llvm-config-22 --cxxflags").read()?.replace("-I/", "-isystem/");
    let flags = flags.split_whitespace();
    let files = &files;
    cmd!(sh, "clang-format-22 --dry-run --Werror {files...}").run()?;
    cmd!(sh, "clang-tidy-22 --quiet {sources...} -- {flags...} -Wall -Wextra").run()?;
    Ok(())
}
