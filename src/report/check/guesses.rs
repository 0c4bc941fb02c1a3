//! Takes back the certainty of fixes that look less sure once the whole file has been seen.

use rustc_hash::FxHashSet;

use super::context::{Context, at};
use crate::model::Module;
use crate::support::sort;
use crate::{Diagnostic, FixKind};

/// With this many names that no release has, a typo is the less likely cause.
const NAMES_OF_A_FORK: usize = 3;

/// Whether it is about a key, an instruction flag or a block attribute, which are the same on every target.
fn is_of_format(error: &Diagnostic) -> bool {
    matches!(error.code(), "unknown_key" | "unknown_flag" | "unknown_block_attribute")
}

/// Whether it reports a name that is unknown, and not just in the wrong case.
fn is_unknown_name(text: &str, error: &Diagnostic) -> bool {
    let edits = error.fix().map_or(&[][..], |fix| fix.edits());
    error.code().starts_with("unknown_")
        && !edits.iter().any(|edit| edit.text.eq_ignore_ascii_case(&text[edit.span.range()]))
}

/// A fork's `PseudoCRET` is one letter from `PseudoRET`. So the nearest name is certain only while
/// the file has no other that is unknown.
pub(super) fn weigh(cx: &mut Context) {
    let text = cx.text;
    let unknown: Vec<_> = cx.diagnostics.iter().filter(|it| is_unknown_name(text, it)).collect();
    let count = |is_counted: &dyn Fn(&&Diagnostic) -> bool| {
        let names = unknown.iter().copied().filter(is_counted).map(|error| cx.slice(error.span()));
        names.collect::<FxHashSet<_>>().len()
    };
    let (in_all, of_format) = (count(&|_| true), count(&|error| is_of_format(error)));
    // The help of a name without a fix says which releases have it.
    let is_foreign =
        |it: &Diagnostic| !is_of_format(it) && (it.fix().is_some() || it.help().is_none());
    let foreign = count(&|error| is_foreign(error));
    // A release that has no tables of its own is as unknown as a fork.
    let is_lent = cx.tables.is_some_and(|tables| tables.is_lent());
    let is_fork = is_lent || foreign >= NAMES_OF_A_FORK;

    let mut advice = cx.tables.filter(|_| is_fork && cx.is_upstream && !is_lent).map(|tables| {
        format!(
            "this file looks like a fork's, since {} lacks {foreign} of its names: write the \
             fork's tables with `mirkit tables dump`, and give them with `--tables`",
            tables.name()
        )
    });
    sort::by_key(&mut cx.diagnostics, |error| error.span().start());
    for error in &mut cx.diagnostics {
        let is_name = is_unknown_name(text, error);
        let is_guess = match is_name {
            true => is_fork || (if is_of_format(error) { of_format } else { in_all }) > 1,
            false => is_fork && error.code() == "missing_implicit_operand",
        };
        if is_guess && error.fix().is_some_and(|fix| fix.kind() == FixKind::Certain) {
            error.doubt_fix();
        }
        if let Some(advice) = advice.take_if(|_| is_name && is_foreign(error)) {
            *error = error.clone().with_help(advice);
        }
    }
}

/// A fix knows nothing of the quotes and escapes of a body that is written as a YAML string.
pub(super) fn spare_strings(cx: &mut Context, module: &Module) {
    let whole = module.functions().filter(|function| function.source.is_kept_whole);
    let spans: Vec<_> = whole.map(|function| at(function.span())).collect();
    for error in &mut cx.diagnostics {
        let earlier = spans.partition_point(|span| span.start() <= error.span().start());
        let is_inside = spans[..earlier].last().is_some_and(|it| error.span().start() < it.end());
        let mut edits = error.fix().into_iter().flat_map(|fix| fix.edits());
        if is_inside && edits.any(|edit| edit.text.contains(['"', '\'', '\\', '\n'])) {
            error.doubt_fix();
        }
    }
}
