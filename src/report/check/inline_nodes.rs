//! The insides of `!DIExpression(...)` and `!DILocation(...)`, which the model keeps as text.

use super::context::{Context, SINCE_23};
use super::scope::Scope;
use crate::model::{Metadata, Releases, Span};
use crate::support::diagnostic::quote;

/// What llc expects, and the text that stands in its place.
type Unexpected<'t> = (&'static str, &'t str);

/// `text` is one node, with llc's spacing.
pub(super) fn check(cx: &mut Context, scope: &Scope, text: &str, within: Span) {
    // A comment may stand between any two tokens.
    if cx.may_be(SINCE_23) || text.contains("/*") {
        return;
    }
    let fault = match text.strip_suffix(')').and_then(|it| it.split_once('(')) {
        Some(("!DIExpression", elements)) => expression_fault(cx, elements),
        Some(("!DILocation", fields)) => location_fault(cx, scope, fields, within),
        _ => Some(("`!DIExpression` or `!DILocation`", text.split('(').next().unwrap_or(text))),
    };
    if let Some((expected, found)) = fault {
        let (span, found) = match found {
            "" => (within, "nothing".to_owned()),
            _ => (cx.narrow(within, found), quote(found)),
        };
        cx.error("bad_metadata", span, format!("expected {expected}, found {found}"));
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn expression_fault<'t>(cx: &Context, elements: &'t str) -> Option<Unexpected<'t>> {
    let is_word = |it: &str| it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    // From LLVM 19 on, llc hands the node to the reader of IR, which has more ways to spell a number.
    let is_hexadecimal = |it: &str| it.starts_with("u0x") && cx.may_be(Releases::since(19));
    let is_sound = |it: &&str| {
        it.parse::<u64>().is_ok() || (it.starts_with("DW_") || is_hexadecimal(it)) && is_word(it)
    };
    let wrong = elements.split(',').map(str::trim).find(|it| !is_sound(it));
    Some(("a DWARF operation or an unsigned number", wrong.filter(|_| !elements.is_empty())?))
}

fn location_fault<'t>(
    cx: &mut Context,
    scope: &Scope,
    fields: &'t str,
    within: Span,
) -> Option<Unexpected<'t>> {
    // The fields of nested locations are of the same kinds, so all are taken as one list.
    let fields = fields.split([',', '(']).map(|field| field.trim().trim_end_matches(')'));
    let mut keys = Vec::new();
    for field in fields {
        let (key, value) = field.split_once(':').unwrap_or((field, ""));
        let value = value.trim();
        let node = value.strip_prefix('!').and_then(|digits| digits.trim().parse().ok());
        let (is_sound, expected) = match key {
            "line" | "column" | "atomGroup" | "atomRank" => {
                (is_number(value), "an unsigned number")
            }
            "isImplicitCode" => (matches!(value, "true" | "false"), "`true` or `false`"),
            "scope" => (node.is_some(), "a metadata node"),
            "inlinedAt" => (node.is_some() || value.trim_end() == "!DILocation", "a location"),
            _ => return Some(("a field of a location, such as `line:`", key)),
        };
        if !is_sound {
            return Some((expected, value));
        }
        if let ("inlinedAt", Some(number)) = (key, node) {
            scope.check_node_kind(cx, Metadata::Node(number), "DILocation", within);
        }
        keys.push(key);
    }
    let lacking = [("line", "a `line:`"), ("scope", "a `scope:`")];
    lacking.into_iter().find(|(key, _)| !keys.contains(key)).map(|(_, expected)| (expected, ""))
}
