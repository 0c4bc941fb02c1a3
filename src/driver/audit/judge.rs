//! Judging the changes that passes in a row made to one function.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::{io, iter};

use super::pairs::{Baseline, Pair};
use super::spool::Spool;
use super::{Compared, Uncleared};
use crate::driver::stages::Stage;
use crate::model::Ir;
use crate::target::machine::Machine;
use crate::verify::validate::{Coverage, Finding, Reason, Validator, Verdict, only_moves_code};

/// A chain is cut once its texts have this many bytes, since all its stages are in memory at once.
const CHAIN_BYTES: usize = 48 << 20;

/// Pairs of one function, each of which starts with the code that the last one ends with.
pub(super) struct Chain<'t> {
    /// How many chains came before it.
    number: usize,
    machine: Arc<Machine<'t>>,
    pairs: Vec<Pair>,
    /// The latest stage, which may be that of a pass that left the code as it was.
    end: Stage,
}

/// What one thread has found.
#[derive(Default)]
pub(super) struct ThreadResults {
    /// The pass of each pair that was cleared.
    pub cleared: Vec<(usize, Coverage)>,
    pub uncleared: Vec<Uncleared>,
}

/// Joins pairs into chains. A module pass puts other functions between a function's steps, so the
/// steps on each side of it make a chain of their own.
#[derive(Default)]
pub(super) struct Chains<'t> {
    open: Option<Chain<'t>>,
    count: usize,
    /// The pass of each pair whose versions have the same code.
    pub unchanged: Vec<usize>,
}

impl<'t> Chains<'t> {
    /// Returns the chain that has ended, if `pair` does not continue it.
    pub(super) fn add(&mut self, pair: Pair, machine: Arc<Machine<'t>>) -> Option<Chain<'t>> {
        let [before, after] = &pair.versions;
        let ended = self.open.take_if(|chain| {
            let bytes: usize = chain.pairs.iter().map(|it| it.versions[1].text().len()).sum();
            !chain.end.is(before) || !Arc::ptr_eq(&chain.machine, &machine) || bytes > CHAIN_BYTES
        });
        let chain = self.open.get_or_insert_with(|| {
            self.count += 1;
            Chain { number: self.count, machine, pairs: Vec::new(), end: after.clone() }
        });
        chain.end = after.clone();
        if pair.basis != Baseline::NoReference && before.function().has_code_of(after.function()) {
            self.unchanged.push(pair.pass);
        } else {
            chain.pairs.push(pair);
        }
        ended
    }

    pub(super) fn finish(&mut self) -> Option<Chain<'t>> {
        self.open.take()
    }
}

/// Judges chains until no more come.
pub(super) fn judge(
    chains: &Mutex<Receiver<Chain<'_>>>,
    budget: u64,
    ir: Option<&Ir>,
    spool: &Spool,
) -> io::Result<ThreadResults> {
    let mut chains = iter::from_fn(|| chains.lock().ok()?.recv().ok()).peekable();
    let mut share = ThreadResults::default();
    while let Some(machine) = chains.peek().map(|chain| Arc::clone(&chain.machine)) {
        let validator = Validator::new(&machine).with_budget(budget).with_ir(ir);
        while let Some(chain) = chains.next_if(|chain| Arc::ptr_eq(&chain.machine, &machine)) {
            chain.judge(&validator, spool, &mut share)?;
        }
    }
    Ok(share)
}

impl Chain<'_> {
    fn judge(
        &self,
        validator: &Validator<'_>,
        spool: &Spool,
        share: &mut ThreadResults,
    ) -> io::Result<()> {
        let Some(first) = self.pairs.first() else { return Ok(()) };
        let results =
            self.pairs.iter().map(|pair| (&pair.versions[1], Baseline::after(pair.last_pass)));
        // Without a reference, the runs start from what was selected.
        let skipped = usize::from(first.basis == Baseline::NoReference);
        let stages: Vec<_> =
            iter::once((&first.versions[0], first.basis)).chain(results).skip(skipped).collect();
        let functions = Vec::from_iter(stages.iter().map(|(stage, _)| stage.function()));
        let runs = match functions.len() {
            1 => Vec::new(),
            count => unless_panicked(|| validator.validate_stages(&functions))
                .unwrap_or_else(|failure| vec![Some(failure); count - 1]),
        };
        for (pair, runs) in self.pairs.iter().zip(iter::repeat_n(None, skipped).chain(runs)) {
            let verdict = with_paths(validator, pair, runs.clone());
            let finding = match &verdict {
                Verdict::NoDifference(coverage) => {
                    share.cleared.push((pair.pass, *coverage));
                    continue;
                }
                Verdict::Different(finding) | Verdict::CannotTell(finding) => finding,
            };
            let (before, basis) = match runs.as_ref() == Some(&verdict) {
                true => stages[finding.reference()],
                false => (&pair.versions[0], pair.basis),
            };
            let places = [spool.put(&pair.versions[0])?, spool.put(&pair.versions[1])?];
            let place = if before.is(&pair.versions[0]) { places[0] } else { spool.put(before)? };
            share.uncleared.push(Uncleared {
                function: pair.function,
                pass: pair.pass,
                last_pass: pair.last_pass,
                basis: pair.basis,
                compared: Compared { basis, place },
                verdict,
                lines: [before.line, pair.versions[1].line],
                chain: self.number,
                judged_as: pair.judged_as.clone(),
                is_input_shown: pair.is_input_shown,
                places,
            });
        }
        Ok(())
    }
}

/// The verdict on `pair`, given that of the runs. Forced paths reach every edge, so they also
/// check a pass that only moves code, but they cannot see through instruction selection.
fn with_paths(validator: &Validator<'_>, pair: &Pair, runs: Option<Verdict>) -> Verdict {
    let untold = |reason, why| Verdict::CannotTell(Finding::new(reason, why));
    match (pair.basis, runs) {
        (Baseline::NoReference, _) => {
            untold(Reason::Reference, "irtranslator gives no reference for this function")
        }
        (Baseline::Reference, runs) => {
            runs.unwrap_or_else(|| untold(Reason::Unsupported, "the function cannot be run"))
        }
        (_, Some(cleared @ Verdict::NoDifference(_))) if !only_moves_code(&pair.judged_as) => {
            cleared
        }
        (_, runs) => {
            let [before, after] = pair.versions.each_ref().map(Stage::function);
            let paths = unless_panicked(|| {
                let verdict = validator.validate_paths(before, after, Some(&pair.judged_as));
                verdict.expect("a pair is two stages of a function with blocks")
            });
            Verdict::or(runs, paths.unwrap_or_else(|failure| failure))
        }
    }
}

/// A bug of the validator costs one verdict, and not those of the whole compile.
fn unless_panicked<T>(work: impl FnOnce() -> T) -> Result<T, Verdict> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        Verdict::CannotTell(Finding::new(
            Reason::Internal,
            "the validator has failed; please report that",
        ))
    })
}
