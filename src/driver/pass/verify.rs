//! The `verify` pass, and the same check for what other passes leave.

use std::fmt::Display;

use super::{Context, Error, PassError, text};
use crate::model::{Function, LlvmVersion};
use crate::report::check::{Checker, Report};
use crate::verify::{self, Finding, Verifier};
use crate::{Diagnostic, Parsed, Severity};

/// llc writes some code that it would refuse. In a compile, that passes.
pub(super) fn function(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    match new_errors(context.printed.map(|it| it as _), function, context) {
        Some(listing) => Err(format!("it has errors{listing}").into()),
        None => Ok(()),
    }
}

/// Blames `pass` for the errors that it has added.
pub(super) fn edit(
    pass: &str,
    before: &str,
    after: &Function,
    context: &Context<'_>,
) -> Result<(), Error> {
    match new_errors(Some(&before), after, context) {
        Some(listing) => {
            Err(Error::in_pass(pass, Some(&parse(&before).name()), text::broken(&listing)))
        }
        None => Ok(()),
    }
}

/// A listing of the errors that `after` has and `before` had not, if there are any.
fn new_errors(
    before: Option<&dyn Display>,
    after: &Function,
    context: &Context<'_>,
) -> Option<String> {
    unreadable(before, after, context).or_else(|| {
        // Most functions are sound, and then `before` need not be parsed.
        findings(after, context).iter().any(Finding::is_error).then_some(())?;
        let before = before.map(parse);
        let mut errors = verify::added(before.as_ref(), after, |it| findings(it, context));
        errors.retain(|error| !error.is_upkeep || context.printed.is_none());
        (!errors.is_empty()).then(|| text::findings(after, &errors))
    })
}

fn parse(function: &dyn Display) -> Function {
    text::first_function(crate::parse(function.to_string()).module)
}

fn findings(function: &Function, context: &Context<'_>) -> Vec<Finding> {
    match (&context.surroundings.verifier, context.machine) {
        (Some(verifier), _) => verifier.verify(function),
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
    before: Option<&dyn Display>,
    after: &Function,
    context: &Context<'_>,
) -> Option<String> {
    let checker = Checker::new()
        .with_tables(context.tables.clone())
        .with_llvm(context.llvm)
        .with_formatters(context.formatters.clone());
    let read = |parsed: &Parsed| checker.read_alone(parsed, context.target, context.surroundings);
    let report = Some(read(&crate::parse(after.to_lossless(LlvmVersion::NEWEST))))
        .filter(Report::has_errors)?;
    let earlier = before.map(|it| read(&crate::parse(it.to_string())));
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
