//! The client's capabilities, and cutting an answer down to them.
//!
//! Each feature gives its richest answer. As the protocol has it, what an editor does not mention,
//! it cannot do.

use lsp_types::{self as lsp, CompletionItemKind, HoverContents, MarkupKind};
use serde_json::Value;

/// The editor's `textDocument` capabilities. They stay JSON, so that an odd one costs only itself.
pub(super) struct Client(Value);

impl Client {
    pub(super) fn new(initialize: &Value) -> Self {
        Self(initialize["capabilities"]["textDocument"].clone())
    }

    pub(super) fn prepares_renames(&self) -> bool {
        self.0["rename"]["prepareSupport"] == true
    }

    /// Without this, an action can only name a command of the server's, and it has none.
    pub(super) fn applies_code_actions(&self) -> bool {
        self.0["codeAction"]["codeActionLiteralSupport"].is_object()
    }

    pub(super) fn code_actions(&self, actions: lsp::CodeActionResponse) -> lsp::CodeActionResponse {
        if self.applies_code_actions() { actions } else { Vec::new() }
    }

    pub(super) fn diagnostics(&self, params: &mut lsp::PublishDiagnosticsParams) {
        if self.0["publishDiagnostics"]["relatedInformation"] == true {
            return;
        }
        for diagnostic in &mut params.diagnostics {
            for related in diagnostic.related_information.take().into_iter().flatten() {
                let line = related.location.range.start.line + 1;
                diagnostic.message += &format!("\nline {line}: {}", related.message);
            }
        }
    }

    pub(super) fn hover(&self, mut hover: lsp::Hover) -> lsp::Hover {
        let formats = self.0["hover"]["contentFormat"].as_array();
        if let HoverContents::Markup(markup) = &mut hover.contents
            && !formats.is_some_and(|formats| formats.iter().any(|it| it == "markdown"))
        {
            (markup.kind, markup.value) = (MarkupKind::PlainText, plain_text(&markup.value));
        }
        hover
    }

    pub(super) fn completions(&self, mut all: lsp::CompletionResponse) -> lsp::CompletionResponse {
        // Of the kinds that are offered, only this came after the protocol's first version.
        if let lsp::CompletionResponse::List(list) = &mut all
            && !self.0["completion"]["completionItemKind"]["valueSet"].is_array()
        {
            for kind in list.items.iter_mut().filter_map(|item| item.kind.as_mut()) {
                if *kind == CompletionItemKind::ENUM_MEMBER {
                    *kind = CompletionItemKind::ENUM;
                }
            }
        }
        all
    }

    pub(super) fn outline(
        &self,
        uri: &lsp::Uri,
        functions: Vec<lsp::DocumentSymbol>,
    ) -> lsp::DocumentSymbolResponse {
        if self.0["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true {
            return functions.into();
        }
        let mut symbols = Vec::new();
        for function in &functions {
            symbols.push(flat(uri, function, None));
            let blocks = function.children.iter().flatten();
            symbols.extend(blocks.map(|block| flat(uri, block, Some(function.name.clone()))));
        }
        symbols.into()
    }
}

#[expect(deprecated, reason = "the struct cannot be built without its `deprecated` field")]
fn flat(
    uri: &lsp::Uri,
    symbol: &lsp::DocumentSymbol,
    container_name: Option<String>,
) -> lsp::SymbolInformation {
    lsp::SymbolInformation {
        name: symbol.name.clone(),
        kind: symbol.kind,
        location: lsp::Location::new(uri.clone(), symbol.range),
        container_name,
        tags: None,
        deprecated: None,
    }
}

/// Without the fences around code, and the marks in prose.
fn plain_text(markdown: &str) -> String {
    let (mut lines, mut is_code) = (Vec::new(), false);
    for line in markdown.lines() {
        match (line.starts_with("```"), is_code) {
            (true, _) => is_code = !is_code,
            (false, true) => lines.push(line.to_owned()),
            (false, false) => lines.push(line.replace('`', "").replace("**", "")),
        }
    }
    lines.join("\n")
}
