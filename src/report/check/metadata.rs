//! Metadata: references to nodes, nodes written in place, and a function's own nodes.

use rustc_hash::FxHashSet;

use super::context::{Context, SINCE_23, TRUNK, at};
use super::inline_nodes;
use super::ir_names::IrSource;
use super::keys::filled;
use super::scope::{Scope, split_definition};
use crate::model::ir_index::{self, IrToken};
use crate::model::yaml::Map;
use crate::model::{InlineMetadata, Metadata, Span, split_nodes};
use crate::support::diagnostic::quote;
use crate::{Diagnostic, Fix, FixKind};

/// The keys that place a source variable, each with the kind of node that it takes.
const DEBUG_KEYS: [(&str, &str); 3] = [
    ("debug-info-variable", "DILocalVariable"),
    ("debug-info-expression", "DIExpression"),
    ("debug-info-location", "DILocation"),
];

const LOST_NODE: &str = "llc printed the address of this metadata node in place of a number";

pub(super) fn check(cx: &mut Context, scope: &Scope, node: Metadata, within: Span) {
    match node {
        Metadata::Node(number) => _ = check_number(cx, scope, number, within),
        Metadata::Inline(inline) => {
            check_numbers_in(cx, scope, inline.as_str(), within);
            inline_nodes::check(cx, scope, inline.as_str(), within);
        }
        Metadata::Address(_) => cx.report(lost_node(cx, node, within)),
    }
}

/// Checks a node that follows `key`, and that the instruction can do without.
pub(super) fn check_attached(
    cx: &mut Context,
    scope: &Scope,
    key: &str,
    node: Metadata,
    within: Span,
) {
    match node {
        Metadata::Address(_) => {
            let fix = removal(cx, key, node, within, "later passes lose what the node said");
            cx.report(lost_node(cx, node, within).with_fix(fix));
        }
        Metadata::Inline(_) if key != "debug-location" && !cx.may_be(SINCE_23) => {
            let message = format!("expected a numbered node after `{key}`");
            cx.error("syntax", cx.narrow(within, &node.to_string()), message);
        }
        _ => check(cx, scope, node, within),
    }
}

/// The fix that drops `key` and its node.
pub(super) fn removal(
    cx: &Context,
    key: &str,
    node: Metadata,
    within: Span,
    loss: &str,
) -> Option<Fix> {
    let start = cx.find(within, key)?;
    let end = cx.find(Span::new(start.end(), within.end()), &node.to_string())?;
    let mut span = cx.with_separator_before(Span::new(start.start(), end.end()));
    // A clause that follows the opcode has no comma before it, so remove the next comma.
    if !cx.slice(span).starts_with(',') && cx.text[span.end()..].starts_with(',') {
        span = Span::new(span.start(), span.end() + 1);
    }
    Some(Fix::new(FixKind::Lossy, format!("drop `{key} {node}`: {loss}")).remove(span))
}

fn lost_node(cx: &Context, node: Metadata, within: Span) -> Diagnostic {
    Diagnostic::error("unreadable", cx.narrow(within, &node.to_string()), LOST_NODE)
}

fn check_number(cx: &mut Context, scope: &Scope, number: u32, within: Span) -> bool {
    let is_own = scope.machine_nodes.as_ref().is_none_or(|nodes| nodes.contains(&number));
    let is_defined = is_own || scope.ir.source == IrSource::Unknown || scope.ir.has_node(number);
    if !is_defined {
        let span = cx.narrow(within, &format!("!{number}"));
        cx.error("undefined_metadata", span, format!("there is no metadata node `!{number}`"));
    }
    is_defined
}

/// Checks each `!N` in `text`, up to the first that is undefined.
fn check_numbers_in(cx: &mut Context, scope: &Scope, text: &str, within: Span) {
    let nodes = ir_index::tokens(text).filter(|(token, _)| *token == IrToken::Metadata);
    let mut numbers = nodes.filter_map(|(_, range)| text[range][1..].parse().ok());
    numbers.all(|number| check_number(cx, scope, number, within));
}

/// Checks the `debug-info-` keys of a stack object or an entry value.
pub(super) fn check_debug_variable(cx: &mut Context, scope: &Scope, entry: &Map) {
    let written = DEBUG_KEYS.iter().filter_map(|&(key, kind)| {
        let member = filled(entry, key)?;
        Some((member.value().as_text()?.as_str(), at(member.value_span()), kind))
    });
    let written: Vec<_> = written.collect();
    if let Some(&(text, span, _)) =
        written.iter().find(|(text, ..)| split_nodes(text.trim()).count() > 1)
    {
        let lost: Vec<_> = split_nodes(text).skip(1).map(|node| quote(&node)).collect();
        let description = format!("keep the first variable: a debugger loses {}", lost.join(", "));
        let fix =
            written.iter().fold(Fix::new(FixKind::Lossy, description), |fix, &(text, span, _)| {
                let first = split_nodes(text).next().unwrap_or("".into());
                fix.replace(span, format!("'{}'", first.replace('\'', "''")))
            });
        let message =
            "llc's printer ran the variables of one stack slot together, and llc cannot read them";
        return cx.report(Diagnostic::error("unreadable", span, message).with_fix(fix));
    }
    for (text, span, kind) in written {
        let numbered = text.trim().strip_prefix('!').and_then(|digits| digits.parse().ok());
        match numbered
            .map(Metadata::Node)
            .or(InlineMetadata::new(text.trim()).map(Metadata::Inline))
        {
            Some(node) => {
                check(cx, scope, node, span);
                scope.check_node_kind(cx, node, kind, span);
            }
            None if text.trim().starts_with('!') => {}
            None if text.starts_with("<0x") => cx.error("unreadable", span, LOST_NODE),
            None => cx.error(
                "bad_metadata",
                span,
                format!("expected a metadata node, found {}", quote(text)),
            ),
        }
    }
}

pub(super) fn check_machine_nodes(cx: &mut Context, scope: &Scope) {
    let mut seen = FxHashSet::default();
    for member in scope.function.properties().items("machineMetadataNodes") {
        let (Some(text), span) = (member.value().as_text(), at(member.value_span())) else {
            continue;
        };
        match split_definition(&text).filter(|(_, value)| is_tuple(value) || cx.may_be(TRUNK)) {
            Some((number, _)) if !seen.insert(number) => {
                cx.error("redefinition", span, format!("`!{number}` is defined twice"))
            }
            Some((_, value)) => check_numbers_in(cx, scope, value, span),
            None => cx.error(
                "bad_metadata",
                span,
                "expected a node such as `!9 = distinct !{!9, !\"name\"}`",
            ),
        }
    }
}

/// Whether `text` is a tuple of nodes and strings, which is all that llc reads as a machine node.
fn is_tuple(text: &str) -> bool {
    let text = text.strip_prefix("distinct").unwrap_or(text);
    // The strings may hold anything, so each is cut down to a digit.
    let outside: Vec<_> = text.split('"').step_by(2).collect();
    let skeleton: String = outside.join("0").split_ascii_whitespace().collect();
    let is_element =
        |element: &str| element.strip_prefix('!').is_some_and(|it| it.parse::<u32>().is_ok());
    let elements = skeleton.strip_prefix("!{").and_then(|rest| rest.split_once('}'));
    elements.is_some_and(|(elements, _)| elements.is_empty() || elements.split(',').all(is_element))
}
