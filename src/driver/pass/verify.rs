//! The `verify` pass, and the same check for what other passes leave.

use super::{Context, Error, PassError, text};
use crate::model::Function;
use crate::report::check::{Checker, Report};
use crate::verify::{self, Finding, Verifier};
use crate::{Diagnostic, Severity};

/// llc writes some code that it would refuse. In a compile, that passes.
pub(super) fn function(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    match new_errors(context.printed, function, context) {
        Some(listing) => Err(format!("it has errors{listing}").into()),
        None => Ok(()),
    }
}

/// Blames `pass` for the errors that it has added.
pub(super) fn edit(
    pass: &str,
    before: &Function,
    after: &Function,
    context: &Context<'_>,
) -> Result<(), Error> {
    match new_errors(Some(before), after, context) {
        Some(listing) => Err(Error::in_pass(pass, Some(&before.name()), text::broken(&listing))),
        None => Ok(()),
    }
}

/// A listing of the errors that `after` has and `before` had not, if there are any.
fn new_errors(
    before: Option<&Function>,
    after: &Function,
    context: &Context<'_>,
) -> Option<String> {
    unreadable(before, after, context).or_else(|| {
        let mut errors = verify::added(before, after, |function| findings(function, context));
        errors.retain(|error| !error.is_upkeep || context.printed.is_none());
        (!errors.is_empty()).then(|| text::findings(after, &errors))
    })
}

fn findings(function: &Function, context: &Context<'_>) -> Vec<Finding> {
    match (&context.surroundings.panel, context.machine) {
        (Some(panel), _) => panel.verify(function),
        (None, Ok(machine)) => Verifier::new(machine).in_compile(true).verify(function),
        (None, Err(_)) => {
            let tables = context.tables().unwrap_or_else(|| context.tables.common());
            let verifier = Verifier::by_names(Some(tables), context.llvm.unwrap_or_default());
            verifier.in_compile(true).verify(function)
        }
    }
}

/// The same for what llc's parser would refuse, such as an unknown name, which only text can show.
fn unreadable(
    before: Option<&Function>,
    after: &Function,
    context: &Context<'_>,
) -> Option<String> {
    let checker = Checker::new()
        .with_tables(context.tables.clone())
        .with_llvm(context.llvm)
        .with_formatters(context.formatters.clone());
    let read = |function| checker.read_alone(function, context.target, context.surroundings);
    let report = Some(read(after)).filter(Report::has_errors)?;
    let earlier = before.map(read);
    let count = |report: &Report, code| errors(report).filter(|it| it.code() == code).count();
    let mut codes: Vec<_> = errors(&report).map(Diagnostic::code).collect();
    codes.sort_unstable();
    codes.dedup();
    codes.retain(|&code| count(&report, code) > earlier.as_ref().map_or(0, |it| count(it, code)));
    let new: Vec<_> = errors(&report).filter(|it| codes.contains(&it.code())).cloned().collect();
    (!new.is_empty()).then(|| text::listing(report.text(), &new))
}

fn errors(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.diagnostics().iter().filter(|diagnostic| diagnostic.severity() == Severity::Error)
}
