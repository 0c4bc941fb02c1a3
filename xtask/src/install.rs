//! Installing mirkit as its users do, outside the checkout, and trying what comes out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::packages;

const LIBRARY_USER: &str = r#"
fn main() {
    let text = "name: f\nbody: |\n  bb.0:\n    $EAX = MOV32ri 7\n";
    assert_eq!(mirkit::parse(text).module.to_string(), text);
    let report = mirkit::check::Checker::new().with_target("x86_64").check(text);
    print!("{}", report.diagnostics()[0].code());
}
"#;

pub fn check(sh: &Shell) -> Result<()> {
    packages::install(sh, &["g++", "llvm-22", "llvm-22-dev"])?;
    let (project, scratch) = (sh.current_dir().canonicalize()?, sh.create_temp_dir()?);
    let _outside = sh.push_dir(scratch.path());
    // Dependencies that the checkout has compiled are not compiled again.
    let _settings = [
        sh.push_env("CARGO_BUILD_BUILD_DIR", project.join("target")),
        sh.push_env("CARGO_TARGET_DIR", scratch.path().join("target")),
        sh.push_env("CARGO_PROFILE_DEV_DEBUG", "false"),
        sh.push_env("CARGO_INCREMENTAL", "0"),
    ];

    let package = unpacked_package(sh, &project)?;
    cmd!(sh, "cargo install --debug --locked --root from-package --path {package}").run()?;
    try_command(sh, &project, "from-package")?;

    let url = format!("file://{}", committed_copy(sh, &project)?.display());
    cmd!(sh, "cargo install --debug --locked --root from-git --git {url} mirkit").run()?;
    try_command(sh, &project, "from-git")?;

    try_library(sh, &package)
}

/// Installing it is the build that `cargo package` would otherwise do.
fn unpacked_package(sh: &Shell, project: &Path) -> Result<PathBuf> {
    let manifest = project.join("Cargo.toml");
    cmd!(sh, "cargo package --allow-dirty --no-verify --manifest-path {manifest} -p mirkit")
        .run()?;
    let is_archive = |path: &PathBuf| path.extension().is_some_and(|it| it == "crate");
    let archive = sh.read_dir("target/package")?.into_iter().find(is_archive);
    let (archive, package) =
        (archive.context("cargo wrote no package")?, sh.create_dir("package")?);
    // With the archive's fixed dates, cargo would take an earlier build for this one.
    cmd!(sh, "tar -xmf {archive} --strip-components 1 -C {package}").run()?;
    Ok(package)
}

/// A repository with one commit: the working tree as it is now.
fn committed_copy(sh: &Shell, project: &Path) -> Result<PathBuf> {
    let repository = sh.create_dir("repository")?;
    let _inside = sh.push_dir(&repository);
    cmd!(sh, "git init --quiet").run()?;
    cmd!(sh, "git --work-tree {project} add --all").run()?;
    let author = ["-c", "user.name=xtask", "-c", "user.email=xtask@example.com"];
    cmd!(sh, "git {author...} commit --quiet --no-gpg-sign --message Snapshot").run()?;
    Ok(repository)
}

fn try_command(sh: &Shell, project: &Path, root: &str) -> Result<()> {
    let _inside = sh.push_dir(root);
    let (mirkit, cache) = (sh.current_dir().join("bin/mirkit"), sh.current_dir().join("cache"));
    let (_cache, _llc) = (sh.push_env("MIRKIT_CACHE", &cache), sh.push_env("LLC", "llc-22"));
    // Only the bridge can resume a function with landing pads.
    sh.copy_file(project.join("fixtures/compile/exceptions.ll"), "in.ll")?;
    let flags = &["-O2", "-filetype=obj"];

    cmd!(sh, "{mirkit} stop --after machine-scheduler in.ll -o stop.mir -- {flags...}").run()?;
    cmd!(sh, "{mirkit} roundtrip stop.mir").run()?;
    cmd!(sh, "{mirkit} resume stop.mir -o resumed.o").run()?;
    cmd!(sh, "llc-22 {flags...} in.ll -o whole.o").run()?;
    let is_same = sh.read_binary_file("resumed.o")? == sh.read_binary_file("whole.o")?;
    ensure!(is_same, "the resumed object is not llc's");

    cmd!(sh, "{mirkit} check stop.mir").run()?;
    let misspelt = sh.read_file("stop.mir")?.replace(" COPY $", " COPY $no_");
    let found =
        cmd!(sh, "{mirkit} check --format short -").stdin(misspelt).ignore_status().read()?;
    ensure!(found.contains("x86 has no register"), "`check` misses a mistake:\n{found}");
    Ok(())
}

fn try_library(sh: &Shell, package: &Path) -> Result<()> {
    let _inside = sh.push_dir(sh.create_dir("user")?);
    cmd!(sh, "cargo init --quiet --vcs none").run()?;
    sh.copy_file(package.join("Cargo.lock"), "Cargo.lock")?;
    cmd!(sh, "cargo add --quiet --no-default-features --path {package}").run()?;
    sh.write_file("src/main.rs", LIBRARY_USER)?;
    let ran = cmd!(sh, "cargo run --quiet").ignore_status().output()?;
    let messages = String::from_utf8_lossy(&ran.stderr);
    ensure!(messages.is_empty(), "the library alone does not build cleanly:\n{messages}");
    ensure!(ran.stdout == b"unknown_register", "the library alone gives {ran:?}");

    let built = cmd!(sh, "cargo tree --edges normal --prefix none").read()?;
    for name in dependencies_of_the_command(sh, package)? {
        let is_built = built.lines().any(|line| line.split(' ').next() == Some(&name));
        ensure!(!is_built, "the library alone depends on {name}, which only the command needs");
    }
    Ok(())
}

fn dependencies_of_the_command(sh: &Shell, package: &Path) -> Result<Vec<String>> {
    let _inside = sh.push_dir(package);
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let feature = metadata["packages"][0]["features"]["cli"].as_array();
    let enabled = feature.context("the package has no feature `cli`")?.iter();
    Ok(enabled.filter_map(|it| Some(it.as_str()?.strip_prefix("dep:")?.to_owned())).collect())
}
