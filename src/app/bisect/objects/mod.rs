//! The search among the objects of clang or llc.

mod inputs;
mod maker;
mod mix;
mod narrow;
mod ninja;
mod tree;
mod unit;
mod wrapped;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashMap;

use super::folder::Folder;
use super::report::{Culprit, Report, Search};
use super::trials::{Build, Stop, Trials};
use super::{Observer, Options, test};
use crate::driver::llc::{Error, Llc, shell_line};
use crate::driver::project::Project;
use crate::support::{batches, files};
use maker::{BackEnd, Maker, Recipe};
use narrow::Narrowing;
use tree::Tree;
use unit::Unit;

pub(super) fn of_project(
    build: &Path,
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    let is_built = Project::read(build)?.entries.iter().all(|it| inputs::object_of(it).exists());
    let home = build.parent().filter(|_| build.is_file());
    let home = home.map_or(build, |it| if it.as_os_str().is_empty() { ".".as_ref() } else { it });
    let folder = Folder::open(home, tree::recover)?.watched()?;
    let units = || inputs::of_project(&Project::read(build)?, options, observer);
    let build_command = options.build_or(test::guess_build(home), observer);
    run(units, is_built, &folder, build_command, options, observer)
}

/// Puts back what a killed search has replaced in that folder.
pub(crate) fn recover(build: &Path) -> Result<(), Error> {
    Folder::open(build, tree::recover).map(drop)
}

pub(super) fn of_clang(
    words: &[String],
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    let folder = Folder::open(".".as_ref(), tree::recover)?.watched()?;
    let (units, link) = inputs::of_clang(words, &folder, options)?;
    let steps = link.map(|it| shell_line(&it)).into_iter().chain(options.build.map(str::to_owned));
    let build_command = steps.reduce(|link, build| format!("{link} && {build}"));
    let units = compiled(units, options)?;
    run(|| Ok(units), true, &folder, build_command, options, observer)
}

pub(super) fn of_llc(
    llc: Llc,
    arguments: &[String],
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    let folder = Folder::open(".".as_ref(), tree::recover)?.watched()?;
    let units = compiled(vec![inputs::of_llc(llc, arguments, options)?], options)?;
    run(|| Ok(units), true, &folder, options.build.map(str::to_owned), options, observer)
}

/// Writes the objects, as the user's command would.
fn compiled(units: Vec<Unit>, options: &Options<'_>) -> Result<Vec<Unit>, Error> {
    let objects = batches::map(units.len(), |at| units[at].as_built(options.timeout));
    for (unit, object) in units.iter().zip(objects) {
        files::replace(&unit.object, &object?).map_err(|cause| {
            Error::environment(format!("cannot write {}: {cause}", unit.object.display()))
        })?;
    }
    Ok(units)
}

/// `units` is asked after the first trial, whose build may generate sources and response files.
fn run<'a>(
    units: impl FnOnce() -> Result<Vec<Unit>, Error>,
    is_built: bool,
    folder: &'a Folder,
    build_command: Option<String>,
    options: &'a Options<'a>,
    observer: &'a dyn Observer,
) -> Result<Report, Error> {
    let trials = &mut Trials::new(Tree::new(folder), build_command, options, observer);
    if !trials.fails_as_built(is_built)? {
        return Ok(Report::passes_as_built(trials));
    }
    let mut units = units()?;
    if let Some((unit, why)) = units.iter().find_map(|it| Some((it, it.compile.as_ref().err()?))) {
        observer.warn(&format!("the search cannot go within a file such as {}: {why}", unit.name));
    }
    // The others belong to targets that the test does not build.
    units.retain(|it| it.object.is_file());
    let linked = Vec::from_iter(units.extract_if(.., |it| it.is_linked()));
    if let Some(Unit { name, object, .. }) = linked.first() {
        let why = format!(
            "one command compiles {name} and links {}, so it has no object to replace. Give that \
             command after `--`, in place of -p",
            object.display()
        );
        match units.is_empty() {
            true => return Err(Error::environment(why)),
            false => observer.warn(&why),
        }
    }
    if units.is_empty() {
        let tail = &trials.last_failure;
        let why =
            format!("the build has made none of its objects. The test's output ends:\n{tail}");
        return Err(Error::environment(why));
    }
    let mut by_directory = BTreeMap::<&Path, Vec<&Path>>::new();
    let here = std::env::current_dir()?;
    for unit in &units {
        let directory = unit.entry.as_ref().map_or(&here, |it| &it.directory);
        by_directory.entry(directory).or_default().push(&unit.object);
    }
    let (mut consumers, mut roots) = (FxHashMap::default(), BTreeMap::new());
    for (directory, objects) in by_directory {
        let found = ninja::consumers(directory, &objects, options.timeout)?;
        roots.insert(directory.to_owned(), BTreeSet::from_iter(found.values().flatten().cloned()));
        consumers.extend(found);
    }
    let mut makers = Vec::new();
    for (index, unit) in units.into_iter().enumerate() {
        trials.workspace.add(&unit.object, consumers.remove(&unit.object))?;
        makers.push(Maker::new(unit, index, folder, options));
    }
    let search = trials.until_consistent(|trials| search(trials, &makers, options))?;
    if trials.workspace.put_back()? {
        trials.rebuild()?;
        let is_outdated =
            |at: usize, time| makers[at].unit.has_changed_since(time, options.timeout);
        let missing = trials.workspace.settle(is_outdated)?;
        for (root, products) in roots {
            let files = Vec::from_iter(missing.iter().filter(|it| products.contains(*it)));
            match ninja::build(&root, &files, options.timeout) {
                Ok(()) => {}
                Err(why) => observer.warn(&format!("some links are left to the next build: {why}")),
            }
        }
    }
    Ok(Report::of(trials, search))
}

fn search<'a>(
    trials: &mut Trials<'a, Tree<'a>>,
    makers: &[Maker<'a>],
    options: &'a Options<'a>,
) -> Result<Search, Stop> {
    let mut search = Search::default();
    let Some((recipe, good)) = find_good_build(trials, makers, options, &mut search)? else {
        // With one file, the validator's word is worth having even so.
        if let [Maker { unit, .. }] = makers {
            search.unconfirmed = narrow::validate(unit, &[], options, trials.observer)?.finding;
        }
        return Ok(search);
    };
    trials.demand_true_failure()?;
    let (guilty, failing) = trials.needed_as_built(&good, "files")?;
    let how = recipe.describe(options);
    for &index in &guilty {
        let observation = match (makers.len(), guilty.len()) {
            (1, _) => format!("The test passes {how}."),
            (_, 1) => format!("The test passes {how}, and fails with only this file as built."),
            _ => format!("The test passes {how}, and fails with only these files as built."),
        };
        let (maker, observations) = (&makers[index], vec![observation]);
        let culprit = Culprit { file: maker.unit.name.clone(), observations, ..Culprit::default() };
        let narrowing =
            Narrowing { trials, maker, options, failing: &failing, culprit, bad: BackEnd::AsBuilt };
        search.culprits.push(narrowing.run()?);
    }
    trials.rule_out_chance(&failing, &good, &search)?;
    search.has_other_fault = trials.has_other_fault(&good, &guilty)?;
    search.good = Some(how);
    Ok(search)
}

fn find_good_build<'a>(
    trials: &mut Trials<'a, Tree<'a>>,
    makers: &[Maker<'a>],
    options: &Options<'_>,
    search: &mut Search,
) -> Result<Option<(Recipe, Build<Tree<'a>>)>, Stop> {
    let has_optimizer = makers.iter().any(|it| it.unit.has_optimizer());
    let has_back_end = makers.iter().any(|it| it.unit.compile.is_ok());
    let recipes = [
        options.named_good().map(|_| Recipe::Named),
        Some(if has_back_end {
            Recipe::BackEnd(BackEnd::Unoptimized)
        } else {
            Recipe::Unoptimized
        }),
        has_optimizer.then_some(Recipe::Optimizer(0)),
        has_back_end.then_some(Recipe::BackEnd(BackEnd::OtherSelector)),
    ];
    let mut first = None;
    for recipe in recipes.into_iter().flatten() {
        let how = recipe.describe(options);
        let build = compile_all(trials, makers, recipe, &how)?;
        match trials.try_fails(&build, &how)? {
            Some(false) => return Ok(Some((recipe, build))),
            Some(true) => _ = first.get_or_insert((build, how.clone())),
            None => {
                search.unbuildable.push(how);
                continue;
            }
        }
        search.unhelpful.push(how);
    }
    // Those failures may have had no cause.
    first.iter().try_for_each(|(build, how)| trials.fails_repeatedly(build, how, 2).map(drop))?;
    Ok(None)
}

/// A file that does not compile in that way stays as built, unless the user has named the way.
fn compile_all<'a>(
    trials: &Trials<'a, Tree<'a>>,
    makers: &[Maker<'a>],
    recipe: Recipe,
    how: &str,
) -> Result<Build<Tree<'a>>, Error> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files {msg}");
    let bar = ProgressBar::new(makers.len() as u64).with_message(how.to_owned());
    let (bar, tree) = (bar.with_style(style.expect("a valid template")), &trials.workspace);
    let objects = batches::map(makers.len(), |at| {
        let object = makers[at].whole(tree, recipe);
        bar.inc(1);
        object
    });
    bar.finish_and_clear();
    let (mut build, mut failures) = (Build::<Tree>::new(), Vec::new());
    for (maker, object) in makers.iter().zip(objects) {
        match object {
            Ok(object) if tree.is_original(maker.index, object) => {}
            Ok(object) => _ = build.insert(maker.index, object),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(why) => failures.push(format!("{}: {why}", maker.unit.name)),
        }
    }
    let count = failures.len();
    match failures.first() {
        Some(first) if recipe == Recipe::Named && count == makers.len() => {
            return Err(Error::environment(format!("nothing compiles {how}. {first}")));
        }
        Some(first) => {
            let first = first.lines().next().unwrap_or_default();
            trials
                .observer
                .warn(&format!("{count} of the files do not compile {how}, such as {first}"));
        }
        None => {}
    }
    Ok(build)
}
