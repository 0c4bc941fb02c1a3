//! Checking a dump: what the code means, and not whether llc could read it back.

use super::checker::{Checker, check_function};
use super::context::Context;
use super::ir_names::IrNames;
use super::report::Report;
use super::verifier;
use crate::model::{Module, Span};
use crate::syntax::dump::LocatedError;
use crate::verify::{MultiReleaseVerifier, Rule};
use crate::{Diagnostic, FixKind, Severity};

impl Checker {
    /// Checks a module that was read from a dump, in whose log llc has `reported` errors of its own.
    /// Nothing is offered as a fix.
    pub(crate) fn check_dump(
        &self,
        module: &Module,
        reported: &[LocatedError],
        is_fragment: bool,
    ) -> Report {
        let checker = self.clone().with_llvm(module.dialect());
        let platform = checker.platform(module);
        let mut cx = checker.context(module, &platform);
        let verifier =
            MultiReleaseVerifier::new(&platform, &checker.tables, module).in_compile(true);
        let verifier = (!self.skips_verifier).then_some(&verifier);
        verifier::check(&mut cx, module, verifier, |cx, function, declarations| {
            check_function(cx, function, declarations, &IrNames::default());
        });
        let found = std::mem::take(&mut cx.diagnostics).into_iter();
        let found =
            found.filter(|it| !(is_about_spelling(it) || is_fragment && needs_whole_function(it)));
        cx.diagnostics = found.map(|it| it.with_fix(None)).collect();
        if !self.skips_verifier {
            quote_missed_errors(&mut cx, reported);
        }
        Report::new(module, cx)
    }
}

/// Repeats each error of llc's verifier at whose place mirkit has found none.
fn quote_missed_errors(cx: &mut Context, reported: &[LocatedError]) {
    let errors = cx.diagnostics.iter().filter(|it| it.severity() == Severity::Error);
    let found = Vec::from_iter(errors.map(|error| error.span().start()));
    let mut quoted = Vec::new();
    for LocatedError { message, span, has_code } in reported {
        if found.iter().any(|at| span.range().contains(at)) || quoted.contains(&(message, span)) {
            continue;
        }
        quoted.push((message, span));
        let first_line = cx.slice(*span).trim_ascii_start().lines().next().unwrap_or_default();
        let start = span.end() - cx.slice(*span).trim_ascii_start().len();
        let error = Diagnostic::error(
            "bad_machine_code",
            Span::new(start, start + first_line.len()),
            format!("llc's verifier says: {message}"),
        );
        cx.report(error.with_help(match has_code {
            true => "mirkit does not check this rule, or needs more for it than a dump holds",
            false => "the code that this is about is not among the dumps that were read",
        }));
    }
}

/// Whether the lines that a fragment lacks could set it right.
fn needs_whole_function(diagnostic: &Diagnostic) -> bool {
    let is_global = |rule: Rule| rule == Rule::NoDef || verifier::follows_flow(rule);
    Rule::ALL.iter().any(|&rule| rule.code() == diagnostic.code() && is_global(rule))
        || diagnostic.code() == "missing_class"
}

fn is_about_spelling(diagnostic: &Diagnostic) -> bool {
    let is_repair = |kind| matches!(kind, FixKind::Lossless | FixKind::Lossy);
    matches!(
        diagnostic.code(),
        "unreadable" | "unquoted_name" | "unnamed_symbol" | "wrong_release" | "bad_metadata"
    ) || diagnostic.fix().is_some_and(|fix| is_repair(fix.kind()))
}
