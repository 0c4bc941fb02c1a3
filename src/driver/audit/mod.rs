//! Validating every pass of a compile, in every function.
//!
//! Where the code can be run, two short compiles come first, for the module's IR and for the reference
//! of instruction selection. Then one thread reads the compiler's stages and joins each function's
//! into a chain, and the others judge the chains. The queue between them is short, and a pair that is
//! not cleared waits on disk, so few stages are in memory at once.

mod judge;
mod pairs;
mod report;
mod run_pass;
mod save;
mod spool;
mod trust;
mod versions;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, mpsc};
use std::{io, iter, thread};

pub(crate) use pairs::{ALLOCATORS, Baseline, Pair, Pairing, PassBoundary, REWRITER};
pub(crate) use report::{AuditReport, Conclusion, Form};
pub(crate) use run_pass::{pass_to_run, run_pass};
pub(crate) use save::file_name_of;
pub(crate) use trust::{loss, missing_passes};
pub(crate) use versions::{llc_command, llc_flags, run_llc};

use super::llc::{Error, Listener};
use super::stages::{Outline, Stages};
use crate::model::Ir;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::TableSet;
use crate::verify::validate::{Coverage, Reason, Validator, Verdict};
use judge::{Chains, ThreadResults, judge};
use spool::{Spool, SpooledText};

/// How many chains may wait for a thread.
const QUEUE: usize = 8;

/// What to validate, and with what.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// All, if none is named.
    pub functions: &'a [String],
    /// Only this pass, as `NAME` or `NAME,N`.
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
    pub unjudged: BTreeMap<PassBoundary, usize>,
    /// By function, and then in the order of the passes.
    pub uncleared: Vec<Uncleared>,
    /// Why the compile ended early, though late enough to show a difference.
    pub failure: Option<Error>,
    pub scope: Scope<'a>,
    /// What llc needs beside `-run-pass` to do as the compile did.
    flags: Vec<String>,
    /// The IR that the stages refer to, if it is known.
    ir: Option<Ir>,
    spool: Spool,
}

/// How many pairs of versions got each verdict.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub cleared: usize,
    pub cannot_tell: usize,
    pub different: usize,
    /// The sum over the pairs that were cleared.
    pub coverage: Coverage,
}

/// One pass's change to one function, which is different or could not be told.
pub(crate) struct Uncleared {
    /// Its index in the outline's `functions`.
    pub function: usize,
    /// Its index in the outline's `passes`.
    pub pass: usize,
    /// The pass that gave the second version. After an allocator, that is the rewriter.
    pub last_pass: usize,
    /// What the pass's input is.
    pub basis: Baseline,
    pub compared: Compared,
    pub verdict: Verdict,
    /// The lines of a saved log that the compared stage and the pass's result start on.
    pub lines: [usize; 2],
    chain: usize,
    judged_as: String,
    is_input_shown: bool,
    /// The pass's input and its result.
    places: [SpooledText; 2],
}

/// The stage that a verdict calls "before". It may be earlier than the pass's input.
pub(crate) struct Compared {
    pub basis: Baseline,
    place: SpooledText,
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
        let can_run = machines.now(stages.outline()).is_ok_and(|it| Validator::new(&it).can_run());
        let ir = if can_run { stages.ir_for_selection()? } else { None };
        let references = ir.as_ref().filter(|_| scope.pass.is_none_or(pairs::is_selector));
        let references = references.map(|ir| stages.references(ir, scope.functions, listener));
        let mut pairing = Pairing::new(scope.pass).with_references(references.transpose()?);
        let (mut chains, spool) = (Chains::default(), Spool::new()?);
        let (ending, shares) = thread::scope(|threads| {
            let (sender, receiver) = mpsc::sync_channel(QUEUE);
            let judges: Vec<_> =
                iter::repeat_n(Arc::new(Mutex::new(receiver)), rayon::current_num_threads())
                    .map(|queue| (queue, ir.as_ref(), &spool))
                    .map(|(queue, ir, spool)| {
                        threads.spawn(move || judge(&queue, scope.budget, ir, spool))
                    })
                    .collect();
            // Nobody is left to take a chain only after an error, which the threads will tell.
            let send = |chain| sender.send(chain).map_err(|_| Error::Interrupted);
            let ending = stages.run(scope.functions, listener, |step| -> Result<(), Error> {
                progress(step.outline);
                let Some(pair) = pairing.take(&step) else { return Ok(()) };
                chains.add(pair, machines.now(step.outline)?).map_or(Ok(()), send)
            });
            let last = chains.finish().filter(|_| !matches!(ending, Err(Error::Interrupted)));
            let ending = ending.and(last.map_or(Ok(()), send));
            drop(sender);
            let shares =
                judges.into_iter().map(|it| it.join().expect("a judge catches its panics"));
            (ending, shares.collect::<io::Result<Vec<_>>>())
        });
        let mut shares = shares?;
        shares.push(ThreadResults {
            cleared: chains.unchanged.iter().map(|&it| (it, Coverage::default())).collect(),
            uncleared: Vec::new(),
        });

        let outline = stages.outline().clone();
        let is_ir_new = ir.is_none();
        let final_ir =
            outline.ir.as_ref().and_then(|it| crate::parse(it.clone()).module.ir().cloned());
        let mut audit = Self {
            ir: final_ir.or(ir),
            flags: versions::llc_flags(stages),
            counts: BTreeMap::new(),
            unjudged: pairing.unjudged(&outline.passes),
            uncleared: Vec::new(),
            failure: None,
            scope,
            outline,
            spool,
        };
        if let Some(machine) = machines.latest.filter(|_| is_ir_new && audit.ir.is_some()) {
            audit.judge_order(&machine, &mut shares)?;
        }
        audit.add_up(shares)?;
        match ending {
            // In a log that turns out to mix two compiles, a difference proves nothing.
            Err(error @ (Error::Interrupted | Error::Refused(_))) => return Err(error),
            Err(error) if audit.total().different == 0 => return Err(error),
            ending => audit.failure = ending.err(),
        }
        audit.outline.demand_pass(scope.pass)?;
        Ok(audit)
    }

    /// Judges again where accesses changed places, now that the IR's alias metadata has come.
    fn judge_order(
        &self,
        machine: &Machine<'_>,
        shares: &mut [ThreadResults],
    ) -> Result<(), Error> {
        let validator =
            Validator::new(machine).with_budget(self.scope.budget).with_ir(self.ir.as_ref());
        for pair in shares.iter_mut().flat_map(|it| &mut it.uncleared) {
            if pair.verdict.finding().is_some_and(|it| it.reason == Reason::Order) {
                let [before, after] = self.versions(pair)?;
                let verdict = validator.validate_paths(
                    before.function(),
                    after.function(),
                    Some(&pair.judged_as),
                );
                pair.verdict = verdict.expect("they have been compared before");
            }
        }
        Ok(())
    }

    fn add_up(&mut self, shares: Vec<ThreadResults>) -> Result<(), Error> {
        for ThreadResults { cleared, uncleared } in shares {
            for (pass, coverage) in cleared {
                *self.counts.entry(pass).or_default() +=
                    Counts { cleared: 1, coverage, ..Counts::default() };
            }
            for mut pair in uncleared {
                self.allow_for_dumps(&mut pair)?;
                let counts = self.counts.entry(pair.pass).or_default();
                match pair.verdict {
                    Verdict::Different(_) => counts.different += 1,
                    Verdict::CannotTell(_) => counts.cannot_tell += 1,
                    Verdict::NoDifference(_) => counts.cleared += 1,
                }
                self.uncleared.extend(pair.verdict.finding().is_some().then_some(pair));
            }
        }
        self.uncleared.sort_by_key(|pair| (pair.function, pair.chain));
        Ok(())
    }

    /// The counts of all passes.
    pub(crate) fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.counts.values().for_each(|&counts| total += counts);
        total
    }

    /// How many changes the passes made, whether they were judged or not.
    pub(crate) fn changes(&self) -> usize {
        let Counts { cleared, cannot_tell, different, .. } = self.total();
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
    /// Whether the pass was given IR, and not machine code.
    pub(crate) fn is_selection(&self) -> bool {
        !matches!(self.basis, Baseline::Stage(_))
    }

    pub(crate) fn is_different(&self) -> bool {
        matches!(self.verdict, Verdict::Different(_))
    }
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
