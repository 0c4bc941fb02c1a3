//! The fuzzer's way into the dump reader, which is private.

use super::check::Checker;
use super::import::{Importer, LogError, StageChoice};
use crate::Diagnostic;
use crate::syntax::dump::log::Log;
use crate::target::Stated;
use crate::target::tables::TableSet;

/// What was read from a log.
pub struct Reading {
    /// The text that the diagnostics point into.
    pub text: String,
    /// Its syntax errors, or else what `check` finds.
    pub diagnostics: Vec<Diagnostic>,
    /// What `import` writes, unless there is a syntax error.
    pub mir: Option<String>,
}

/// Does what `check` and `import` do with `log`. Gives `None` if it holds no whole function.
pub fn read_dump(log: &[u8]) -> Option<Reading> {
    let importer = Importer::new(&Stated::default(), TableSet::built_in());
    match importer.read_log("", Log::new(log).with_head(log), &[], [StageChoice::Last], drop) {
        Ok([imported]) => {
            let report = imported.check(&Checker::new());
            let (text, diagnostics) = (report.text().to_owned(), report.diagnostics().to_vec());
            Some(Reading { text, diagnostics, mir: Some(imported.into_mir().0) })
        }
        Err(LogError::Syntax(it)) => {
            Some(Reading { text: it.text, diagnostics: it.errors, mir: None })
        }
        Err(_) => None,
    }
}
