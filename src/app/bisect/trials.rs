//! Trying builds: each is installed, built and tested as often as a verdict takes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::judge::{Judge, Ruling, Tally};
use super::report::{Culprit, Search};
use super::test::{self, Ending, Environment, Run};
use super::{Observer, Options, search};
use crate::driver::llc::Error;

/// A test that passes as built gets so many runs to fail.
const CHANCES: usize = 5;
/// So many runs of a build measure how flaky the test is.
const SAMPLE: usize = 8;
/// A flaky test gets so many runs to fail once more.
const LATER_CHANCES: usize = 20;
/// The search starts at most so often.
const ROUNDS: usize = 5;
/// A test that is a coin toss gets through so many foretold runs once in a thousand times.
const FORETOLD: usize = 10;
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
    /// The same of the latest build that could not be made.
    pub last_unbuildable: String,
    options: &'a Options<'a>,
    build_command: Option<String>,
    judge: Judge,
    /// The first build that has been judged to pass, in this round.
    good: Option<Build<W>>,
    /// A run has passed, and so shown how long one may take.
    has_passed: bool,
    /// How often this round has halved its files and functions.
    pub halvings: usize,
    /// Then the failure of a link is what is searched for.
    fails_link_as_built: bool,
    /// Why those builds cannot be tested.
    unbuildable: FxHashMap<u64, String>,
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
            last_unbuildable: String::new(),
            options,
            build_command,
            judge: Judge::new(options.repeats),
            good: None,
            has_passed: false,
            halvings: 0,
            fails_link_as_built: false,
            unbuildable: FxHashMap::default(),
            slowest: Duration::ZERO,
            guessed_limit: None,
            ended_early: Vec::new(),
        }
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.judge.is_flaky()
    }

    pub(super) fn as_built(&self) -> Tally {
        self.judge.tally(key::<W>(&Build::<W>::new()))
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
        for _ in 0..ROUNDS {
            self.halvings = 0;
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
            if !self.fails_once_more()? {
                break;
            }
            let bad = self.sample(&as_built, "as built")?;
            let good = self.good.take().map(|it| self.sample(&it, "the good build")).transpose()?;
            if !self.judge.grow_wary(bad, good.unwrap_or_default()) {
                break;
            }
        }
        Ok(None)
    }

    /// A failure that does not come back cannot be searched for.
    fn fails_once_more(&mut self) -> Result<bool, Error> {
        for _ in 0..LATER_CHANCES.max(self.judge.runs_for_both()) {
            if self.run(&Build::<W>::new(), "as built")? != Ending::Passed {
                return Ok(true);
            }
        }
        Ok(false)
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

    /// The same, or `None` if that build cannot be made.
    pub(super) fn try_fails(&mut self, build: &Build<W>, what: &str) -> Result<Option<bool>, Stop> {
        match self.fails(build, what) {
            Err(Stop::Error(Error::Failed { .. })) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(super) fn fails_repeatedly(
        &mut self,
        build: &Build<W>,
        what: &str,
        insistence: usize,
    ) -> Result<bool, Stop> {
        loop {
            match self.judge.rule(key::<W>(build), insistence) {
                Ruling::Fails(fails) => {
                    if !fails && !build.is_empty() {
                        self.good.get_or_insert_with(|| build.clone());
                    }
                    return Ok(fails);
                }
                Ruling::Contradiction => return Err(Stop::Flaky),
                Ruling::RunAgain => self.run(build, what)?,
            };
        }
    }

    /// Now that a good build has passed, makes sure that the test still fails as built, and that it
    /// has had the time that it takes.
    pub(super) fn demand_true_failure(&mut self) -> Result<(), Stop> {
        let (as_built, ended_early) = (Build::<W>::new(), std::mem::take(&mut self.ended_early));
        if self.limit() > self.first_limit() {
            ended_early.into_iter().for_each(|build| self.judge.forget(build));
        }
        if !self.fails(&as_built, "as built, with more time")? {
            return Err(Error::environment("the test passes as built, given time").into());
        }
        self.fails_repeatedly(&as_built, "as built, again", 2).map(drop)
    }

    /// Any results lead to some culprit, so only those that were foretold show that the test depends on
    /// the build. If the culprit's code is seen to be wrong, each halving that led there counts as one.
    pub(super) fn rule_out_chance(
        &mut self,
        failing: &Build<W>,
        passing: &Build<W>,
        search: &Search,
    ) -> Result<(), Stop> {
        let is_seen = !self.is_flaky() && search.culprits.iter().any(Culprit::is_seen_in_code);
        let foretold = self.judge.repetitions() + if is_seen { self.halvings } else { 0 };
        let verdicts = FORETOLD.saturating_sub(foretold).div_ceil(self.judge.runs_for_both());
        let sides = [
            (failing, true, "with the fault, again"),
            (passing, false, "without the fault, again"),
        ];
        for (build, fails, what) in sides {
            for _ in 0..verdicts {
                self.judge.doubt(key::<W>(build));
                if self.fails(build, what)? != fails {
                    return Err(Stop::Flaky);
                }
            }
        }
        Ok(())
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
        self.halvings += suspects.len().max(1).ilog2() as usize;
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
        Ok(self.try_fails(&build, "all but the guilty code as built")? == Some(true))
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
        self.build(environment)?.map_or(Ok(()), |why| Err(Error::environment(why)))
    }

    fn first_limit(&self) -> Duration {
        self.options.timeout / FIRST_SHARE
    }

    fn limit(&self) -> Duration {
        let learnt = self.has_passed.then(|| GRACE + SLOWDOWN * self.slowest);
        self.options.test_timeout.or(learnt).or(self.guessed_limit).unwrap_or(self.options.timeout)
    }

    /// Returns what has gone wrong, if anything.
    fn build(&self, environment: Environment) -> Result<Option<String>, Error> {
        let Some(line) = &self.build_command else { return Ok(None) };
        let run = test::run(line, environment, self.options.timeout)?;
        let how = match run.ending {
            Ending::Passed => return Ok(None),
            Ending::Hung => "took longer than --timeout allows",
            Ending::Failed | Ending::NotFound => "failed",
        };
        Ok(Some(format!(
            "`{line}` {how}. --build names another command, and `--build true` leaves it to the \
             test. Its output ends:\n{}",
            run.tail
        )))
    }

    /// Says so if a wait that nothing is known about grows long.
    fn test(&self, environment: Environment, limit: Duration) -> Result<Run, Error> {
        let long = self.first_limit();
        let is_blind = !self.has_passed && self.options.test_timeout.is_none() && limit > long;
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

    /// A build that cannot be made says nothing of the fault. It gives [`Error::Failed`].
    fn run(&mut self, build: &Build<W>, what: &str) -> Result<Ending, Error> {
        let failed = |messages| Error::Failed { tool: format!("the build ({what})"), messages };
        if let Some(why) = self.unbuildable.get(&key::<W>(build)) {
            return Err(failed(why.clone()));
        }
        let (environment, limit) = (self.workspace.install(build)?, self.limit());
        if let Some(why) = self.build(environment.clone())? {
            if build.is_empty() {
                return Err(Error::environment(why));
            }
            return Err(failed(self.give_up(build, what, why)));
        }
        let mut run = self.test(environment, limit)?;
        self.count += 1;
        if !self.workspace.check(self.observer)? {
            self.observer.progress(&format!("trial {}: {what}: does not count", self.count));
            return self.run(build, what);
        }
        if run.has_failed_link && run.ending != Ending::Passed {
            self.fails_link_as_built |= build.is_empty();
            if !self.fails_link_as_built {
                return Err(failed(self.give_up(build, what, run.tail)));
            }
        }
        self.judge.record(key::<W>(build), run.ending != Ending::Passed);
        let result = match run.ending {
            Ending::Passed => "passes".to_owned(),
            Ending::Hung => format!("hangs (ended after {} s)", limit.as_secs()),
            Ending::Failed | Ending::NotFound => "fails".to_owned(),
        };
        self.observer.progress(&format!("trial {}: {what}: {result}", self.count));
        if run.ending == Ending::Hung {
            let is_guess = !self.has_passed && self.guessed_limit.is_some();
            self.ended_early.extend(is_guess.then(|| key::<W>(build)));
            run.tail += &format!("\n(ended after {} s; see --test-timeout)", limit.as_secs());
        } else {
            self.slowest = self.slowest.max(run.time);
        }
        match run.ending {
            Ending::Passed if build.is_empty() => {}
            Ending::Passed => self.has_passed = true,
            _ => self.last_failure = run.tail,
        }
        Ok(run.ending)
    }

    fn give_up(&mut self, build: &Build<W>, what: &str, why: String) -> String {
        self.observer.progress(&format!("{what}: cannot be built, so it does not count"));
        self.unbuildable.insert(key::<W>(build), why.clone());
        self.last_unbuildable.clone_from(&why);
        why
    }
}
