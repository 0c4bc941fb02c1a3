//! Taking debug info out of IR that otherwise stays.

use rustc_hash::FxHashSet;

use super::{Form, Selection, Style};
use crate::model::ir_index::{self, IrToken, tokens};
use crate::model::{Ir, IrItemKind, IrName, Module};

pub(crate) fn drop_debug_info(module: &mut Module) {
    let Some(text) = module.ir().map(Ir::text) else { return };
    let nodes = debug_nodes(&text);
    if nodes.is_empty() {
        return;
    }
    let lines = text.lines().filter(|line| !is_debug_statement(line));
    let text: String = lines.map(|line| without_nodes(line, &nodes) + "\n").collect();

    // Nothing refers to the nodes any more, so they go with all else that only they needed.
    let mut selection = Selection::new(&text, Style::AsWritten, module.dialect());
    selection.add_where(|item, _| match (item.kind, item.name) {
        (IrItemKind::Metadata, Some(IrName::Named(name))) => name != "llvm.dbg.cu",
        (IrItemKind::Declaration, Some(IrName::Named(name))) => !name.starts_with("llvm.dbg."),
        (kind, _) => !matches!(kind, IrItemKind::Metadata | IrItemKind::Attributes),
    });
    for function in module.functions() {
        selection.add_function(function, Form::Whole);
    }
    selection.write_to(module);
}

/// The spellings, such as `!7`, of the nodes whose kind starts with `DI`.
fn debug_nodes(text: &str) -> FxHashSet<&str> {
    let items = ir_index::items(text).into_iter().filter(|it| it.kind == IrItemKind::Metadata);
    let definitions = items.filter_map(|item| text[item.range].split_once('='));
    definitions
        .filter(|(_, node)| node.trim().trim_start_matches("distinct ").starts_with("!DI"))
        .map(|(name, _)| name.trim())
        .collect()
}

fn is_debug_statement(line: &str) -> bool {
    line.trim_start().starts_with("#dbg_") || line.contains("call void @llvm.dbg.")
}

/// Removes attachments such as `, !dbg !7`, and elements of tuples, as in a loop's metadata.
fn without_nodes(line: &str, nodes: &FxHashSet<&str>) -> String {
    if tokens(line).next().is_some_and(|(_, first)| nodes.contains(&line[first])) {
        return line.to_owned();
    }
    let (mut kept, mut copied_to, mut kind_start) = (String::new(), 0, None);
    for (token, range) in tokens(line) {
        let spelling = &line[range.clone()];
        if nodes.contains(spelling) {
            let start = kind_start.unwrap_or(range.start).max(copied_to);
            kept += line[copied_to..start].trim_end_matches([' ', ',']);
            let rest = &line[range.end..];
            let rest = if kept.ends_with('{') { rest.trim_start_matches([' ', ',']) } else { rest };
            copied_to = line.len() - rest.len();
        }
        let is_kind = token == IrToken::Metadata && !spelling.as_bytes()[1].is_ascii_digit();
        kind_start = is_kind.then_some(range.start);
    }
    kept + &line[copied_to..]
}
