//! Installing Debian and Ubuntu packages.

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

pub const FOR_TESTS: &[&str] = &[
    "ccache",
    "chromium",
    "clang-22",
    "cmake",
    "firefox-esr",
    "g++",
    "graphviz",
    "libzstd-dev",
    "lld-22",
    "llvm-19",
    "llvm-22",
    "llvm-22-dev",
    "llvm-22-tools",
    "make",
    "neovim",
    "ninja-build",
    "pkg-config",
    "python3",
    "valgrind",
];

pub const FOR_ORACLE: &[&str] = &["lld-22", "llvm-14", "llvm-22", "qemu-user"];

/// Installs those of `packages` that are missing, after saying which they are.
pub fn install(sh: &Shell, packages: &[&str]) -> Result<()> {
    if cmd!(sh, "apt-get --version").quiet().read().is_err() {
        eprintln!("This system has no apt. Expecting the equivalents of: {}", packages.join(" "));
        return Ok(());
    }
    let missing: Vec<_> = packages.iter().copied().filter(|name| !is_installed(sh, name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Installing the packages that this task needs: {}", missing.join(" "));
    apt_get(sh, &["update"])?;
    if let Some(name) = missing.iter().find(|name| !is_offered(sh, name)) {
        bail!(
            "this release of the system does not offer {name}. Add a source that does (the LLVM \
             project publishes one for Debian and Ubuntu), then run this again"
        );
    }
    apt_get(sh, &[&["install", "--yes", "--no-install-recommends"], &missing[..]].concat())
}

/// Installs what package.json lists, and Node.js too unless there is one from any source.
pub fn install_for_javascript(sh: &Shell) -> Result<()> {
    if cmd!(sh, "npm --version").quiet().read().is_err() {
        install(sh, &["nodejs", "npm"])?;
    }
    Ok(cmd!(sh, "npm ci --ignore-scripts --no-audit --no-fund").run()?)
}

fn is_installed(sh: &Shell, package: &str) -> bool {
    let status = cmd!(sh, "dpkg-query --show --showformat '${db:Status-Status}' {package}");
    status.quiet().ignore_stderr().read().is_ok_and(|status| status == "installed")
}

fn is_offered(sh: &Shell, package: &str) -> bool {
    cmd!(sh, "apt-cache show {package}").quiet().ignore_stderr().read().is_ok()
}

fn apt_get(sh: &Shell, arguments: &[&str]) -> Result<()> {
    let launcher: &[_] = if cmd!(sh, "id -u").read()? == "0" { &["env"] } else { &["sudo", "env"] };
    let (program, prefix) = (launcher[0], &launcher[1..]);
    cmd!(sh, "{program} {prefix...} DEBIAN_FRONTEND=noninteractive apt-get {arguments...}")
        .run()
        .context("cannot install packages")
}
