//! Trying builds: each is installed, built and tested as often as a verdict takes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::judge::{Judge, Ruling, Tally};
use super::report::Search;
use super::test::{self, Ending, Environment, Run};
use super::{Observer, Options, search};
use crate::driver::llc::Error;

/// A test that passes as built gets so many runs to fail.
const CHANCES: usize = 5;
/// So many runs of a build measure how flaky the test is.
const SAMPLE: usize = 8;
/// Until a passing run shows how long the test takes, it first gets this fraction of `--timeout`.
const FIRST_SHARE: u32 = 20;
/// After that, a run may take this long, plus a multiple of the slowest that has ended.
const GRACE: Duration = Duration::from_secs(5);
const SLOWDOWN: u32 = 5;

/// The files or crates, by their index, that are not as built.
pub(super) type Build<W> = BTreeMap<usize, <W as Workspace>::Replacement>;

/// A build tree in which some code can be replaced.
pub(super) trait Workspace {
    type Replacement: Clone + Hash;

    /// Arranges for the next build to be that one, if it runs with the returned variables.
    fn install(&mut self, build: &Build<Self>) -> Result<Environment, Error>;

    /// Whether the build that has just run was the one that was installed. If not, the parts that
    /// cannot be replaced are left as built from now on, unless that leaves nothing to search.
    fn check(&mut self, observer: &dyn Observer) -> Result<bool, Error>;
}

/// Why a search has stopped short.
pub(super) enum Stop {
    /// The test has contradicted itself.
    Flaky,
    Error(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub(super) struct Trials<'a, W: Workspace> {
    pub workspace: W,
    pub observer: &'a dyn Observer,
    /// How often the test has run.
    pub count: usize,
    /// What the latest failing run printed last.
    pub last_failure: String,
    options: &'a Options<'a>,
    build_command: Option<String>,
    judge: Judge,
    /// The first build that has passed.
    good: Option<Build<W>>,
    slowest: Duration,
    /// The limit on a run until a build passes, if that is a guess.
    guessed_limit: Option<Duration>,
    /// The builds that have hung under that guess, and so may only be slow.
    ended_early: Vec<u64>,
}

fn key<W: Workspace>(build: &Build<W>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(build)
}

impl<'a, W: Workspace> Trials<'a, W> {
    pub(super) fn new(
        workspace: W,
        build_command: Option<String>,
        options: &'a Options<'a>,
        observer: &'a dyn Observer,
    ) -> Self {
        Self {
            workspace,
            observer,
            count: 0,
            last_failure: String::new(),
            options,
            build_command,
            judge: Judge::new(options.repeats),
            good: None,
            slowest: Duration::ZERO,
            guessed_limit: None,
            ended_early: Vec::new(),
        }
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.judge.is_flaky()
    }

    /// Whether the test ever fails as built. Unless the tree `is_built`, it may take long.
    pub(super) fn fails_as_built(&mut self, is_built: bool) -> Result<bool, Error> {
        let may_guess =
            (is_built || self.build_command.is_some()) && self.options.test_timeout.is_none();
        self.guessed_limit = may_guess.then_some(self.first_limit());
        for _ in 0..CHANCES.max(self.options.repeats) {
            match self.run(&Build::<W>::new(), "as built")? {
                Ending::Passed => {}
                Ending::NotFound => {
                    let why = format!("the test cannot be run: {}", self.last_failure);
                    return Err(Error::environment(why));
                }
                Ending::Hung => return Ok(true),
                Ending::Failed => {
                    // A failure may come at once, and says nothing of how long a pass takes.
                    self.guessed_limit = None;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Runs `search` until the test has not contradicted itself, with more runs for each verdict
    /// every time. `None` if no number of runs will do.
    pub(super) fn until_consistent(
        &mut self,
        mut search: impl FnMut(&mut Self) -> Result<Search, Stop>,
    ) -> Result<Option<Search>, Error> {
        let as_built = Build::<W>::new();
        loop {
            match self.fails(&as_built, "as built").and_then(|_| search(self)) {
                Ok(found) if found.good.is_none() && self.guessed_limit.is_some() => {
                    self.observer.note("the test may only be slow, so it gets more time");
                    self.guessed_limit = None;
                    // As built, it runs again once a good build has shown how long it may take.
                    let others = self.ended_early.extract_if(.., |it| *it != key::<W>(&as_built));
                    others.for_each(|build| self.judge.forget(build));
                    continue;
                }
                Ok(found) => return Ok(Some(found)),
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Flaky) => self.observer.note("the test is flaky, so trials are repeated"),
            }
            let bad = self.sample(&as_built, "as built")?;
            let good =
                self.good.clone().map(|it| self.sample(&it, "the good build")).transpose()?;
            if !self.judge.grow_wary(bad, good.unwrap_or_default()) {
                return Ok(None);
            }
        }
    }

    fn sample(&mut self, build: &Build<W>, what: &str) -> Result<Tally, Error> {
        while self.judge.tally(key::<W>(build)).runs() < SAMPLE {
            self.run(build, what)?;
        }
        Ok(self.judge.tally(key::<W>(build)))
    }

    /// `what` describes the build. One that has been tried is not run again.
    pub(super) fn fails(&mut self, build: &Build<W>, what: &str) -> Result<bool, Stop> {
        self.fails_repeatedly(build, what, 1)
    }

    pub(super) fn fails_repeatedly(
        &mut self,
        build: &Build<W>,
        what: &str,
        insistence: usize,
    ) -> Result<bool, Stop> {
        loop {
            match self.judge.rule(key::<W>(build), insistence) {
                Ruling::Fails(fails) => return Ok(fails),
                Ruling::Contradiction => return Err(Stop::Flaky),
                Ruling::RunAgain => self.run(build, what)?,
            };
        }
    }

    /// Now that a good build has shown the test's length, makes sure that it had time as built.
    pub(super) fn demand_true_hang(&mut self) -> Result<(), Stop> {
        let ended_early = std::mem::take(&mut self.ended_early);
        if self.limit() > self.first_limit() {
            ended_early.into_iter().for_each(|build| self.judge.forget(build));
        }
        match self.fails(&Build::<W>::new(), "as built, with more time")? {
            true => Ok(()),
            false => Err(Error::environment("the test passes as built, given time").into()),
        }
    }

    /// Has that build run again when it is next asked about.
    pub(super) fn forget(&mut self, build: &Build<W>) {
        self.judge.forget(key::<W>(build));
    }

    /// The fewest of the replacements of `good` that must be left out for the test to fail, and
    /// the build without them. `noun` is the plural of what is replaced.
    pub(super) fn needed_as_built(
        &mut self,
        good: &Build<W>,
        noun: &str,
    ) -> Result<(Vec<usize>, Build<W>), Stop> {
        let suspects = Vec::from_iter(good.keys().copied());
        let without = |set: &[usize]| {
            let mut build = good.clone();
            set.iter().for_each(|&at| drop(build.remove(&suspects[at])));
            build
        };
        let needed = search::minimal_failing(suspects.len(), |set, insistence| {
            let what = format!("{} of {} {noun} as built", set.len(), suspects.len());
            self.fails_repeatedly(&without(set), &what, insistence)
        })?;
        Ok((needed.iter().map(|&at| suspects[at]).collect(), without(&needed)))
    }

    /// Whether the test still fails with only the `guilty` parts of the `good` build.
    pub(super) fn has_other_fault(
        &mut self,
        good: &Build<W>,
        guilty: &[usize],
    ) -> Result<bool, Stop> {
        let mut build = good.clone();
        build.retain(|index, _| guilty.contains(index));
        self.fails(&build, "all but the guilty code as built")
    }

    /// Tries both sides of a conclusion again. Two runs in a row catch a test that alternates.
    pub(super) fn confirm(&mut self, failing: &Build<W>, passing: &Build<W>) -> Result<bool, Stop> {
        Ok(self.fails_repeatedly(failing, "with the fault, again", 3)?
            && !self.fails_repeatedly(passing, "without the fault, again", 2)?)
    }

    /// Has the build link what it did before the search.
    pub(super) fn rebuild(&mut self) -> Result<(), Error> {
        let as_built = Build::<W>::new();
        if self.build_command.is_none() {
            return self.run(&as_built, "as built, to link it again").map(drop);
        }
        let environment = self.workspace.install(&as_built)?;
        self.build(environment)
    }

    fn first_limit(&self) -> Duration {
        self.options.timeout / FIRST_SHARE
    }

    fn limit(&self) -> Duration {
        let learnt = self.good.is_some().then(|| GRACE + SLOWDOWN * self.slowest);
        self.options.test_timeout.or(learnt).or(self.guessed_limit).unwrap_or(self.options.timeout)
    }

    fn build(&self, environment: Environment) -> Result<(), Error> {
        let Some(line) = &self.build_command else { return Ok(()) };
        let run = test::run(line, environment, self.options.timeout)?;
        let how = match run.ending {
            Ending::Passed => return Ok(()),
            Ending::Hung => "took longer than --timeout allows",
            Ending::Failed | Ending::NotFound => "failed",
        };
        Err(Error::environment(format!(
            "`{line}` {how}. --build names another command, and `--build true` leaves it to the \
             test. Its output ends:\n{}",
            run.tail
        )))
    }

    /// Says so if a wait that nothing is known about grows long.
    fn test(&self, environment: Environment, limit: Duration) -> Result<Run, Error> {
        let long = self.first_limit();
        let is_blind = self.good.is_none() && self.options.test_timeout.is_none() && limit > long;
        let (observer, (running, end)) = (self.observer, mpsc::channel::<()>());
        thread::scope(|scope| {
            scope.spawn(move || {
                if is_blind && end.recv_timeout(long) == Err(RecvTimeoutError::Timeout) {
                    observer.note(&format!(
                        "the test counts as hung after {} s; --test-timeout sets that",
                        limit.as_secs()
                    ));
                }
            });
            let _running = running;
            test::run(self.options.test, environment, limit)
        })
    }

    fn run(&mut self, build: &Build<W>, what: &str) -> Result<Ending, Error> {
        let (environment, limit) = (self.workspace.install(build)?, self.limit());
        self.build(environment.clone())?;
        let mut run = self.test(environment, limit)?;
        self.count += 1;
        if !self.workspace.check(self.observer)? {
            self.observer.progress(&format!("trial {}: {what}: does not count", self.count));
            return self.run(build, what);
        }
        self.judge.record(key::<W>(build), run.ending != Ending::Passed);
        let result = match run.ending {
            Ending::Passed => "passes".to_owned(),
            Ending::Hung => format!("hangs (ended after {} s)", limit.as_secs()),
            Ending::Failed | Ending::NotFound => "fails".to_owned(),
        };
        self.observer.progress(&format!("trial {}: {what}: {result}", self.count));
        if run.ending == Ending::Hung {
            let is_guess = self.good.is_none() && self.guessed_limit.is_some();
            self.ended_early.extend(is_guess.then(|| key::<W>(build)));
            run.tail += &format!("\n(ended after {} s; see --test-timeout)", limit.as_secs());
        } else {
            self.slowest = self.slowest.max(run.time);
        }
        match run.ending {
            Ending::Passed if build.is_empty() => {}
            Ending::Passed => drop(self.good.get_or_insert_with(|| build.clone())),
            _ => self.last_failure = run.tail,
        }
        Ok(run.ending)
    }
}
