//! The output of `check --format json`.

use serde_json::{Value, json};

use super::repair::Repair;
use super::report::Report;
use crate::model::Span;
use crate::support::diagnostic::LineIndex;
use crate::{Diagnostic, Fix};

/// Raised when a field changes its meaning or goes away. New fields may come without that.
const VERSION: u32 = 1;

/// The whole output, from the result of [`file`] for each file.
pub(crate) fn document(files: Vec<Value>) -> String {
    format!("{:#}\n", json!({ "version": VERSION, "files": files }))
}

pub(crate) fn file(path: &str, report: &Report, repairs: &[Repair]) -> Value {
    let lines = LineIndex::new(report.text());
    let diagnostics: Vec<_> =
        report.diagnostics().iter().map(|it| diagnostic(it, &lines)).collect();
    let repairs = repairs.iter().map(|Repair { line, code, kind, description }| {
        json!({ "line": line, "code": code, "kind": kind.to_string(), "description": description })
    });
    json!({
        "path": path,
        "diagnostics": diagnostics,
        "repairs": repairs.collect::<Vec<_>>(),
        "unchecked": report.unchecked(),
    })
}

pub(crate) fn diagnostic(diagnostic: &Diagnostic, lines: &LineIndex) -> Value {
    let related =
        diagnostic.related().map(|(at, label)| json!({ "span": span(at, lines), "label": label }));
    json!({
        "severity": diagnostic.severity().to_string(),
        "code": diagnostic.code(),
        "message": diagnostic.message(),
        "span": span(diagnostic.span(), lines),
        "related": related.collect::<Vec<_>>(),
        "help": diagnostic.help(),
        "fix": diagnostic.fix().map(|it| fix(it, lines)),
    })
}

fn fix(fix: &Fix, lines: &LineIndex) -> Value {
    let edits =
        fix.edits().iter().map(|edit| json!({ "span": span(edit.span, lines), "text": edit.text }));
    json!({
        "kind": fix.kind().to_string(),
        "description": fix.description(),
        "edits": edits.collect::<Vec<_>>(),
    })
}

pub(crate) fn span(span: Span, lines: &LineIndex) -> Value {
    let (line, column) = lines.position(span.start());
    json!({ "line": line, "column": column, "start": span.start(), "end": span.end() })
}
