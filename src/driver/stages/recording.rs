//! Two whole compiles, set aside to be compared. The stages wait in temporary files, since a large
//! module has a gigabyte of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::history::asking_for;
use super::window::{self, Dumped, Window};
use super::{Outline, Pass, PassChange, Route, Stages};
use crate::driver::llc::{Error, Listener, PassInstance, Pipeline};
use crate::model::Function;
use crate::report::import::Importer;
use crate::support::demangle::demangled;

/// One more run of a compiler costs about as much as the dumps of so many functions in one window.
const RUN_COST: usize = 30;

pub(crate) struct Recording {
    pub outline: Outline,
    file: File,
    /// For each function, in order.
    changes: Vec<Vec<Change>>,
}

#[derive(Clone, Copy)]
struct Change {
    /// Its index in the outline's `passes`.
    pass: usize,
    /// Where its text is in the file.
    start: u64,
    length: u64,
    hash: u128,
}

/// A function's index in each of two recordings.
type FunctionPair = [Option<usize>; 2];

/// The passes that an answer blames, each with the number of its compile.
pub(crate) type Blamed = Vec<(usize, PassInstance)>;

impl Stages {
    /// Runs both compiles in full. `watch` sees each change on the way, with the number of its compile.
    pub(super) fn record(
        pair: &mut [Self; 2],
        wanted: &[String],
        listener: &dyn Listener,
        mut watch: impl FnMut(usize, &PassChange<'_>) -> Result<(), Error>,
    ) -> Result<[Recording; 2], Error> {
        Self::agree_on_route(pair, listener);
        let [old, new] = pair;
        Ok([
            Recording::of(old, wanted, listener, |change| watch(0, change))?,
            Recording::of(new, wanted, listener, |change| watch(1, change))?,
        ])
    }

    /// Asks `question` about each function of two compiles, and gives `take` the answers in order.
    ///
    /// From dumps, the recordings have at first only checkpoints. Where an answer blames one, the
    /// passes ahead of it are dumped too, and the question is asked again.
    pub(crate) fn examine<T, E: From<Error>>(
        pair: &mut [Self; 2],
        wanted: &[String],
        listener: &dyn Listener,
        question: impl Fn(&[Recording; 2], FunctionPair) -> Result<(T, Blamed), Error>,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_bridged = Self::agree_on_route(pair, listener);
        if !is_bridged {
            Self::strip_if_slow(pair, wanted, listener)?;
        }
        let sampling = match pair.each_ref().map(Self::compile) {
            [Some(old), Some(new)] if !is_bridged => {
                let pipelines = [old.pipeline()?, new.pipeline()?];
                let spacing = window::spacing(old)?.min(window::spacing(new)?);
                window::checkpoints(pipelines.each_ref(), spacing).map(|it| (it, pipelines))
            }
            _ => None,
        };
        for (stages, checkpoints) in pair.iter_mut().zip(sampling.iter().flat_map(|it| &it.0)) {
            stages.dumped = Dumped::Checkpoints(checkpoints.clone());
        }
        let mut recordings = Self::record(pair, wanted, listener, |_, _| Ok(()))?;
        let functions = pair_functions(recordings.each_ref().map(|it| &it.outline.functions[..]));
        let Some((checkpoints, pipelines)) = sampling else {
            return functions.into_iter().try_for_each(|it| take(question(&recordings, it)?.0));
        };
        recordings
            .iter_mut()
            .zip(&pipelines)
            .for_each(|(it, pipeline)| it.list_all_passes(pipeline));

        let (mut answers, mut dumped) = (BTreeMap::new(), BTreeSet::new());
        let mut pending = BTreeSet::from_iter(0..functions.len());
        while !pending.is_empty() {
            // The functions that need each window, which goes by the index of its last checkpoint.
            let mut needs = BTreeMap::<usize, BTreeSet<usize>>::new();
            for &function in &pending {
                let (answer, blamed) = question(&recordings, functions[function])?;
                let windows = blamed.iter().filter_map(|(side, pass)| {
                    checkpoints[*side].iter().position(|it| *it == pass.name)
                });
                for window in windows.filter(|&it| !dumped.contains(&(function, it))) {
                    needs.entry(window).or_default().insert(function);
                }
                answers.insert(function, answer);
            }
            pending.clear();
            for (first, last, group) in into_runs(needs) {
                for (side, recording) in recordings.iter_mut().enumerate() {
                    let start = first.checked_sub(1).map(|at| checkpoints[side][at].clone());
                    let window = Window { start, end: checkpoints[side][last].clone() };
                    let own = Vec::from_iter(group.iter().filter_map(|&it| functions[it][side]));
                    recording.fill(&pair[side], window, &own)?;
                }
                dumped.extend(
                    group.iter().flat_map(|&function| (first..=last).map(move |it| (function, it))),
                );
                pending.extend(group);
            }
        }
        answers.into_values().try_for_each(take)
    }

    /// A dump lacks things that MIR has, so both compiles go through the bridge or neither does.
    fn agree_on_route(pair: &mut [Self; 2], listener: &dyn Listener) -> bool {
        let is_bridged = pair.iter_mut().all(|stages| stages.bridge(listener).is_some());
        for stages in pair {
            if let Route::Compile { may_use_bridge, .. } = &mut stages.route {
                *may_use_bridge &= is_bridged;
            }
        }
        is_bridged
    }
}

/// The first and the last window of each run, and its functions. Windows share a run where the dumps
/// that this adds cost less than another run would.
fn into_runs(needs: BTreeMap<usize, BTreeSet<usize>>) -> Vec<(usize, usize, BTreeSet<usize>)> {
    let mut runs = Vec::<(usize, usize, BTreeSet<usize>)>::new();
    for (window, functions) in needs {
        if let Some((first, last, group)) = runs.last_mut() {
            let apart = group.len() * (*last + 1 - *first) + functions.len() + RUN_COST;
            if group.union(&functions).count() * (window + 1 - *first) <= apart {
                *last = window;
                group.extend(functions);
                continue;
            }
        }
        runs.push((window, window, functions));
    }
    runs
}

impl Recording {
    fn of(
        stages: &mut Stages,
        wanted: &[String],
        listener: &dyn Listener,
        watch: impl FnMut(&PassChange<'_>) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let file = tempfile::tempfile()?;
        let changes = spool(stages, wanted, listener, &file, watch)?;
        Ok(Self { outline: stages.outline.clone(), file, changes })
    }

    /// Lists the passes between the checkpoints too.
    fn list_all_passes(&mut self, pipeline: &Pipeline) {
        let named = pipeline.transforms().iter().filter_map(|it| {
            Some(Pass { id: it.id.clone()?, has_argument: true, title: it.title.clone() })
        });
        self.set_passes(named.collect());
    }

    /// `passes` has at least those of the changes.
    fn set_passes(&mut self, passes: Vec<Pass>) {
        let old = std::mem::replace(&mut self.outline.passes, passes);
        let indexes = Vec::from_iter(old.iter().map(|it| self.position(it).unwrap_or_default()));
        self.changes.iter_mut().flatten().for_each(|it| it.pass = indexes[it.pass]);
    }

    /// Runs the compile again, for each change to these functions within `window`.
    fn fill(&mut self, stages: &Stages, window: Window, functions: &[usize]) -> Result<(), Error> {
        let Some(compile) = stages.compile() else { return Ok(()) };
        let mut rerun = Stages::of_compile(compile.clone(), false);
        rerun.dumped = Dumped::Window(window.clone());
        let symbols =
            Vec::from_iter(functions.iter().map(|&it| self.outline.functions[it].clone()));
        let changes = spool(&mut rerun, asking_for(&symbols), &Unheard, &self.file, |_| Ok(()))?;

        // A pass without a name is new here, and goes behind the one that it follows.
        let (mut passes, mut next) = (self.outline.passes.clone(), 0);
        for pass in &rerun.outline.passes {
            next = 1 + passes.iter().position(|it| it.id == pass.id).unwrap_or_else(|| {
                passes.insert(next, pass.clone());
                next
            });
        }
        self.set_passes(passes);
        let indexes = Vec::from_iter(
            rerun.outline.passes.iter().map(|it| self.position(it).unwrap_or_default()),
        );
        let behind = |pass: &str| self.outline.find_pass(pass).map_or(0, |at| at + 1);
        let inside = window.start.as_deref().map_or(0, behind)..behind(&window.end);
        let mut found = FxHashMap::from_iter(rerun.outline.functions.iter().zip(changes));
        for (symbol, &function) in symbols.iter().zip(functions) {
            let Some(changes) = found.remove(symbol) else { continue };
            let changes = changes.into_iter().map(|it| Change { pass: indexes[it.pass], ..it });
            let own = &mut self.changes[function];
            own.retain(|it| !inside.contains(&it.pass));
            let at = own.partition_point(|it| it.pass < inside.start);
            own.splice(at..at, changes.filter(|it| inside.contains(&it.pass)));
        }
        Ok(())
    }

    /// The pass that made that change of the function, if there are so many.
    pub(super) fn pass(&self, function: usize, change: usize) -> Option<&Pass> {
        self.changes[function].get(change).map(|it| &self.outline.passes[it.pass])
    }

    /// How many of a function's first changes gave the same text in both recordings.
    pub(super) fn common_changes(pair: &[Self; 2], functions: [usize; 2]) -> usize {
        let [old, new] = [0, 1].map(|side| &pair[side].changes[functions[side]]);
        old.iter().zip(new).take_while(|(old, new)| old.hash == new.hash).count()
    }

    /// The function's latest change once so many passes have run.
    pub(crate) fn last_change(&self, function: usize, passes: usize) -> Option<usize> {
        self.changes[function].iter().rposition(|it| it.pass < passes)
    }

    /// The function after that change of it.
    pub(crate) fn stage(&self, function: usize, change: usize) -> io::Result<Function> {
        let (Change { start, length, .. }, mut file) = (self.changes[function][change], &self.file);
        file.seek(SeekFrom::Start(start))?;
        let text = io::read_to_string(file.take(length))?;
        let module = match self.outline.is_from_dumps {
            true => Importer::of(self.outline.target.clone(), self.outline.release)
                .read_alone(&text)
                .ok()
                .map(|it| it.module),
            false => Some(crate::parse(text).module),
        };
        let function = module.and_then(|mut it| {
            it.functions_mut().next().map(|it| std::mem::replace(it, Function::new("")))
        });
        function.ok_or_else(|| io::Error::other("a stage that was read once cannot be read again"))
    }

    pub(super) fn position(&self, pass: &Pass) -> Option<usize> {
        self.outline.passes.iter().position(|it| it.id == pass.id)
    }
}

/// Runs a compile, and adds its stages to `file`.
fn spool(
    stages: &mut Stages,
    wanted: &[String],
    listener: &dyn Listener,
    mut file: &File,
    mut watch: impl FnMut(&PassChange<'_>) -> Result<(), Error>,
) -> Result<Vec<Vec<Change>>, Error> {
    let (mut changes, mut start) = (Vec::new(), file.seek(SeekFrom::End(0))?);
    stages.run(wanted, listener, |change| {
        watch(&change)?;
        let (text, pass) = (change.after.text(), change.pass);
        changes.resize_with(change.outline.functions.len(), Vec::new);
        let (length, hash) = (text.len() as u64, xxh3_128(text.as_bytes()));
        changes[change.function].push(Change { pass, start, length, hash });
        start += length;
        file.write_all(text.as_bytes()).map_err(Error::Io)
    })?;
    changes.resize_with(stages.outline.functions.len(), Vec::new);
    Ok(changes)
}

/// A second run of a compile has nothing new to say.
pub(crate) struct Unheard;

impl Listener for Unheard {
    fn note(&self, _: &str) {}
    fn warn(&self, _: &str) {}
    fn llc_said(&self, _: &str) {}
}

/// Functions go by their demangled names, since a Rust symbol's hash depends on the compiler.
pub(crate) fn pair_functions([old, new]: [&[String]; 2]) -> Vec<FunctionPair> {
    let (mut pairs, mut unpaired) = (Vec::new(), FxHashMap::<_, Vec<usize>>::default());
    for (index, symbol) in old.iter().enumerate() {
        pairs.push([Some(index), None]);
        unpaired.entry(demangled(symbol)).or_default().push(index);
    }
    for (index, symbol) in new.iter().enumerate() {
        let namesakes = unpaired.entry(demangled(symbol)).or_default();
        match namesakes
            .iter()
            .position(|&it| old[it] == *symbol)
            .or((!namesakes.is_empty()).then_some(0))
        {
            Some(at) => pairs[namesakes.remove(at)][1] = Some(index),
            None => pairs.push([None, Some(index)]),
        }
    }
    pairs
}
