//! The parser's errors, with the fixes that need more than the grammar to be sure of.

use super::context::{Context, at};
use super::signature;
use crate::model::name::is_word;
use crate::model::{Function, Instruction, InstructionFlag, Keyword, Module, RegisterFlag, Span};
use crate::{Diagnostic, Fix, FixKind, Parsed};

pub(super) fn check(cx: &mut Context, parsed: &Parsed) {
    let bodies: Vec<_> =
        parsed.module.functions().filter_map(|it| check_body_style(cx, it)).collect();
    let is_in_bare_body = |error: &&Diagnostic| {
        let earlier = bodies.partition_point(|body| body.start() <= error.span().start());
        bodies[..earlier].last().is_some_and(|body| error.span().start() < body.end())
    };
    for error in parsed.errors.iter().filter(|error| !is_in_bare_body(error)) {
        let fix = (error.code() == "missing_comma").then(|| comma_fix(cx, error.span())).flatten();
        cx.report(error.clone().with_fix(fix));
    }
    check_document_starts(cx, &parsed.module);
}

/// Reports a body without its `|`, and returns its place. Read as YAML, each of its lines is wrong.
fn check_body_style(cx: &mut Context, function: &Function) -> Option<Span> {
    let body = function.properties().member("body").filter(|it| it.value().as_map().is_some())?;
    let (key, lines) = (body.key_span()?, body.value_span()?);
    let gap = Span::new(key.end(), lines.start());
    let fix = Fix::new(FixKind::Certain, "write `body: |`").insert(cx.find(gap, ":")?.end(), " |");
    let error = Diagnostic::error("yaml", key, "expected `|` after `body:`");
    cx.report(error.with_fix(cx.slice(gap).contains('\n').then_some(fix)));
    Some(lines)
}

/// The fix for two tokens with nothing between them, of which `second` is the later.
fn comma_fix(cx: &mut Context, second: Span) -> Option<Fix> {
    let before = cx.text[..second.start()].trim_end_matches([' ', '\t']);
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let head = &before[line_start..];
    let word = head.rsplit([' ', '\t', ',']).next()?;
    if is_word(word) {
        // A misspelt flag reads as a register mask.
        return misspelt_flag(cx, Span::new(before.len() - word.len(), before.len()));
    }
    let tail = cx.text[before.len()..].lines().next()?;
    let mended = format!("{head},{tail}").trim().parse::<Instruction>();
    let is_certain = mended.is_ok_and(|it| signature::fits(cx, it.opcode, &it));
    let kind = if is_certain { FixKind::Certain } else { FixKind::Likely };
    Some(Fix::new(kind, "add a comma").insert(before.len(), ","))
}

pub(super) fn misspelt_flag(cx: &mut Context, span: Span) -> Option<Fix> {
    let of_registers = RegisterFlag::ALL.iter().map(|flag| flag.keyword());
    let of_instructions = InstructionFlag::ALL.iter().map(|flag| flag.keyword());
    let flags = of_registers.chain(of_instructions).chain(["implicit-def"]);
    let word = Some(cx.slice(span)).filter(|word| word.starts_with(char::is_lowercase))?;
    Some(cx.suggest_once("flag", word.into(), span, || flags)?.fix(span, ""))
}

fn check_document_starts(cx: &mut Context, module: &Module) {
    let first = usize::from(module.ir().is_none());
    for function in module.functions().skip(first).filter(|it| it.fences.start.is_none()) {
        let start = at(function.span()).start();
        let newline = if cx.text[..start].ends_with("\r\n") { "\r\n" } else { "\n" };
        let fix =
            Fix::new(FixKind::Likely, "add a `---` line").insert(start, format!("---{newline}"));
        let first_key = function.properties().members().find_map(|member| member.key_span());
        let message = "this function has no `---` line, so LLVM's test scripts pass over it";
        let span = first_key.unwrap_or(Span::new(start, start));
        cx.report(Diagnostic::warning("missing_document_start", span, message).with_fix(fix));
    }
}
