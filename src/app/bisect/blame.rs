//! Naming the pass.
//!
//! Skipping passes finds the first one without which the test passes. That pass may only expose a
//! fault of another, or of the program. So a difference that the validator finds outranks it, and a
//! pass that the validator has cleared is not called guilty. A difference counts only in a function
//! that the test has pointed at, since the program may never call the others.

use std::slice;
use std::time::Duration;

use super::gate::{self, PassRun};
use super::report::{Culprit, Evidence, Miscompile};
use super::trials::{Build, Stop, Trials, Workspace};
use super::{Observer, Options, search};
use crate::driver::audit::{Audit, Scope};
use crate::driver::llc::{Compile, Error, Listener};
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
    /// The file has one function, so whatever points at the file points at that.
    is_alone: bool,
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
    match stages
        .and_then(|mut stages| Audit::of(&mut stages, scope, &WithoutListing(observer), |_| ()))
    {
        Ok(audit) => Validation::of(&audit, origin, run, observer),
        Err(Error::Interrupted) => Err(Error::Interrupted),
        Err(why) => {
            observer.note(&format!("going on without the validator, since {why}"));
            Ok(Validation::default())
        }
    }
}

/// Keeps from the user the list of passes that a compile with `-opt-bisect-limit` prints.
pub(crate) struct WithoutListing<'a>(pub &'a dyn Observer);

impl Listener for WithoutListing<'_> {
    fn note(&self, message: &str) {
        self.0.note(message);
    }

    fn warn(&self, message: &str) {
        self.0.warn(message);
    }

    fn llc_said(&self, messages: &str) {
        let lines = messages.split_inclusive('\n').filter(|it| !gate::is_listing(it.as_bytes()));
        self.0.llc_said(&String::from_iter(lines));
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
        let is_alone = audit.scope.functions.is_empty() && audit.outline.functions.len() == 1;
        Ok(Self { finding: finding.transpose()?, cleared: cleared.collect(), uncleared, is_alone })
    }

    /// Whether it has found a difference in a function that the failure needs.
    pub(super) fn explains(&self, culprit: &Culprit) -> bool {
        let is_needed = |it: &Miscompile| self.is_alone || culprit.functions.contains(&it.function);
        self.finding.as_ref().is_some_and(is_needed)
    }

    /// Gives the `culprit` its pass. The test has pointed at the `suspect`, if at any.
    pub(super) fn settle(mut self, culprit: &mut Culprit, suspect: Option<(String, Evidence)>) {
        culprit.has_tried_passes = true;
        if !self.explains(culprit) {
            culprit.unconfirmed = self.finding.take();
        }
        match (self.finding, suspect) {
            (Some(finding), suspect) => {
                let pass = finding.pass.id.name.clone();
                culprit.exposed_by = suspect.map(|it| it.0).filter(|it| *it != pass);
                culprit.pass = Some((pass, Evidence::Validate));
                if culprit.functions.is_empty() {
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

/// The first of the `runs` with which the test fails, given that it fails with them all. `None` if
/// it also fails with none. `limited` makes the build that skips all runs after that number.
///
/// The `culprit` gets the run's function, if it has none.
pub(super) fn first_harmful<'r, W: Workspace>(
    trials: &mut Trials<'_, W>,
    runs: &'r [PassRun],
    culprit: &mut Culprit,
    mut limited: impl FnMut(&W, usize) -> Result<Build<W>, Error>,
) -> Result<Option<&'r PassRun>, Stop> {
    let Some(first) = runs.first() else { return Ok(None) };
    let limit = |kept: usize| kept.checked_sub(1).map_or(first.number - 1, |it| runs[it].number);
    let (passing, failing) = search::first_failing_of_usable(runs.len() + 1, |next| {
        let what = format!("{} of {} optional passes", next - 1, runs.len());
        match limited(&trials.workspace, limit(next - 1)) {
            // A pass may rely on one that has been skipped.
            Err(Error::Failed { .. } | Error::Crashed { .. }) => {
                trials
                    .observer
                    .progress(&format!("{what}: the compiler fails, so that is skipped"));
                Ok(None)
            }
            build => trials.try_fails(&build?, &what),
        }
    })?;
    let Some(kept) = passing.checked_sub(1) else { return Ok(None) };
    let suspects = &runs[kept..failing - 1];
    let passing = limited(&trials.workspace, limit(kept))?;
    let failing = limited(&trials.workspace, limit(failing - 1))?;
    if !trials.confirm(&failing, &passing)? {
        return Ok(None);
    }
    if culprit.functions.is_empty() && suspects.iter().all(|it| it.function == suspects[0].function)
    {
        culprit.functions.extend(suspects[0].function.clone());
    }
    if let [run] = suspects {
        return Ok(Some(run));
    }
    culprit.observations.push(format!(
        "The failure needs one of the {} runs of passes from {} to {}. No build can be made that stops between those.",
        suspects.len(),
        suspects[0].pass,
        suspects[suspects.len() - 1].pass
    ));
    Ok(None)
}
