//! The search for the smallest interesting file.
//!
//! Each step offers a list of things that it could remove. Runs of them are tried, from the whole
//! list down to single ones, and the steps repeat until none has any more success.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::thread;

use rustc_hash::FxHashSet;

use super::picker::Picker;
use super::repair::Context;
use super::steps::{DELTA_PASSES, DeltaPass};
use crate::driver::llc;
use crate::model::Module;
use crate::support::process;
use crate::support::text::with_final_newline;
use crate::target::tables::Tables;

/// Tells which candidates are interesting.
pub(crate) trait Test: Sync {
    /// How many tests may run at once.
    fn jobs(&self) -> usize;

    /// A text that runs out of time is not.
    fn is_interesting(&self, text: &str) -> Result<bool, llc::Error>;
}

/// Hears how a reduction goes.
pub(crate) trait Observer {
    type Error: From<llc::Error>;

    /// The step `name` is about to run the test.
    fn testing(&mut self, name: &'static str);

    /// `text` is interesting, and replaces all that went before.
    fn improved(&mut self, text: String) -> Result<(), Self::Error>;
}

struct Reduction<'a, O> {
    best: Module,
    context: Context<'a>,
    test: &'a dyn Test,
    observer: &'a mut O,
    /// The hash of each text that was tested. None is tested twice, so steps cannot go in circles.
    tested: FxHashSet<u64>,
    hasher: RandomState,
}

/// The text of `module` as the test is given it.
pub(crate) fn candidate(module: &Module) -> String {
    with_final_newline(module.to_lossless())
}

/// Reduces `module`, which `test` has found interesting. The result does not depend on how many
/// tests run at once.
pub(crate) fn reduce<O: Observer>(
    module: Module,
    tables: Tables<'_>,
    test: &dyn Test,
    observer: &mut O,
) -> Result<(), O::Error> {
    let hasher = RandomState::new();
    let tested = FxHashSet::from_iter([hasher.hash_one(candidate(&module))]);
    let context = Context::new(&module, tables);
    let mut reduction = Reduction { best: module, context, test, observer, tested, hasher };
    let mut fruitless = 0;
    for step in DELTA_PASSES.iter().cycle() {
        fruitless = if reduction.run(step)? { 0 } else { fruitless + 1 };
        if fruitless == DELTA_PASSES.len() {
            break;
        }
    }
    Ok(())
}

impl<O: Observer> Reduction<'_, O> {
    /// Returns whether the step had any success.
    fn run(&mut self, step: &DeltaPass) -> Result<bool, O::Error> {
        /// Among so few, runs of a middle length save fewer tests than they waste.
        const FEW: usize = 6;
        let (mut length, mut succeeded) = (usize::MAX, false);
        loop {
            let offered = self.apply(step, 0..0).1;
            length = match length {
                _ if offered == 0 || length == 1 => return Ok(succeeded),
                usize::MAX => offered,
                _ if offered <= FEW => 1,
                _ => length.min(offered).div_ceil(2),
            };
            // From the end, so that uses go before their defs and earlier things keep their index.
            let mut end = offered;
            while end > 0 {
                succeeded |= self.try_runs(step, length, &mut end)?;
            }
        }
    }

    /// Tests the next runs before `end` in parallel, takes the first that is interesting, and
    /// moves `end` past those that are settled.
    fn try_runs(
        &mut self,
        step: &DeltaPass,
        length: usize,
        end: &mut usize,
    ) -> Result<bool, O::Error> {
        let (mut texts, mut starts) = (Vec::new(), Vec::new());
        while *end > 0 && texts.len() < self.test.jobs() {
            let run = end.saturating_sub(length)..*end;
            *end = run.start;
            let text = candidate(&self.apply(step, run).0);
            if !self.tested.contains(&self.hasher.hash_one(&text)) && !texts.contains(&text) {
                texts.push(text);
                starts.push(*end);
            }
        }
        if !texts.is_empty() {
            self.observer.testing(step.name);
        }
        let verdicts = judge(self.test, &texts);
        for ((text, start), verdict) in texts.into_iter().zip(starts).zip(verdicts) {
            self.tested.insert(self.hasher.hash_one(&text));
            if verdict? {
                let dialect = self.best.dialect();
                self.best = crate::parse(text.as_str()).module;
                self.best.set_dialect(dialect);
                *end = start;
                self.observer.improved(text)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The best module less the `picked` things, and how many things the step offered.
    fn apply(&self, step: &DeltaPass, picked: Range<usize>) -> (Module, usize) {
        let (mut module, mut picker) = (self.best.clone(), Picker::new(picked));
        step.apply(&mut module, &self.context, &mut picker);
        (module, picker.offered())
    }
}

/// Whether each text is interesting.
fn judge(test: &dyn Test, texts: &[String]) -> Vec<Result<bool, llc::Error>> {
    // A quick test ends before anyone looks for an interrupt.
    let judge = |text| match process::is_interrupted() {
        true => Err(llc::Error::Interrupted),
        false => test.is_interesting(text),
    };
    thread::scope(|scope| {
        let tests: Vec<_> = texts.iter().map(|text| scope.spawn(move || judge(text))).collect();
        tests.into_iter().map(|test| test.join().expect("a test's thread ends well")).collect()
    })
}
