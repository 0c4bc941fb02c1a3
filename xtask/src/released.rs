//! Holding the working tree to the Rust API and the C header of the last release.
//!
//! `tests/it/released.rs` does the same for the command's flags.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::header::HEADER;

const RELEASE: &str = "1905a7f";

/// A package of the release's tests, examples, plugin and C library, built on today's crate.
const MANIFEST: &str = r#"
[package]
name = "released"
edition = "2024"

[workspace]

[lib]
path = "capi/src/lib.rs"

[[example]]
name = "plugin"
path = "plugins/machine-bye/lib.rs"
crate-type = ["lib"]

[features]
machine-bye = []

[dependencies]
libc = "0.2"
mirkit = { path = "../..", features = ["insta"] }
"#;

/// What the release's tests use besides mirkit.
const TEST_DEPENDENCIES: &str = r#"
base64 = "0.22"
crc32fast = "1"
ignore = "0.4"
insta = { version = "1", features = ["glob"] }
lsp-server = "0.10"
miette = "7"
proptest = { version = "1", default-features = false, features = ["std"] }
quick-xml = "0.43"
rayon = "1"
serde_json = "1"
shlex = "2"
similar = "2"
tempfile = "3"
which = "8"
"#;

pub fn check(sh: &Shell) -> Result<()> {
    check_header(sh)?;
    compile_its_users(sh)
}

fn check_header(sh: &Shell) -> Result<()> {
    let released = cmd!(sh, "git show {RELEASE}:{HEADER}").read().context("a full clone has it")?;
    let current = declarations(&sh.read_file(HEADER)?);
    for declaration in declarations(&released) {
        ensure!(current.contains(&declaration), "{HEADER} has lost `{declaration}`");
    }
    Ok(())
}

/// The header's statements and directives, without comments and spacing.
fn declarations(header: &str) -> Vec<String> {
    let header = header.replace("\\\n", " ").replace("extern \"C\" {", "");
    let lines = header.lines().map(|line| line.split("//").next().unwrap_or_default().trim());
    let (directives, code): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with('#'));
    let code = code.join(" ");
    let all = directives.into_iter().chain(code.split(';'));
    all.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn compile_its_users(sh: &Shell) -> Result<()> {
    let (target, folder) = (sh.current_dir().join("target"), "target/released");
    sh.remove_path(folder)?;
    sh.create_dir(folder)?;
    let parts = ["capi/src", "examples", "fixtures", "plugins", "tests/it"];
    let archive = cmd!(sh, "git archive {RELEASE} {parts...}").output()?.stdout;
    cmd!(sh, "tar -xm -C {folder} --exclude Cargo.toml").stdin(archive).run()?;
    sh.copy_file("Cargo.lock", folder)?;
    let _inside = sh.push_dir(folder);
    sh.write_file("Cargo.toml", [MANIFEST, TEST_DEPENDENCIES].concat())?;
    // The tests are compiled and never run, so they need no real command.
    let _command = sh.push_env("CARGO_BIN_EXE_mirkit", "mirkit");
    let _profile = sh.push_env("CARGO_PROFILE_DEV_DEBUG", "false");
    Ok(cmd!(sh, "cargo check --quiet --all-targets --target-dir {target}").run()?)
}
