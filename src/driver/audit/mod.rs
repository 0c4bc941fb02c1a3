//! Validating every pass of a compile that can be judged, in every function.
//!
//! One thread reads the compiler's stages and pairs them up, and the others judge the pairs. The
//! queue between them is short, and a pair that is not cleared waits on disk, so memory does not
//! grow with the module.

mod pairs;
mod spool;
mod trust;
mod versions;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::{io, iter, thread};

pub(crate) use pairs::{ALLOCATORS, Author, Pair, Pairing, REWRITER};
pub(crate) use trust::{loss, missing_passes};
pub(crate) use versions::{llc_command, run_llc};

use super::llc::{Error, Listener};
use super::stages::{Outline, Stages};
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::TableSet;
use crate::verify::validate::{Validator, Verdict};
use spool::{Place, Spool};

/// How many pairs may wait for a thread.
const QUEUE: usize = 8;

/// What to validate, and with what.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// All, if none is named.
    pub functions: &'a [String],
    /// Only this pass, as `NAME` or `NAME,N`, even if a mismatch after it shows no fault.
    pub pass: Option<&'a str>,
    pub budget: u64,
    pub tables: &'a TableSet,
}

/// What became of the changes that passes made. It does not depend on the threads' timing.
pub(crate) struct Audit<'a> {
    pub outline: Outline,
    /// By the index of the pass.
    pub counts: BTreeMap<usize, Counts>,
    /// How many functions each of the other passes changed.
    pub unjudged: BTreeMap<Author, usize>,
    /// By function, and then in the order of the passes.
    pub uncleared: Vec<Uncleared>,
    /// Why the compile ended early, though late enough to show a difference.
    pub failure: Option<Error>,
    pub scope: Scope<'a>,
    /// What llc needs beside `-run-pass` to do as the compile did.
    flags: Vec<String>,
    spool: Spool,
}

/// How many pairs of versions got each verdict.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub cleared: usize,
    pub cannot_tell: usize,
    pub different: usize,
}

/// One pass's change to one function, which is different or could not be told.
pub(crate) struct Uncleared {
    /// Its index in the outline's `functions`.
    pub function: usize,
    /// Its index in the outline's `passes`.
    pub pass: usize,
    /// The pass that gave the second version. After an allocator, that is the rewriter.
    pub last_pass: usize,
    pub verdict: Verdict,
    /// The lines of a saved log that the versions start on.
    pub lines: [usize; 2],
    number: usize,
    is_input_shown: bool,
    places: [Place; 2],
}

struct Job<'t> {
    number: usize,
    pair: Pair,
    machine: Arc<Machine<'t>>,
}

/// What one thread has found.
#[derive(Default)]
struct Share {
    /// The pass of each pair that was cleared.
    cleared: Vec<usize>,
    uncleared: Vec<Uncleared>,
}

impl<'a> Audit<'a> {
    /// Runs the compile once. `progress` hears of each step.
    pub(crate) fn of(
        stages: &mut Stages,
        scope: Scope<'a>,
        listener: &dyn Listener,
        mut progress: impl FnMut(&Outline),
    ) -> Result<Self, Error> {
        let mut machines = Machines::of(stages, scope.tables)?;
        let (mut pairing, spool) = (Pairing::new(scope.pass), Spool::new()?);
        let (ending, shares) = thread::scope(|threads| {
            let (sender, receiver) = mpsc::sync_channel(QUEUE);
            let judges: Vec<_> =
                iter::repeat_n(Arc::new(Mutex::new(receiver)), rayon::current_num_threads())
                    .map(|jobs| (jobs, &spool))
                    .map(|(jobs, spool)| threads.spawn(move || judge(&jobs, scope.budget, spool)))
                    .collect();
            let mut number = 0;
            let ending = stages.run(scope.functions, listener, |step| -> Result<(), Error> {
                progress(step.outline);
                let Some(pair) = pairing.take(&step) else { return Ok(()) };
                number += 1;
                let job = Job { number, pair, machine: machines.now(step.outline)? };
                // Nobody is left to take it only after an error, which the threads will tell.
                sender.send(job).map_err(|_| Error::Interrupted)
            });
            drop(sender);
            let shares = judges.into_iter().map(|it| it.join().expect("validating does not panic"));
            (ending, shares.collect::<io::Result<Vec<_>>>())
        });

        let outline = stages.outline().clone();
        let mut audit = Self {
            flags: versions::llc_flags(stages),
            counts: BTreeMap::new(),
            unjudged: pairing.unjudged(&outline.passes),
            uncleared: Vec::new(),
            failure: None,
            scope,
            outline,
            spool,
        };
        audit.add_up(shares?)?;
        match ending {
            // In a log that turns out to mix two compiles, a difference proves nothing.
            Err(error @ (Error::Interrupted | Error::Refused(_))) => return Err(error),
            Err(error) if audit.total().different == 0 => return Err(error),
            ending => audit.failure = ending.err(),
        }
        pairs::demand_pass(scope.pass, &audit.outline)?;
        Ok(audit)
    }

    fn add_up(&mut self, shares: Vec<Share>) -> Result<(), Error> {
        for Share { cleared, uncleared } in shares {
            cleared.into_iter().for_each(|pass| self.counts.entry(pass).or_default().cleared += 1);
            for mut pair in uncleared {
                self.allow_for_dumps(&mut pair)?;
                let counts = self.counts.entry(pair.pass).or_default();
                match pair.verdict {
                    Verdict::Different(_) => counts.different += 1,
                    _ => counts.cannot_tell += 1,
                }
                self.uncleared.push(pair);
            }
        }
        self.uncleared.sort_by_key(|pair| (pair.function, pair.number));
        Ok(())
    }

    /// The counts of all passes.
    pub(crate) fn total(&self) -> Counts {
        self.counts.values().fold(Counts::default(), |sum, it| Counts {
            cleared: sum.cleared + it.cleared,
            cannot_tell: sum.cannot_tell + it.cannot_tell,
            different: sum.different + it.different,
        })
    }

    /// How many changes the passes made, whether they were judged or not.
    pub(crate) fn changes(&self) -> usize {
        let Counts { cleared, cannot_tell, different } = self.total();
        cleared + cannot_tell + different + self.unjudged.values().sum::<usize>()
    }

    /// Whether the whole compile was seen, and each of its changes was cleared.
    pub(crate) fn is_cleared(&self) -> bool {
        let (cleared, outline) = (self.total().cleared, &self.outline);
        cleared == self.changes()
            && outline.omission.is_none()
            && (cleared > 0 || outline.functions.is_empty())
    }

    /// The pairs of each function that has any that were not cleared.
    pub(crate) fn by_function(&self) -> impl Iterator<Item = &[Uncleared]> {
        self.uncleared.chunk_by(|one, next| one.function == next.function)
    }

    /// The first pair that is different, of each function that has one.
    pub(crate) fn guilty(&self) -> impl Iterator<Item = &Uncleared> {
        self.by_function().filter_map(|pairs| pairs.iter().find(|it| it.is_different()))
    }
}

impl Uncleared {
    pub(crate) fn is_different(&self) -> bool {
        matches!(self.verdict, Verdict::Different(_))
    }
}

/// Judges pairs until no more come.
fn judge(jobs: &Mutex<Receiver<Job<'_>>>, budget: u64, spool: &Spool) -> io::Result<Share> {
    let mut jobs = iter::from_fn(|| jobs.lock().ok()?.recv().ok()).peekable();
    let mut share = Share::default();
    while let Some(machine) = jobs.peek().map(|job| Arc::clone(&job.machine)) {
        let validator = Validator::new(&machine).with_budget(budget);
        while let Some(Job { number, pair, .. }) =
            jobs.next_if(|job| Arc::ptr_eq(&job.machine, &machine))
        {
            let [before, after] = &pair.versions;
            match validator.validate(before.function(), after.function(), Some(&pair.judged_as)) {
                Ok(Verdict::NoDifference(_)) => share.cleared.push(pair.pass),
                Ok(verdict) => share.uncleared.push(Uncleared {
                    function: pair.function,
                    pass: pair.pass,
                    last_pass: pair.last_pass,
                    verdict,
                    lines: [before.line, after.line],
                    number,
                    is_input_shown: pair.is_input_shown,
                    places: [spool.put(before.text())?, spool.put(after.text())?],
                }),
                Err(why) => unreachable!("a pair is two stages of a function with blocks: {why}"),
            }
        }
    }
    Ok(share)
}

/// The machine of a compile. A log shows its target and release only by and by.
struct Machines<'t> {
    tables: &'t TableSet,
    latest: Option<Arc<Machine<'t>>>,
}

impl<'t> Machines<'t> {
    fn of(stages: &Stages, tables: &'t TableSet) -> Result<Self, Error> {
        let machine = stages.compile().map(|compile| compile.machine(tables)).transpose();
        let machine = machine.map_err(|why| Error::refused(format!("{why}; see --tables")))?;
        Ok(Self { tables, latest: machine.map(Arc::new) })
    }

    fn now(&mut self, outline: &Outline) -> Result<Arc<Machine<'t>>, Error> {
        let is_log = outline.full_release.is_none();
        match self.latest.as_ref().filter(|it| !is_log || it.llvm() == outline.release) {
            Some(machine) => Ok(Arc::clone(machine)),
            None => {
                let target = outline.target.as_ref().ok_or(NoMachine::NoTarget);
                let machine = target
                    .and_then(|target| Machine::new(self.tables, target, outline.release))
                    .map_err(|why| Error::refused(format!("{why}; see --target and --tables")))?;
                Ok(Arc::clone(self.latest.insert(Arc::new(machine))))
            }
        }
    }
}
