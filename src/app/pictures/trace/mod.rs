//! What each pass of a compile does to each function.
//!
//! A large module has a gigabyte of stages. So each step is analyzed on its own, on any thread and
//! while the compiler goes on, and only what a [`Report`] makes of it is kept.

mod facts;
mod page;
mod text;
mod validation;
mod waves;

use std::sync::mpsc::{Receiver, sync_channel};
use std::{mem, thread};

use rayon::prelude::*;

pub(crate) use page::{Page, Subject};
pub(crate) use text::Text;

use crate::analysis::{Occupancies, Usage};
use crate::driver::audit::Pairing;
use crate::driver::llc::{Error, Listener, PassInstance, Side};
use crate::driver::stages::{self, Divergence, Outline, Stage, Stages};
use crate::model::{DebugInfo, Ir, LlvmVersion};
use crate::report::diff::Comparison;
use crate::target::Target;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::TableSet;
use crate::verify::validate::Validator;
use validation::ValidationJob;
use waves::Waves;

/// How much text is analyzed at once, for each thread. More would fall out of the processor's cache
/// between parsing and analysis.
const BATCH_BYTES_PER_THREAD: usize = 128 << 10;
/// A batch grows up to this size to give each thread some work. Its model is several times as large.
const MAX_BATCH_BYTES: usize = 4 << 20;

/// One pass's change to the text of one function.
pub(crate) struct QueuedChange {
    /// Which of the compiles it is in.
    compile: usize,
    /// The function's number in that compile.
    function: usize,
    /// The pass, and its index among those of the [`Outline`].
    pass: (usize, PassInstance),
    side: Side,
    before: Option<Stage>,
    after: Stage,
    /// If the step ends a change that is to be validated.
    validation: Option<ValidationJob>,
    code_target: CodeTarget,
    debug_info: DebugInfo,
}

/// What a step's code is for. A log shows that only as it goes.
#[derive(Clone, PartialEq)]
struct CodeTarget {
    target: Option<Target>,
    release: LlvmVersion,
    is_from_dumps: bool,
}

/// What steps are analyzed with.
pub(crate) struct AnalysisContext<'a> {
    tables: &'a TableSet,
    /// The IR that instruction selection was given, if validation or occupancy needs it.
    ir: Option<&'a Ir>,
    comparison: Comparison,
    machine: Result<&'a Machine<'a>, &'a NoMachine>,
    validator: Option<Validator<'a>>,
    /// To measure with. It records nothing.
    occupancies: Option<Occupancies<'a>>,
    code_target: CodeTarget,
}

pub(crate) trait Report: Send {
    /// What is kept of a step.
    type Analysis: Send;

    /// What one step leaves for the next, which is mostly of the same function.
    type Cache: Default + Send;

    fn analyze(
        step: QueuedChange,
        cx: &AnalysisContext<'_>,
        cache: &mut Self::Cache,
    ) -> (Self::Analysis, Option<Usage>);

    /// Takes the next analyses, in order.
    fn add(&mut self, analyses: Vec<(Self::Analysis, Option<Waves>)>) -> Result<(), Error>;
}

/// What to follow, and who hears of it.
pub(crate) struct Request<'a> {
    /// The functions, or none for all.
    pub wanted: &'a [String],
    pub tables: &'a TableSet,
    /// Whether to validate each pass that can be judged.
    pub validates: bool,
    pub listener: &'a dyn Listener,
    /// Called at each step, with the number of its compile.
    pub progress: &'a dyn Fn(usize, &Outline),
}

/// Runs one compile or two, once. Of two, it returns where they part.
pub(crate) fn record<R: Report>(
    compiles: &mut [Stages],
    request: &Request<'_>,
    report: &mut R,
) -> Result<Vec<Divergence>, Error> {
    let &Request { wanted, tables, validates, listener, progress } = request;
    let machines =
        Vec::from_iter(compiles.iter().map(|it| it.compile().map(|it| it.machine(tables))));
    let can_run = |machine: &Machine<'_>| validates && Validator::new(machine).can_run();
    let irs = compiles.iter().zip(&machines).map(|(stages, machine)| match machine {
        Some(Ok(machine)) if can_run(machine) || Occupancies::apply_to(machine) => {
            stages.ir_for_selection()
        }
        _ => Ok(None),
    });
    let irs = irs.collect::<Result<Vec<_>, _>>()?;
    let mut pairings = Vec::new();
    for ((stages, ir), machine) in compiles.iter_mut().zip(&irs).zip(&machines) {
        let ir = ir.as_ref().filter(|_| matches!(machine, Some(Ok(it)) if can_run(it)));
        let references = ir.map(|ir| stages.references(ir, wanted, listener));
        let references = references.transpose()?;
        pairings.push(validates.then(|| Pairing::new(None).with_references(references)));
    }
    let (sender, batches) = sync_channel(1);
    thread::scope(|scope| {
        let analyzer =
            scope.spawn(|| analyze_all(batches, machines, &irs, tables, validates, report));
        let (mut batch, mut bytes, mut divergences) = (Vec::<QueuedChange>::new(), 0, Vec::new());
        let mut take = |compile: usize, step: &stages::PassChange<'_>| {
            progress(compile, step.outline);
            let pair = pairings[compile].as_mut().and_then(|pairing| pairing.take(step));
            let step = QueuedChange::new(
                compile,
                step,
                pair.map(|pair| ValidationJob::new(pair, step.outline)),
            );
            if is_full(&batch, bytes) || batch.last().is_some_and(|it| !it.shares_context(&step)) {
                bytes = 0;
                // The analyzer has ended, and its own error is the one that counts.
                sender.send(mem::take(&mut batch)).map_err(|_| Error::Interrupted)?;
            }
            bytes += step.after.text().len();
            batch.push(step);
            Ok::<_, Error>(())
        };
        let ran = match <&mut [Stages; 2]>::try_from(&mut *compiles) {
            Ok(pair) => {
                let comparison = Comparison::new().with_tables(tables.clone()).showing_context(0);
                let found = |mut divergence: Divergence| {
                    divergence.diff.lines = Vec::new();
                    divergences.push(divergence);
                    Ok(())
                };
                Stages::compare(pair, wanted, listener, comparison, take, found).map(drop)
            }
            Err(_) => compiles[0].run(wanted, listener, |step| take(0, &step)),
        };
        let _ = sender.send(batch);
        drop(sender);
        analyzer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        ran?;
        if compiles.iter().all(|it| it.outline().functions.is_empty()) {
            return Err(Error::refused("the module defines no function"));
        }
        Ok(divergences)
    })
}

fn is_full(batch: &[QueuedChange], bytes: usize) -> bool {
    let threads = rayon::current_num_threads();
    bytes > MAX_BATCH_BYTES || bytes > BATCH_BYTES_PER_THREAD * threads && batch.len() >= threads
}

/// `machines` has that of each compile by llc or clang, which knows its CPU and features.
fn analyze_all<'a, R: Report>(
    batches: Receiver<Vec<QueuedChange>>,
    machines: Vec<Option<Result<Machine<'a>, NoMachine>>>,
    irs: &[Option<Ir>],
    tables: &'a TableSet,
    validates: bool,
    report: &mut R,
) -> Result<(), Error> {
    let mut batches = batches.into_iter().filter(|batch| !batch.is_empty()).peekable();
    let mut recorded = [None, None];
    while let Some(batch) = batches.peek() {
        let (compile, code_target) = (batch[0].compile, &batch[0].code_target.clone());
        let CodeTarget { target, release, .. } = code_target;
        let machine = machines[compile].clone().unwrap_or_else(|| {
            Machine::new(tables, target.as_ref().ok_or(NoMachine::NoTarget)?, *release)
        });
        let comparison = Comparison::new().in_release(Some(*release)).for_target(target.clone());
        let comparison = comparison.with_tables(tables.clone());
        let (machine, ir) = (machine.as_ref(), irs[compile].as_ref());
        let validator = machine.ok().filter(|_| validates).map(|it| Validator::new(it).with_ir(ir));
        let cx = AnalysisContext {
            tables,
            ir,
            comparison,
            machine,
            validator,
            occupancies: machine.ok().and_then(|it| Occupancies::new(it, ir)),
            code_target: code_target.clone(),
        };
        let recorded = &mut recorded[compile];
        *recorded = recorded.take().or_else(|| Occupancies::new(machine.ok()?, None));
        let mut cache = R::Cache::default();
        let fits =
            |it: &Vec<QueuedChange>| it[0].compile == compile && it[0].code_target == *code_target;
        while let Some(batch) = batches.next_if(fits) {
            let names = Vec::from_iter(batch.iter().map(|step| step.after.function().name()));
            let analyses = analyze_batch::<R>(batch, &cx, &mut cache).into_iter().zip(names);
            let with_waves = analyses.map(|((analysis, usage), name)| {
                (
                    analysis,
                    recorded.as_mut().zip(usage).map(|(all, it)| waves::record(all, name, it)),
                )
            });
            report.add(with_waves.collect())?;
        }
    }
    Ok(())
}

/// Gives each thread a run of consecutive steps. `cache` comes from the step before the batch.
fn analyze_batch<R: Report>(
    batch: Vec<QueuedChange>,
    cx: &AnalysisContext<'_>,
    cache: &mut R::Cache,
) -> Vec<(R::Analysis, Option<Usage>)> {
    let length = batch.len().div_ceil(rayon::current_num_threads());
    let mut caches = vec![mem::take(cache)];
    caches.resize_with(batch.len().div_ceil(length), Default::default);
    let analyze_run = |(run, cache): (Vec<_>, &mut _)| {
        Vec::from_iter(run.into_iter().map(|step| R::analyze(step, cx, cache)))
    };
    let runs = batch.into_par_iter().chunks(length).zip(&mut caches);
    let analyses = runs.flat_map_iter(analyze_run).collect();
    *cache = caches.pop().unwrap_or_default();
    analyses
}

impl QueuedChange {
    fn shares_context(&self, other: &Self) -> bool {
        self.compile == other.compile && self.code_target == other.code_target
    }

    fn new(
        compile: usize,
        step: &stages::PassChange<'_>,
        validation: Option<ValidationJob>,
    ) -> Self {
        let &stages::PassChange { outline, function, pass, side, before, after } = step;
        let &Outline { ref target, release, is_from_dumps, .. } = outline;
        Self {
            compile,
            function,
            pass: (pass, outline.passes[pass].id.clone()),
            side,
            before: before.cloned(),
            after: after.clone(),
            validation,
            debug_info: outline.debug_info.clone(),
            code_target: CodeTarget { target: target.clone(), release, is_from_dumps },
        }
    }
}
