//! Definitions, references and highlights.

use lsp_types::{self as lsp, DocumentHighlightKind};

use super::document::{Document, touches};
use super::mentions::{Mention, Mentions};
use crate::model::{IrItemKind, IrName, Span};

pub(super) fn definition(
    document: &Document<'_>,
    params: &lsp::GotoDefinitionParams,
) -> Option<lsp::GotoDefinitionResponse> {
    let offset = document.offset(params.text_document_position_params.position);
    let spans = match Mentions::around(document, offset) {
        Some((here, all)) => all.definitions(here.entity).iter().map(|it| it.span).collect(),
        None => {
            let words = document.body_words(document.function_at(offset)?).into_iter();
            let mut here = words.filter(|word| touches(word.span, offset));
            vec![here.find_map(|word| ir_definition(document, document.slice(word.span)))?]
        }
    };
    Some(spans.into_iter().map(|span| document.location(span)).collect::<Vec<_>>().into())
}

/// The first line of the IR's item for `@global` or `!7`.
pub(super) fn ir_definition(document: &Document<'_>, spelling: &str) -> Option<Span> {
    use IrItemKind::*;
    let (kinds, name): (&[_], _) = match spelling.split_at_checked(1)? {
        ("@", name) => (&[Definition, Declaration, Global], name),
        ("!", number) => (&[Metadata], number),
        _ => return None,
    };
    let (ir, name) = (document.module().ir()?, Some(IrName::read(name)?));
    let item = ir.indented_items().iter().find(|it| it.name == name && kinds.contains(&it.kind))?;
    let start = ir.span()?.start() + item.range.start;
    Some(Span::new(start, start + ir.indented[item.range.clone()].lines().next()?.len()))
}

pub(super) fn references(
    document: &Document<'_>,
    params: &lsp::ReferenceParams,
) -> Option<Vec<lsp::Location>> {
    let offset = document.offset(params.text_document_position.position);
    let (here, all) = Mentions::around(document, offset)?;
    let wanted = all.naming(here.entity);
    let wanted = wanted.filter(|mention| params.context.include_declaration || !mention.defines());
    Some(wanted.map(|mention| document.location(mention.span)).collect())
}

pub(super) fn highlights(
    document: &Document<'_>,
    params: &lsp::DocumentHighlightParams,
) -> Option<Vec<lsp::DocumentHighlight>> {
    let offset = document.offset(params.text_document_position_params.position);
    let (here, all) = Mentions::around(document, offset)?;
    let highlight = |mention: &Mention| lsp::DocumentHighlight {
        range: document.range(mention.span),
        kind: mention.defines().then_some(DocumentHighlightKind::WRITE),
    };
    Some(all.naming(here.entity).map(highlight).collect())
}
