//! Words the grammar's complaints in MIR's terms.

use std::convert::Infallible;

use lalrpop_util::ParseError;

use super::SYNTAX;
use super::lexer::{Kind, Token};
use super::tokens::Tokens;
use crate::Diagnostic;
use crate::model::Span;
use crate::support::diagnostic::quote;

/// `a`, `a or b`, `a, b or c`.
pub(super) fn alternatives(mut choices: Vec<String>) -> String {
    let last = choices.pop().unwrap_or_default();
    if choices.is_empty() { last } else { format!("{} or {last}", choices.join(", ")) }
}

/// `tokens` is the stream as it was when the grammar gave up.
pub(super) fn explain(
    text: &str,
    tokens: &Tokens,
    error: ParseError<u32, Token, Infallible>,
) -> Diagnostic {
    let (found, terminals) = match error {
        ParseError::UnrecognizedToken { token: (_, token, _), expected } => (Some(token), expected),
        ParseError::ExtraToken { token: (_, token, _) } => (Some(token), Vec::new()),
        ParseError::UnrecognizedEof { expected, .. } => (None, expected),
        ParseError::InvalidToken { .. } => (None, Vec::new()),
    };
    let terminals: Vec<_> = terminals.iter().map(|terminal| terminal.trim_matches('"')).collect();
    let is_nested = match found {
        Some(Token(Kind::Open, _)) => tokens.depth > 1,
        Some(Token(Kind::Close, _)) => tokens.depth > 0 || terminals.contains(&"`)`"),
        _ => tokens.depth > 0,
    };
    let is_before_opcode = tokens.opcode.is_none() || tokens.opcode == found.map(|token| token.1);
    let expected = summarize(&terminals, is_before_opcode, is_nested);

    let Some(Token(kind, span)) = found else {
        let end = tokens.previous.map_or(tokens.end(), |Token(_, span)| span.end());
        let message = format!("expected {expected} before the end of the line");
        return Diagnostic::error(SYNTAX, Span::new(end, end), message).with_label("here");
    };
    if kind == Kind::Unknown {
        return unknown_text(text, span.start(), &expected);
    }
    let shown = quote(&text[span.range()]);
    let follows_space = text[..span.start()].ends_with([' ', '\t']);
    if expected.starts_with("`,`") && follows_space && !is_nested && kind != Kind::Close {
        let error =
            Diagnostic::error("missing_comma", span, format!("expected `,` before {shown}"));
        return error.with_label("a comma is missing before this");
    }
    let error = Diagnostic::error(SYNTAX, span, format!("expected {expected}, found {shown}"));
    error.with_label(format!("expected {expected}"))
}

/// Names what the terminals have in common. An LALR state lists more of them than can follow.
fn summarize(terminals: &[&str], is_before_opcode: bool, is_nested: bool) -> String {
    let has = |terminal| terminals.contains(&terminal);
    let summary = match () {
        () if has("`successors`") => "an instruction or a block label",
        () if has("a jump table") => "an operand",
        () if has("an instruction flag") => "an opcode",
        () if has("`call-frame-size`") => "a block attribute",
        () if has("`load`") => "`load` or `store`",
        () if has("`unknown-size`") => "a size such as `(s32)`",
        () if has("`constant-pool`") => "an address such as `%ir.p`",
        () if has("`<`") => "a type such as `s32`",
        () if has("a register flag") => "a register",
        () if has("`,`") && is_nested => "`,` or `)`",
        () if has("`=`") && is_before_opcode => "`=`",
        () if has("`,`") || terminals.is_empty() => "`,` or the end of the line",
        () => {
            let named =
                terminals.iter().filter(|&&terminal| terminal != "a string" || !has("a name"));
            return alternatives(named.map(|&terminal| terminal.to_owned()).collect());
        }
    };
    summary.to_owned()
}

fn unknown_text(text: &str, start: usize, expected: &str) -> Diagnostic {
    let rest = &text[start..];
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let length =
        rest[first..].find([' ', '\t', '\r', '\n', ',', ')']).map_or(rest.len(), |end| first + end);
    let (word, span) = (&rest[..length], Span::new(start, start + length));
    let unclosed = [("/*", "*/"), ("<mcsymbol", ">"), ("!DI", ")"), ("`", "`"), ("\"", "\"")];
    let opened = word.trim_start_matches(['@', '&']);
    match unclosed.iter().find(|(opening, _)| opened.starts_with(opening)) {
        Some((_, closing)) => {
            let message = format!("expected {} to close {}", quote(closing), quote(word));
            Diagnostic::error(SYNTAX, span, message).with_label("never closed")
        }
        None => {
            let error = Diagnostic::error(
                SYNTAX,
                span,
                format!("expected {expected}, found {}", quote(word)),
            );
            let error = error.with_label(format!("expected {expected}"));
            match word.chars().next() {
                Some('#') => error.with_help("inside a body, a comment starts with `;`"),
                Some(c) if !c.is_ascii() => error.with_help(format!(
                    "U+{:04X} is allowed only in quotes and comments",
                    u32::from(c)
                )),
                _ => error,
            }
        }
    }
}
