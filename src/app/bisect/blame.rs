//! Naming the pass.
//!
//! Skipping passes finds the first one without which the test passes. That pass may only expose a
//! fault of another, or of the program. So a difference that the validator finds outranks it, and a
//! pass that the validator has cleared is not called guilty.

use std::slice;
use std::time::Duration;

use super::gate::PassRun;
use super::report::{Culprit, Evidence, Miscompile};
use super::trials::{Build, Stop, Trials, Workspace};
use super::{Observer, Options, search};
use crate::driver::audit::{Audit, Scope};
use crate::driver::llc::{Compile, Error};
use crate::driver::stages::Stages;
use crate::report::verdict::{Judged, RunCommand};
use crate::support::demangle::demangled;
use crate::support::sort;
use crate::verify::validate::Validator;

/// How a culprit was compiled.
#[derive(Clone)]
pub(crate) enum Origin {
    Compile(Box<Compile>),
    Rustc(Vec<String>),
}

impl Origin {
    pub(crate) fn stages(&self, may_use_bridge: bool, timeout: Duration) -> Result<Stages, Error> {
        match self {
            Self::Compile(compile) => Ok(Stages::of_compile(*compile.clone(), may_use_bridge)),
            Self::Rustc(words) => Stages::of_command(words, may_use_bridge, timeout),
        }
    }
}

/// What the validator makes of some functions.
#[derive(Default)]
pub(super) struct Validation {
    pub finding: Option<Miscompile>,
    /// The passes that changed those functions, and were cleared each time.
    cleared: Vec<String>,
    /// The others that changed them.
    uncleared: Vec<String>,
}

/// Validates those `functions`, or all if none is named. `run` repeats the compile for `mirkit run`.
/// If the validator cannot work, as on a fork without tables, the search goes on without it.
pub(super) fn validate(
    origin: &Origin,
    run: Option<&RunCommand>,
    functions: &[String],
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Validation, Error> {
    let names = Vec::from_iter(functions.iter().map(|it| demangled(it))).join(", ");
    let names = if functions.is_empty() { "every function of the file" } else { &names };
    observer.progress(&format!("validating {names}"));
    audit(origin, run, functions, None, options, observer)
}

fn audit(
    origin: &Origin,
    run: Option<&RunCommand>,
    functions: &[String],
    pass: Option<&str>,
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Validation, Error> {
    let (budget, tables) = (Validator::DEFAULT_BUDGET, options.tables);
    let scope = Scope { functions, pass, budget, tables };
    let stages = origin.stages(options.may_use_bridge, options.timeout);
    match stages.and_then(|mut stages| Audit::of(&mut stages, scope, observer, |_| ())) {
        Ok(audit) => Validation::of(&audit, origin, run, observer),
        Err(Error::Interrupted) => Err(Error::Interrupted),
        // The function has been inlined everywhere.
        Err(Error::Refused(why)) if why.contains("has no function") => {
            validate(origin, run, &[], options, observer)
        }
        Err(why) => {
            observer.note(&format!("going on without the validator, since {why}"));
            Ok(Validation::default())
        }
    }
}

impl Miscompile {
    /// `origin` is the same compile with line tables. They count if it has the same fault.
    pub(super) fn take_source_from(
        &mut self,
        origin: &Origin,
        options: &Options<'_>,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let (functions, pass) = (slice::from_ref(&self.function), self.pass.id.to_string());
        let again = audit(origin, None, functions, Some(&pass), options, observer)?;
        if let Some(mut same) = again.finding.filter(|it| it.function == self.function) {
            self.json["source"] = same.json["source"].take();
        }
        Ok(())
    }
}

impl Validation {
    fn of(
        audit: &Audit<'_>,
        origin: &Origin,
        run: Option<&RunCommand>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let name = |pass: usize| audit.outline.passes[pass].id.name.clone();
        let doubted = audit.uncleared.iter().map(|it| it.pass);
        let mut doubted = Vec::from_iter(doubted.chain(audit.unjudged.keys().map(|it| it.pass)));
        sort::ascending(&mut doubted);
        doubted.dedup();
        let uncleared = Vec::from_iter(doubted.into_iter().map(name));
        let cleared = audit.counts.keys().map(|&it| name(it)).filter(|it| !uncleared.contains(it));
        let finding = audit.guilty().next().map(|pair| {
            let render = |judged: Judged<'_>| (observer.draw(judged), judged.to_json());
            audit.show(pair, run, render).map(|(text, json)| Miscompile {
                function: audit.outline.functions[pair.function].clone(),
                pass: audit.outline.passes[pair.pass].clone(),
                origin: origin.clone(),
                text,
                json,
            })
        });
        Ok(Self { finding: finding.transpose()?, cleared: cleared.collect(), uncleared })
    }

    /// Gives the `culprit` its pass. The test has pointed at the `suspect`, if at any.
    pub(super) fn settle(self, culprit: &mut Culprit, suspect: Option<(String, Evidence)>) {
        culprit.has_tried_passes = true;
        match (self.finding, suspect) {
            (Some(finding), suspect) => {
                let pass = finding.pass.id.name.clone();
                culprit.exposed_by = suspect.map(|it| it.0).filter(|it| *it != pass);
                culprit.pass = Some((pass, Evidence::Validate));
                if !culprit.functions.contains(&finding.function) {
                    culprit.functions = vec![finding.function.clone()];
                }
                culprit.finding = Some(finding);
            }
            (None, Some(suspect)) if !self.cleared.contains(&suspect.0) => {
                culprit.pass = Some(suspect);
            }
            (None, suspect) => {
                culprit.exposed_by = suspect.map(|it| it.0);
                culprit.uncleared = self.uncleared;
            }
        }
    }
}

/// Where skipping passes starts to matter.
pub(super) struct Turn<'r, W: Workspace> {
    pub run: &'r PassRun,
    pub failing: Build<W>,
    pub passing: Build<W>,
}

/// The first of the `runs` with which the test fails, given that it fails with them all. `None` if
/// it also fails with none. `limited` makes the build that skips all runs after that number.
pub(super) fn first_harmful<'r, W: Workspace>(
    trials: &mut Trials<'_, W>,
    runs: &'r [PassRun],
    mut limited: impl FnMut(&W, usize) -> Result<Build<W>, Error>,
) -> Result<Option<Turn<'r, W>>, Stop> {
    let Some(first) = runs.first() else { return Ok(None) };
    let limit = |kept: usize| kept.checked_sub(1).map_or(first.number - 1, |it| runs[it].number);
    let kept = search::first_failing(runs.len() + 1, |next| {
        let build = limited(&trials.workspace, limit(next - 1))?;
        trials.fails(&build, &format!("{} of {} optional passes", next - 1, runs.len()))
    })? - 1;
    if kept == 0 {
        return Ok(None);
    }
    let failing = limited(&trials.workspace, limit(kept))?;
    let passing = limited(&trials.workspace, limit(kept - 1))?;
    Ok(Some(Turn { run: &runs[kept - 1], failing, passing }))
}

/// The run of the `turn`, if that holds when it is tried again. A finding makes that needless.
pub(super) fn confirmed<'r, W: Workspace>(
    trials: &mut Trials<'_, W>,
    turn: Option<Turn<'r, W>>,
    validation: &Validation,
) -> Result<Option<&'r PassRun>, Stop> {
    let Some(Turn { run, failing, passing }) = turn else { return Ok(None) };
    Ok((validation.finding.is_some() || trials.confirm(&failing, &passing)?).then_some(run))
}
