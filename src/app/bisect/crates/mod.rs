//! The search among the crates of Cargo, or in one command of rustc.
//!
//! rustc has its own LLVM, which only flags can reach. So a good crate is one with every optional
//! pass skipped, and one search of those passes gives both the function and the pass.

mod wrapper;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

pub(crate) use wrapper::wrap_rustc;

use super::blame::{self, Origin};
use super::folder::Folder;
use super::gate::{self, LIMIT, NO_LIMIT};
use super::report::{Culprit, Evidence, Report, Search};
use super::test::Environment;
use super::trials::{Build, Stop, Trials, Workspace};
use super::{Observer, Options};
use crate::driver::llc::{Error, shell_line};
use crate::support::process;
use wrapper::Crate;

/// Several codegen units would number their passes in the order of their threads.
const ONE_UNIT: &str = "-Ccodegen-units=1";

struct Crates {
    folder: Folder,
    crates: Vec<Crate>,
}

impl Crates {
    fn new(parent: &Path) -> Result<Self, Error> {
        let folder = Folder::open(parent, |_| ())?;
        let paths = [process::own_program()?, folder.join("")].map(|it| it.display().to_string());
        let [mirkit, files] = paths.map(|it| shell_line(&[it]));
        let script = format!("#!/bin/sh\nexec {mirkit} bisect --wrap-rustc {files} -- \"$@\"\n");
        let crates = Self { folder, crates: Vec::new() };
        fs::write(crates.wrapper(), script)?;
        #[cfg(unix)]
        fs::set_permissions(crates.wrapper(), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(crates)
    }

    fn wrapper(&self) -> PathBuf {
        self.folder.join("wrapper")
    }
}

impl Workspace for Crates {
    /// More flags for rustc, as a shell reads them.
    type Replacement = String;

    fn install(&mut self, build: &Build<Self>) -> Result<Environment, Error> {
        // In a folder of its own Cargo compiles every crate, and leaves the user's as they are.
        let paths = [
            ("RUSTC_WRAPPER", self.wrapper()),
            ("CARGO_BUILD_BUILD_DIR", self.folder.join("build")),
        ];
        let paths = paths.map(|(name, path)| (name.to_owned(), OsString::from(path)));
        let flags = build.iter().map(|(&at, flags)| (self.crates[at].variable(), flags.into()));
        Ok(paths.into_iter().chain(flags).collect())
    }

    fn check(&mut self, _: &dyn Observer) -> Result<bool, Error> {
        Ok(true)
    }
}

/// The Cargo package that `-p` means by that path, unless it has a compilation database.
pub(super) fn package_of(build: &Path) -> Option<&Path> {
    let has = |folder: &Path, file| folder.join(file).exists();
    let is_inside = build.ends_with("Cargo.toml") || build.ends_with("target");
    let package = if is_inside { build.parent()? } else { build };
    (has(package, "Cargo.toml") && !has(build, "compile_commands.json")).then_some(package)
}

pub(super) fn of_cargo(
    package: &Path,
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    let manifest = shell_line(&[package.join("Cargo.toml").display().to_string()]);
    let guess = format!("cargo build --release --manifest-path {manifest}");
    run(Crates::new(package)?, options.build_or(Some(guess), observer), options, observer)
}

pub(super) fn of_rustc(
    words: &[String],
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    let crates = Crates::new(".".as_ref())?;
    let compile = shell_line(&[&[crates.wrapper().display().to_string()], words].concat());
    let build = options.build.map_or(compile.clone(), |it| format!("{compile} && {it}"));
    run(crates, Some(build), options, observer)
}

fn run(
    crates: Crates,
    build_command: Option<String>,
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    if options.good_compiler.is_some() {
        let why = "crates of two compilers cannot be linked together; use --good-flags";
        return Err(Error::environment(why));
    }
    let trials = &mut Trials::new(crates, build_command, options, observer);
    if !trials.fails_as_built(false)? {
        return Ok(Report::passes_as_built(trials));
    }
    trials.workspace.crates = Crate::read_all(&trials.workspace.folder.join(""))?;
    if trials.workspace.crates.is_empty() {
        return Err(Error::environment(format!(
            "no crate has been compiled with optimisation. The test or --build must run Cargo, as \
             `cargo test --release` does; before Cargo 1.91, run `cargo clean` first. The test's \
             output ends:\n{}",
            trials.last_failure
        )));
    }
    let search = trials.until_consistent(|trials| search(trials, options))?;
    trials.rebuild()?;
    Ok(Report::of(trials, search))
}

/// Threads would garble what LLVM prints about the passes that it skips.
fn quietly_limited(limit: usize) -> String {
    format!("-Cllvm-args=-{LIMIT}={limit} -Cllvm-args=-opt-bisect-verbose=0")
}

fn search(trials: &mut Trials<'_, Crates>, options: &Options<'_>) -> Result<Search, Stop> {
    let (mut search, count) = (Search::default(), trials.workspace.crates.len());
    let named =
        options.named_good().map(|it| (shell_line(&options.good_flags), format!("with {it}")));
    let others = [
        (quietly_limited(0), "with LLVM's optional passes skipped".to_owned()),
        ("-Copt-level=0 -Cdebug-assertions=off".to_owned(), "at opt-level 0".to_owned()),
    ];
    for (flags, how) in named.into_iter().chain(others) {
        let good = Build::<Crates>::from_iter((0..count).map(|index| (index, flags.clone())));
        let fails = trials.try_fails(&good, &how)?;
        if fails != Some(false) {
            if fails.is_some() { &mut search.unhelpful } else { &mut search.unbuildable }.push(how);
            continue;
        }
        trials.demand_true_failure()?;
        let (guilty, failing) = trials.needed_as_built(&good, "crates")?;
        for &index in &guilty {
            let mut culprit = narrow(trials, index, &failing, options)?;
            let name = &trials.workspace.crates[index].name;
            let observation =
                format!("The test passes {how}, and needs the crate {name} as built to fail.");
            culprit.observations.insert(0, observation);
            search.culprits.push(culprit);
        }
        trials.rule_out_chance(&failing, &good, &search)?;
        search.has_other_fault = trials.has_other_fault(&good, &guilty)?;
        search.good = Some(how);
        break;
    }
    Ok(search)
}

fn narrow(
    trials: &mut Trials<'_, Crates>,
    index: usize,
    failing: &Build<Crates>,
    options: &Options<'_>,
) -> Result<Culprit, Stop> {
    let with = |flags: String| {
        let mut build = failing.clone();
        build.insert(index, format!("{ONE_UNIT} {flags}"));
        build
    };
    let unit = &trials.workspace.crates[index];
    let (root, listing) =
        (unit.directory.join(&unit.root), unit.messages(&trials.workspace.folder.join("")));
    let file = root.strip_prefix(env::current_dir()?).unwrap_or(&root).display().to_string();
    let (mut culprit, origin) = (Culprit { file, ..Culprit::default() }, origin(unit));

    let whole = with(format!("-Cllvm-args=-{LIMIT}={NO_LIMIT}"));
    trials.forget(&whole);
    let mut runs = Vec::new();
    match trials.fails(&whole, "the crate as one codegen unit")? {
        true => runs = gate::read(&String::from_utf8_lossy(&fs::read(listing)?)),
        false => culprit.observations.push(
            "It passes with that crate as one codegen unit, which the search for a pass needs."
                .into(),
        ),
    }
    let limited = |_: &Crates, limit| Ok(with(quietly_limited(limit)));
    let suspect = blame::first_harmful(trials, &runs, &mut culprit, limited)?;
    let validation = blame::validate(&origin, None, &culprit.functions, options, trials.observer)?;
    let evidence = |is_back_end| if is_back_end { Evidence::Skipping } else { Evidence::Optimizer };
    validation.settle(&mut culprit, suspect.map(|it| (it.pass.clone(), evidence(it.is_back_end))));
    Ok(culprit)
}

/// The crate's command as the validator runs it: from anywhere, and with plain messages.
fn origin(unit: &Crate) -> Origin {
    let start = ["env".to_owned(), "-C".to_owned(), unit.directory.display().to_string()];
    let is_for_cargo =
        |word: &&String| word.starts_with("--error-format=") || word.starts_with("--json=");
    let words =
        start.iter().chain(&unit.variables).chain(&unit.words).filter(|it| !is_for_cargo(it));
    Origin::Rustc(words.cloned().chain([ONE_UNIT.to_owned()]).collect())
}
