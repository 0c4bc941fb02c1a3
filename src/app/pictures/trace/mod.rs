//! What each pass of a compile does to each function.
//!
//! A large module has a gigabyte of stages. So each step is studied on its own, on any thread and
//! while the compiler goes on, and only what a [`Report`] makes of it is kept.

mod facts;
mod page;
mod text;
mod trial;

use std::sync::mpsc::{Receiver, sync_channel};
use std::{mem, thread};

use rayon::prelude::*;

pub(crate) use page::{Page, Subject};
pub(crate) use text::Text;

use crate::driver::audit::Pairing;
use crate::driver::llc::{Error, Listener, PassInstance, Side};
use crate::driver::stages::{self, Divergence, Outline, Stage, Stages};
use crate::model::Ir;
use crate::model::LlvmVersion;
use crate::report::diff::Comparison;
use crate::target::Target;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::TableSet;
use crate::verify::validate::Validator;
use trial::ValidationJob;

/// How much text is studied at once. Its model is about ten times as large.
const BATCH_BYTES: usize = 4 << 20;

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
    trial: Option<ValidationJob>,
    dialect: CodeTarget,
}

/// What a step's code is for. A log shows that only as it goes.
#[derive(Clone, PartialEq)]
struct CodeTarget {
    target: Option<Target>,
    release: LlvmVersion,
    is_from_dumps: bool,
}

/// What steps are studied with.
pub(crate) struct AnalysisContext<'a> {
    tables: &'a TableSet,
    comparison: Comparison,
    machine: Result<&'a Machine<'a>, &'a NoMachine>,
    validator: Option<Validator<'a>>,
    dialect: CodeTarget,
}

pub(crate) trait Report: Send {
    /// What is kept of a step.
    type Analysis: Send;

    fn study(step: QueuedChange, setting: &AnalysisContext<'_>) -> Self::Analysis;

    /// Takes the next studies, in order.
    fn add(&mut self, studies: Vec<Self::Analysis>) -> Result<(), Error>;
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
    let irs = compiles.iter().zip(&machines).map(|(stages, machine)| match machine {
        Some(Ok(machine)) if validates && Validator::new(machine).can_run() => {
            stages.ir_for_selection()
        }
        _ => Ok(None),
    });
    let irs = irs.collect::<Result<Vec<_>, _>>()?;
    let (sender, batches) = sync_channel(1);
    thread::scope(|scope| {
        let student = scope.spawn(|| study_all(batches, machines, &irs, tables, validates, report));
        let (mut batch, mut bytes, mut partings) = (Vec::<QueuedChange>::new(), 0, Vec::new());
        let mut pairings = [(); 2].map(|()| validates.then(|| Pairing::new(None)));
        let mut take = |compile: usize, step: &stages::PassChange<'_>| {
            progress(compile, step.outline);
            let pair = pairings[compile].as_mut().and_then(|pairing| pairing.take(step));
            let step = QueuedChange::new(
                compile,
                step,
                pair.map(|pair| ValidationJob::new(pair, step.outline)),
            );
            let is_alike =
                |last: &QueuedChange| last.compile == compile && last.dialect == step.dialect;
            if bytes > BATCH_BYTES || !batch.last().is_none_or(is_alike) {
                bytes = 0;
                // The student has ended, and its own error is the one that counts.
                sender.send(mem::take(&mut batch)).map_err(|_| Error::Interrupted)?;
            }
            bytes += step.after.text().len();
            batch.push(step);
            Ok::<_, Error>(())
        };
        let ran = match <&mut [Stages; 2]>::try_from(&mut *compiles) {
            Ok(pair) => {
                let comparison = Comparison::new().with_tables(tables.clone()).showing_context(0);
                let found = |mut parting: Divergence| {
                    parting.diff.lines = Vec::new();
                    partings.push(parting);
                    Ok(())
                };
                Stages::compare(pair, wanted, listener, comparison, take, found).map(drop)
            }
            Err(_) => compiles[0].run(wanted, listener, |step| take(0, &step)),
        };
        let _ = sender.send(batch);
        drop(sender);
        student.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        ran?;
        if compiles.iter().all(|it| it.outline().functions.is_empty()) {
            return Err(Error::refused("the module defines no function"));
        }
        Ok(partings)
    })
}

/// `machines` has that of each compile by llc or clang, which knows its CPU and features.
fn study_all<'a, R: Report>(
    batches: Receiver<Vec<QueuedChange>>,
    machines: Vec<Option<Result<Machine<'a>, NoMachine>>>,
    irs: &[Option<Ir>],
    tables: &'a TableSet,
    validates: bool,
    report: &mut R,
) -> Result<(), Error> {
    for batch in batches {
        let Some(QueuedChange { compile, dialect, .. }) = batch.first() else { continue };
        let CodeTarget { target, release, .. } = dialect;
        let machine = machines[*compile].clone().unwrap_or_else(|| {
            Machine::new(tables, target.as_ref().ok_or(NoMachine::NoTarget)?, *release)
        });
        let comparison = Comparison::new().in_release(Some(*release)).for_target(target.clone());
        let comparison = comparison.with_tables(tables.clone());
        let machine = machine.as_ref();
        let validator = machine
            .ok()
            .filter(|_| validates)
            .map(|it| Validator::new(it).with_ir(irs[*compile].as_ref()));
        let setting =
            AnalysisContext { tables, comparison, machine, validator, dialect: dialect.clone() };
        report.add(batch.into_par_iter().map(|step| R::study(step, &setting)).collect())?;
    }
    Ok(())
}

impl QueuedChange {
    fn new(compile: usize, step: &stages::PassChange<'_>, trial: Option<ValidationJob>) -> Self {
        let &stages::PassChange { outline, function, pass, side, before, after } = step;
        let &Outline { ref target, release, is_from_dumps, .. } = outline;
        Self {
            compile,
            function,
            pass: (pass, outline.passes[pass].id.clone()),
            side,
            before: before.cloned(),
            after: after.clone(),
            trial,
            dialect: CodeTarget { target: target.clone(), release, is_from_dumps },
        }
    }
}
