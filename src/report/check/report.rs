//! What a check found.

use std::sync::Arc;

use super::context::Context;
use crate::model::Module;
use crate::support::sort;
use crate::{Diagnostic, Severity};

/// Finding a column costs the length of its line, and nobody reads more than this about one.
const MAX_DIAGNOSTICS_PER_LINE: usize = 32;

/// What a check found.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) text: Arc<String>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) unchecked: Option<String>,
}

impl Report {
    pub(super) fn new(module: &Module, cx: Context) -> Self {
        let (text, unchecked) = (module.source.clone().unwrap_or_default(), cx.unchecked());
        Self { text, unchecked, diagnostics: in_reading_order(cx.text, cx.diagnostics) }
    }

    /// The text that was checked, which every span refers to.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The errors and warnings, in the order of the text.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// Why the target's own names were not checked, or only against another release, if that is so.
    pub fn unchecked(&self) -> Option<&str> {
        self.unchecked.as_deref()
    }
}

fn in_reading_order(text: &str, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    sort::by_key(&mut diagnostics, |diagnostic| diagnostic.span().start());
    let (mut previous, mut on_this_line) = (0, 0);
    diagnostics.retain(|diagnostic| {
        let start = diagnostic.span().start();
        if text.get(previous..start).is_none_or(|between| between.contains('\n')) {
            on_this_line = 0;
        }
        previous = start;
        on_this_line += 1;
        on_this_line <= MAX_DIAGNOSTICS_PER_LINE
    });
    diagnostics
}
