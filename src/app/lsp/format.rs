//! Formatting, as `mirkit fmt` does it.

use lsp_types::TextEdit;

use super::document::Document;
use crate::model::Span;
use crate::support::text::is_crlf;

/// One edit over the lines that change, or `None` for a file with a syntax error.
pub(super) fn edits(document: &Document<'_>) -> Option<Vec<TextEdit>> {
    let old = document.text();
    let mut new = crate::format(old, document.settings.llvm).ok()?;
    // Line ends are the editor's to choose.
    if is_crlf(old) {
        new = new.lines().flat_map(|line| [line, "\r\n"]).collect();
    }
    let head = common_bytes(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let [old_rest, new_rest] = [old, &new].map(|text| text[head..].split_inclusive('\n').rev());
    let tail = common_bytes(old_rest, new_rest);
    let edit = document.edit(Span::new(head, old.len() - tail), &new[head..new.len() - tail]);
    Some(if old == new { Vec::new() } else { vec![edit] })
}

fn common_bytes<'t>(a: impl Iterator<Item = &'t str>, b: impl Iterator<Item = &'t str>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
}
