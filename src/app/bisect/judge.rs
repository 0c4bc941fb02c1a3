//! Whether a build fails, from runs of a test that may be flaky.
//!
//! One run counts until some build has both passed and failed. Then the rates of the bad build and
//! of the good one say which result can be believed at once, and how often the other must be seen.

use rustc_hash::FxHashMap;

/// The chance that one verdict on a flaky test is wrong.
const RISK: f64 = 0.01;
/// A test that needs more runs than this for a verdict is of no use.
const MAX_RUNS: usize = 100;

/// How many runs had each result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    pub passes: usize,
    pub failures: usize,
}

impl Tally {
    pub(super) fn runs(self) -> usize {
        self.passes + self.failures
    }

    pub(super) fn is_mixed(self) -> bool {
        self.passes > 0 && self.failures > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    Fails(bool),
    RunAgain,
    /// An earlier verdict may be wrong, so the search must start over.
    Contradiction,
}

const STEADY: Tally = Tally { passes: 1, failures: 1 };

/// Builds are known by a hash.
pub(super) struct Judge {
    /// A verdict takes either of these counts.
    needed: Tally,
    tallies: FxHashMap<u64, Tally>,
    /// The part of each tally that its next verdict does not go by.
    spent: FxHashMap<u64, Tally>,
    verdicts: FxHashMap<u64, bool>,
}

impl Judge {
    /// A build must pass `repeats` times to count as good.
    pub(super) fn new(repeats: usize) -> Self {
        let needed = Tally { passes: repeats, failures: 1 };
        let (tallies, spent, verdicts) = Default::default();
        Self { needed, tallies, spent, verdicts }
    }

    pub(super) fn record(&mut self, build: u64, has_failed: bool) {
        let tally = self.tallies.entry(build).or_default();
        *(if has_failed { &mut tally.failures } else { &mut tally.passes }) += 1;
    }

    pub(super) fn forget(&mut self, build: u64) {
        self.tallies.remove(&build);
        self.spent.remove(&build);
        self.verdicts.remove(&build);
    }

    /// Has the build earn its verdict again, with new runs.
    pub(super) fn doubt(&mut self, build: u64) {
        self.spent.insert(build, self.tally(build));
    }

    /// How many runs a verdict of each kind takes, together.
    pub(super) fn runs_for_both(&self) -> usize {
        self.needed.runs()
    }

    /// How many runs of a steady test have repeated an earlier result.
    pub(super) fn repetitions(&self) -> usize {
        let repeated = self.tallies.values().map(|it| it.runs() - 1);
        if self.is_flaky() { 0 } else { repeated.sum() }
    }

    pub(super) fn tally(&self, build: u64) -> Tally {
        self.tallies.get(&build).copied().unwrap_or_default()
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.tallies.values().any(|it| it.is_mixed())
    }

    /// `insistence` multiplies the runs that a verdict takes.
    pub(super) fn rule(&mut self, build: u64, insistence: usize) -> Ruling {
        let (seen, needed) = (self.tally(build), self.needed);
        if needed == STEADY && seen.is_mixed() {
            return Ruling::Contradiction;
        }
        let spent = self.spent.get(&build).copied().unwrap_or_default();
        let seen =
            Tally { passes: seen.passes - spent.passes, failures: seen.failures - spent.failures };
        let insistence = if needed == STEADY { insistence } else { insistence.min(2) };
        let fails = match (
            seen.failures >= needed.failures * insistence,
            seen.passes >= needed.passes * insistence,
        ) {
            (false, false) => return Ruling::RunAgain,
            (true, true) if needed.failures == needed.passes => seen.failures > seen.passes,
            (true, true) => needed.failures < needed.passes,
            (fails, _) => fails,
        };
        match self.verdicts.insert(build, fails) {
            Some(earlier) if earlier != fails => Ruling::Contradiction,
            _ => Ruling::Fails(fails),
        }
    }

    /// Asks for more runs from now on, given those of the `bad` build and of the `good` one.
    /// Returns whether the test can still tell them apart.
    pub(super) fn grow_wary(&mut self, bad: Tally, good: Tally) -> bool {
        // The rate of the misleading result is rounded up, since the sample is small.
        let runs_against = |misleading: usize, of: Tally| {
            let rate = (misleading + 1) as f64 / (of.runs() + 2) as f64;
            RISK.log(rate).ceil() as usize
        };
        let Tally { passes, failures } = self.needed;
        self.needed = match (bad.passes, good.failures) {
            // The good build has the fault too, and has passed by luck.
            (_, 1..) if bad.passes > 0 || good.failures > 2 * good.passes => {
                let both = Tally {
                    passes: bad.passes + good.passes,
                    failures: bad.failures + good.failures,
                };
                Tally { passes: runs_against(both.passes, both).max(2 * passes), ..STEADY }
            }
            (1.., _) => Tally { passes: runs_against(bad.passes, bad).max(2 * passes), ..STEADY },
            (0, 1..) => {
                Tally { failures: runs_against(good.failures, good).max(2 * failures), ..STEADY }
            }
            // Only mixed builds waver, so the majority decides.
            (0, 0) => Tally { passes: 2 * passes + 1, failures: 2 * failures + 1 },
        };
        self.spent.clear();
        self.verdicts.clear();
        self.needed.runs() <= MAX_RUNS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ruling on a new build, and how many of the `results` it took.
    fn rule(judge: &mut Judge, results: &str, insistence: usize) -> (Ruling, usize) {
        judge.forget(0);
        for (runs, result) in results.chars().enumerate() {
            judge.record(0, result == 'F');
            match judge.rule(0, insistence) {
                Ruling::RunAgain => {}
                ruling => return (ruling, runs + 1),
            }
        }
        (Ruling::RunAgain, results.len())
    }

    fn tally(passes: usize, failures: usize) -> Tally {
        Tally { passes, failures }
    }

    #[test]
    fn a_steady_test_is_believed_until_it_wavers() {
        let judge = &mut Judge::new(1);
        assert_eq!(rule(judge, "Fp", 1), (Ruling::Fails(true), 1));
        assert_eq!(rule(judge, "pppp", 3), (Ruling::Fails(false), 3));
        assert_eq!(rule(judge, "pFp", 3), (Ruling::Contradiction, 2));
    }

    #[test]
    fn a_fault_that_shows_only_sometimes_makes_a_pass_take_many_runs() {
        let judge = &mut Judge::new(1);
        assert!(judge.grow_wary(tally(4, 4), tally(8, 0)));
        assert_eq!(rule(judge, "pppFp", 1), (Ruling::Fails(true), 4));
        assert_eq!(rule(judge, "pppppppp", 1), (Ruling::Fails(false), 7));
        judge.record(0, true);
        assert_eq!(judge.rule(0, 1), Ruling::Contradiction);
    }

    #[test]
    fn a_test_that_fails_without_cause_makes_a_failure_take_many_runs() {
        let judge = &mut Judge::new(1);
        assert!(judge.grow_wary(tally(0, 8), tally(6, 2)));
        assert_eq!(rule(judge, "FFpF", 1), (Ruling::Fails(false), 3));
        assert_eq!(rule(judge, "FFFFF", 1), (Ruling::Fails(true), 4));
    }

    #[test]
    fn a_good_build_that_wavers_as_the_bad_one_does_is_no_longer_good() {
        let judge = &mut Judge::new(1);
        assert!(judge.grow_wary(tally(4, 4), tally(5, 3)));
        assert_eq!(rule(judge, "pppppFp", 1), (Ruling::Fails(true), 6));
    }
}
