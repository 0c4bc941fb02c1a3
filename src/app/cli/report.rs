//! Showing diagnostics.

use std::sync::Arc;

use miette::{GraphicalReportHandler, SourceCode};

use super::io::{self, Input};
use super::{Failure, Outcome};
use crate::Diagnostic;
use crate::app::excerpts::Excerpts;
use crate::model::{LlvmVersion, Module};
use crate::report::lazy;
use crate::support::diagnostic::LineIndex;
use crate::syntax::parse::pasted;

/// Nobody reads more excerpts than this.
const MAX_EXCERPTS: usize = 100;

/// A line for each diagnostic: `file:line:col: error: ...`.
pub(super) fn short(name: &str, text: &str, diagnostics: &[Diagnostic]) -> String {
    let lines = LineIndex::new(text);
    let mut shown = String::new();
    for diagnostic in diagnostics {
        let (line, column) = lines.position(diagnostic.span().start());
        let help = diagnostic.help().map(|help| format!(" ({help})")).unwrap_or_default();
        shown +=
            &format!("{name}:{line}:{column}: {}: {diagnostic}{help}\n", diagnostic.severity());
    }
    shown
}

/// Each diagnostic with an excerpt of the text. Past [`MAX_EXCERPTS`], the rest are short.
pub(super) fn rich(name: &str, text: &str, diagnostics: &[Diagnostic]) -> String {
    if diagnostics.is_empty() {
        return String::new();
    }
    let with_excerpts =
        diagnostics.iter().take(MAX_EXCERPTS).take_while(|it| Excerpts::can_show(text, it)).count();
    let source: Arc<dyn SourceCode> = Arc::new(Excerpts::new(name, text));
    let handler = GraphicalReportHandler::new().with_wrap_lines(false);
    let mut shown = String::new();
    for diagnostic in &diagnostics[..with_excerpts] {
        let report = miette::Report::new(diagnostic.clone()).with_source_code(Arc::clone(&source));
        if handler.render_report(&mut shown, report.as_ref()).is_err() {
            shown += &short(name, text, std::slice::from_ref(diagnostic));
        }
        shown.push('\n');
    }
    shown + &short(name, text, &diagnostics[with_excerpts..])
}

/// Shows the errors that keep a command from using a file.
pub(super) fn refuse(name: &str, text: &str, errors: &[Diagnostic]) -> Failure {
    io::note(rich(name, text, errors).trim_end());
    Failure::Silent(Outcome::Findings)
}

/// Names the damage of pasting, for a command that leaves the reading of a file to llc.
pub(super) fn refuse_pasted(name: &str, text: &str) -> Result<(), Failure> {
    pasted::damage(text).map_or(Ok(()), |cause| Err(refuse(name, text, &[cause])))
}

impl Input {
    /// Its name and its module as `llvm` reads it, or a refusal that has shown every syntax error.
    pub(super) fn parse_in(self, llvm: Option<LlvmVersion>) -> Result<(String, Module), Failure> {
        let parsed = crate::parse(self.text).in_release(llvm).into_one_file();
        Ok((self.name.clone(), module_of(&self.name, parsed)?))
    }

    /// The same module, with only [stubs](lazy::parse) of the functions of a large file.
    pub(super) fn parse_lazily(self, llvm: Option<LlvmVersion>) -> Result<Module, Failure> {
        module_of(&self.name, lazy::parse(self.text).in_release(llvm).into_one_file())
    }
}

/// The module, or a refusal that has shown every syntax error.
pub(super) fn module_of(name: &str, parsed: crate::Parsed) -> Result<Module, Failure> {
    match &parsed.errors[..] {
        [] => Ok(parsed.module),
        errors => Err(refuse(name, parsed.module.source().unwrap_or_default(), errors)),
    }
}
