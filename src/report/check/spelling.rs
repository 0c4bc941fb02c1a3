//! Spellings that mirkit reads, since the model can hold any name, and llc does not.

use super::context::{Context, SINCE_23, TRUNK, at};
use super::scope::Scope;
use super::syntax;
use crate::model::{
    CfiArgument, CfiKeyword, Instruction, Metadata, Operand, OperandKind, Releases, Span,
};
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check(cx: &mut Context, scope: &Scope, instruction: &Instruction) {
    let opcode = at(instruction.opcode_span());
    if scope.may_have_quotes && cx.slice(at(instruction.span())).contains('"') {
        check_quotes(cx, instruction);
    }
    instruction.unknown_flags().for_each(|flag| report_unknown_flag(cx, instruction, flag));
    let defs = instruction.operands.iter().map(|it| at(it.span())).take_while(|&it| it < opcode);
    for span in defs {
        if !matches!(cx.text.as_bytes().get(span.start()), Some(b'%' | b'$')) {
            check_def_flag(cx, span);
        }
    }
    for operand in &instruction.operands {
        if let Some(message) = fault_of(cx, instruction, operand) {
            cx.error("syntax", at(operand.span()), message);
        }
    }
}

fn check_quotes(cx: &mut Context, instruction: &Instruction) {
    use OperandKind::{CustomRegisterMask, LiveOut, Register, RegisterMask};
    check_unquoted(cx, at(instruction.opcode_span()));
    for operand in &instruction.operands {
        let span = at(operand.span());
        if matches!(
            operand.kind,
            Register(_) | RegisterMask(_) | CustomRegisterMask(_) | LiveOut(_)
        ) {
            check_unquoted(cx, span);
        }
        if !operand.target_flags().is_empty() {
            let flags = cx.slice(span).find(')').map_or(0, |closing| closing + 1);
            check_unquoted(cx, Span::new(span.start(), span.start() + flags));
        }
    }
}

fn report_unknown_flag(cx: &mut Context, instruction: &Instruction, flag: &str) {
    let (start, opcode) = (at(instruction.span()).start(), at(instruction.opcode_span()).start());
    let defs = cx.slice(Span::new(start, opcode)).find('=').unwrap_or(0);
    let span = cx.narrow(Span::new(start + defs, opcode), flag);
    let fix = syntax::misspelt_flag(cx, span);
    cx.report_unknown_word("unknown_flag", "flag", span, fix);
}

/// What llc's parser has against the form of an operand.
fn fault_of(cx: &Context, instruction: &Instruction, operand: &Operand) -> Option<&'static str> {
    Some(match &operand.kind {
        OperandKind::Register(register) if register.tied_def().and(register.ty()).is_some() => {
            (!cx.may_be(SINCE_23)).then_some("llc reads a tie or a type here, but not both")?
        }
        OperandKind::LiveOut(registers) if registers.is_empty() => {
            "expected a register in `liveout()`"
        }
        OperandKind::ShuffleMask(lanes) if lanes.is_empty() => "expected a lane in `shufflemask()`",
        OperandKind::CustomRegisterMask(_) if cx.must_be(Releases::until(14)) => {
            let list = cx.slice(at(operand.span())).trim_end_matches([')', ' ']);
            list.ends_with(',').then_some("up to LLVM 14, this list cannot end in a comma")?
        }
        OperandKind::Metadata(Metadata::Inline(node))
            if node.as_str().starts_with("!DILocation") =>
        {
            (!cx.may_be(SINCE_23)).then_some("a `!DILocation` can only follow `debug-location`")?
        }
        OperandKind::Cfi(cfi) => match cfi.directive.disassemble() {
            (CfiKeyword::Escape, bytes) if bytes.is_empty() => "expected a byte after `escape`",
            (CfiKeyword::Escape, _) => {
                let rest = cx.text[at(instruction.span()).end()..].trim_start_matches(' ');
                let has_comma =
                    cx.slice(at(instruction.span())).ends_with(',') || rest.starts_with(',');
                let has_more = has_comma || !instruction.clauses.is_empty();
                has_more.then_some("llc takes all that follows `escape` for its bytes")?
            }
            (CfiKeyword::DefAspaceCfa, arguments) => match arguments[..] {
                [.., CfiArgument::Number(..0)] => "an address space cannot be negative",
                _ => return None,
            },
            _ => return None,
        },
        _ => return None,
    })
}

/// llc reads quotes only around names from the IR, and never around the target's.
pub(super) fn check_unquoted(cx: &mut Context, span: Span) {
    let text = cx.slice(span);
    if text.bytes().any(|byte| byte == b'"') && !text.contains("/*") && !cx.may_be(TRUNK) {
        cx.error("syntax", span, "llc cannot read this name in quotes");
    }
}

fn check_def_flag(cx: &mut Context, operand: Span) {
    let text = cx.slice(operand);
    let flags = &text[..text.bytes().take_while(|byte| !b"$%/".contains(byte)).count()];
    if flags.as_bytes().array_windows().any(|it| it == b"def")
        && let Some(flag) =
            cx.find(Span::new(operand.start(), operand.start() + flags.len()), "def")
    {
        let error = Diagnostic::error("bad_register", flag, "the `=` already makes this a def");
        let fix = Fix::new(FixKind::Lossless, "drop `def`").remove(cx.with_spaces_after(flag));
        cx.report(error.with_fix(fix));
    }
}
