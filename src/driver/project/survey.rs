//! Doing one job on every compile of a build, in parallel, so that one failure loses no other result.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{array, slice, thread};

use super::{Coverage, Entry, FailedFile, Project, Skip};
use crate::driver::llc::{Compile, Error, Listener};
use crate::driver::stages::Stages;
use crate::support::demangle;

/// How to go through a build.
pub(crate) struct Survey<'a> {
    /// The functions to look at, or none for all. Each must be in some file.
    pub wanted: &'a [String],
    pub may_use_bridge: bool,
    pub timeout: Duration,
    pub listener: &'a (dyn Listener + Sync),
    /// Hears how many files are finished, and how many there are.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// One file, as each of `N` builds compiles it.
pub(crate) struct Unit<'a, const N: usize> {
    /// Its place in the report.
    pub index: usize,
    pub name: &'a str,
    /// `None` where a build lacks the file, or makes no code of it.
    pub entries: [Option<&'a Entry>; N],
    pub stages: [Option<Stages>; N],
    /// The symbols that were asked for and that this file defines, or none for all.
    pub wanted: Vec<String>,
}

/// An entry, with the reason why it cannot be compiled if there is one.
pub(super) type Listed<'a> = (&'a Entry, Option<&'a Skip>);

impl Survey<'_> {
    /// The result of `work` for each file that has one, in the database's order.
    pub(crate) fn each<T: Send>(
        &self,
        project: &Project,
        work: impl Fn(&Unit<'_, 1>, &Entry, Stages) -> Result<Option<T>, Error> + Sync,
    ) -> Result<(Vec<T>, Coverage), Error> {
        let files = Vec::from_iter(project.listed().map(|it| [Some(it)]));
        self.run(&files, |mut unit| match (unit.entries, unit.stages[0].take()) {
            ([Some(entry)], Some(stages)) => work(&unit, entry, stages),
            _ => Ok(None),
        })
    }

    /// The same for the files of two builds, side by side.
    pub(crate) fn each_pair<T: Send>(
        &self,
        projects: &[Project; 2],
        work: impl Fn(Unit<'_, 2>) -> Result<Option<T>, Error> + Sync,
    ) -> Result<(Vec<T>, Coverage), Error> {
        self.run(&super::pairing::pair_files(projects), work)
    }

    fn run<T: Send, const N: usize>(
        &self,
        files: &[[Option<Listed<'_>>; N]],
        work: impl Fn(Unit<'_, N>) -> Result<Option<T>, Error> + Sync,
    ) -> Result<(Vec<T>, Coverage), Error> {
        // A large file that started last would keep the other cores waiting.
        let mut order = Vec::from_iter(0..files.len());
        order.sort_by_cached_key(|&at| newest(&files[at]).file.metadata().map_or(0, |it| it.len()));
        let (queue, finished, defined) = (Mutex::new(order), AtomicUsize::new(0), Mutex::default());
        let attempt = |index: usize| {
            let job = || self.unit(index, &files[index], &defined)?.map_or(Ok(None), &work);
            let result = catch_unwind(AssertUnwindSafe(job))
                .unwrap_or_else(|_| Err(Error::environment("mirkit panicked, which is a bug")));
            (self.progress)(finished.fetch_add(1, Ordering::Relaxed) + 1, files.len());
            (index, result)
        };
        let next = || {
            let index = queue.lock().expect("popping does not panic").pop();
            index.filter(|_| !crate::support::process::is_interrupted())
        };
        (self.progress)(0, files.len());
        // These threads wait for compilers, which would starve rayon's pool.
        let mut results: Vec<_> = thread::scope(|scope| {
            let worker = || Vec::from_iter(std::iter::from_fn(next).map(attempt));
            let workers =
                Vec::from_iter((0..rayon::current_num_threads()).map(|_| scope.spawn(worker)));
            workers.into_iter().flat_map(|it| it.join().expect("a job's panic is caught")).collect()
        });
        if crate::support::process::is_interrupted() {
            return Err(Error::Interrupted);
        }
        results.sort_by_key(|it| it.0);

        let (mut found, mut coverage) = (Vec::new(), Coverage::default());
        for (index, result) in results {
            let file = newest(&files[index]).name.clone();
            match result {
                Ok(Some(result)) => {
                    found.push(result);
                    coverage.done.push(file);
                }
                Ok(None) => coverage.skipped.push(file),
                Err(error) => coverage.failed.push(FailedFile { file, error: error.to_string() }),
            }
        }
        let defined: BTreeSet<String> = defined.into_inner().expect("extending does not panic");
        if coverage.failed.is_empty() {
            demangle::demand_all(self.wanted, defined.iter().map(String::as_str))
                .map_err(|lack| Error::refused(format!("the build {lack}")))?;
        }
        Ok((found, coverage))
    }

    /// `None` if there is nothing to do. With functions to look for, `defined` gets the file's symbols.
    fn unit<'a, const N: usize>(
        &self,
        index: usize,
        file: &[Option<Listed<'a>>; N],
        defined: &Mutex<BTreeSet<String>>,
    ) -> Result<Option<Unit<'a, N>>, Error> {
        let (mut stages, mut wanted) = (array::from_fn(|_| None), BTreeSet::new());
        for (stages, listed) in stages.iter_mut().zip(file) {
            let compile = match listed {
                Some((entry, None)) => entry.compile(self.timeout)?,
                Some((_, Some(Skip::Unusable(why)))) => return Err(Error::environment(why)),
                Some((_, Some(Skip::NoCode))) | None => None,
            };
            let Some(compile) = compile else { continue };
            let own = self.wanted_in(&compile, defined)?;
            if self.wanted.is_empty() || !own.is_empty() {
                *stages = Some(Stages::of_compile(compile, self.may_use_bridge));
                wanted.extend(own);
            }
        }
        let entries = array::from_fn(|at| file[at].filter(|_| stages[at].is_some()).map(|it| it.0));
        let (name, wanted) = (&*newest(file).name, Vec::from_iter(wanted));
        Ok(entries.iter().any(Option::is_some).then_some(Unit {
            index,
            name,
            entries,
            stages,
            wanted,
        }))
    }

    fn wanted_in(
        &self,
        compile: &Compile,
        defined: &Mutex<BTreeSet<String>>,
    ) -> Result<Vec<String>, Error> {
        if self.wanted.is_empty() {
            return Ok(Vec::new());
        }
        let symbols = Vec::from_iter(compile.function_names()?.iter().map(ToString::to_string));
        defined.lock().expect("extending does not panic").extend(symbols.iter().cloned());
        let is_here = |name: &&String| {
            symbols.iter().any(|symbol| demangle::is_wanted(slice::from_ref(name), symbol))
        };
        Ok(self.wanted.iter().filter(is_here).cloned().collect())
    }
}

/// The file's entry in the last build that has it.
fn newest<'a>(file: &[Option<Listed<'a>>]) -> &'a Entry {
    file.iter().flatten().next_back().expect("some build lists the file").0
}
