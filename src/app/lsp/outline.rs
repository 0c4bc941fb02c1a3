//! The outline: functions, and the blocks of each.

use lsp_types::{DocumentSymbol, SymbolKind};

use super::document::{Document, block_span};
use crate::model::{BlockId, Function, Span};

pub(super) fn symbols(document: &Document<'_>) -> Vec<DocumentSymbol> {
    document.module().functions().filter_map(|it| function_symbol(document, it)).collect()
}

fn function_symbol(document: &Document<'_>, function: &Function) -> Option<DocumentSymbol> {
    let (whole, name) = (function.span()?, function.name());
    let written = function.properties().member("name").and_then(|member| member.value_span());
    let selected = written.unwrap_or(Span::new(whole.start(), whole.start()));
    // Editors refuse a symbol whose name is blank.
    let name = if name.trim().is_empty() { "(unnamed)" } else { &name };
    let blocks = function.blocks().filter_map(|block| block_symbol(document, function, block));
    Some(DocumentSymbol {
        children: Some(blocks.collect()),
        ..symbol(document, name.to_owned(), SymbolKind::FUNCTION, whole, selected)
    })
}

fn block_symbol(
    document: &Document<'_>,
    function: &Function,
    block: BlockId,
) -> Option<DocumentSymbol> {
    let (whole, header) = (block_span(function, block)?, &function[block].header);
    let label = header.name.map(|label| format!(".{}", label.name())).unwrap_or_default();
    let selected = header.span().unwrap_or(Span::new(whole.start(), whole.start()));
    let name = format!("bb.{}{label}", header.number);
    Some(symbol(document, name, SymbolKind::NAMESPACE, whole, selected))
}

#[expect(deprecated, reason = "the struct cannot be built without its `deprecated` field")]
fn symbol(
    document: &Document<'_>,
    name: String,
    kind: SymbolKind,
    whole: Span,
    selected: Span,
) -> DocumentSymbol {
    DocumentSymbol {
        name,
        kind,
        range: document.range(whole),
        selection_range: document.range(selected),
        detail: None,
        tags: None,
        deprecated: None,
        children: None,
    }
}
