//! The `verify` pass, and the same check for what other passes leave.

use rustc_hash::FxHashSet;

use super::{Context, Error, PassError, text};
use crate::model::Function;
use crate::report::check::{Checker, Report};
use crate::{Diagnostic, Severity};

/// llc prints some things that it cannot read. A compile never reads them, so there they pass.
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
    let report = Some(check(after, context)).filter(Report::has_errors)?;
    let earlier = before.map(|before| check(before, context));
    let earlier = || earlier.iter().flat_map(errors);
    // Messages mention numbers and names, which a sound pass may change.
    let kinds: FxHashSet<_> = earlier().map(Diagnostic::code).collect();
    let messages: FxHashSet<_> = earlier().map(Diagnostic::message).collect();
    let has_more = errors(&report).count() > earlier().count();
    let is_new = |error: &&Diagnostic| {
        !kinds.contains(error.code()) || has_more && !messages.contains(error.message())
    };
    let new: Vec<_> = errors(&report).filter(is_new).cloned().collect();
    (!new.is_empty()).then(|| text::listing(report.text(), &new))
}

fn check(function: &Function, context: &Context<'_>) -> Report {
    let checker = Checker::new()
        .with_tables(context.tables.clone())
        .with_llvm(context.llvm)
        .with_formatters(context.formatters.clone());
    checker.check_alone(function, context.target, context.surroundings)
}

fn errors(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.diagnostics().iter().filter(|diagnostic| diagnostic.severity() == Severity::Error)
}
