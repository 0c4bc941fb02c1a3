//! `check`'s findings, and their quick fixes.

use lsp_types::{self as lsp, DiagnosticSeverity};

use super::document::{Document, touches};
use crate::model::Span;
use crate::{Diagnostic, FixKind, Severity};

/// Editors slow down on more, and nobody reads so many.
const MAX_DIAGNOSTICS: usize = 1000;

pub(super) fn all(document: &Document<'_>) -> Vec<lsp::Diagnostic> {
    document
        .report()
        .diagnostics()
        .iter()
        .take(MAX_DIAGNOSTICS)
        .map(|it| convert(document, it))
        .collect()
}

fn convert(document: &Document<'_>, finding: &Diagnostic) -> lsp::Diagnostic {
    let related = finding.related().map(|(span, label)| lsp::DiagnosticRelatedInformation {
        location: document.location(span),
        message: label.to_owned(),
    });
    let help = finding.help().map(|help| format!("\n{help}")).unwrap_or_default();
    lsp::Diagnostic {
        range: document.range(finding.span()),
        severity: Some(match finding.severity() {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        code: Some(lsp::NumberOrString::String(finding.code().into())),
        source: Some("mirkit".into()),
        message: format!("{finding}{help}"),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

/// The fixes for the findings on the lines that are asked about, those under the cursor first.
pub(super) fn fixes(
    document: &Document<'_>,
    params: &lsp::CodeActionParams,
) -> lsp::CodeActionResponse {
    let asked = document.offsets(params.range);
    let lines = document.lines_of(Span::new(asked.start, asked.end));
    let findings = document.report().diagnostics().iter().take(MAX_DIAGNOSTICS);
    let is_near =
        |span: Span| span.start() < lines.end().max(asked.end + 1) && lines.start() <= span.end();
    let mut near: Vec<_> = findings.filter(|finding| is_near(finding.span())).collect();
    near.sort_by_key(|finding| !touches(finding.span(), asked.start));
    near.into_iter().filter_map(|finding| Some(action(document, finding)?.into())).collect()
}

fn action(document: &Document<'_>, finding: &Diagnostic) -> Option<lsp::CodeAction> {
    let fix = finding.fix()?;
    let edits = fix.edits().iter().map(|edit| document.edit(edit.span, &edit.text));
    Some(lsp::CodeAction {
        title: fix.description().to_owned(),
        kind: Some(lsp::CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![convert(document, finding)]),
        edit: Some(document.workspace_edit(edits.collect())),
        is_preferred: Some(matches!(fix.kind(), FixKind::Lossless | FixKind::Certain)),
        ..Default::default()
    })
}
