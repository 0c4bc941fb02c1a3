//! Spellings that mirkit reads, since the model can hold any name, and llc does not.

use super::context::{Context, TRUNK, at};
use crate::model::{Instruction, OperandKind, Span};
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check(cx: &mut Context, instruction: &Instruction) {
    let opcode = at(instruction.opcode_span());
    check_unquoted(cx, opcode);
    for operand in &instruction.operands {
        let span = at(operand.span());
        if matches!(
            operand.kind,
            OperandKind::Register(_)
                | OperandKind::RegisterMask(_)
                | OperandKind::CustomRegisterMask(_)
                | OperandKind::LiveOut(_)
        ) {
            check_unquoted(cx, span);
        }
        if span < opcode {
            check_def_flag(cx, span);
        }
    }
}

/// llc reads quotes only around names from the IR, and never around the target's.
pub(super) fn check_unquoted(cx: &mut Context, span: Span) {
    let text = cx.slice(span);
    if text.contains('"') && !text.contains("/*") && !cx.may_be(TRUNK) {
        cx.error("syntax", span, "llc cannot read this name in quotes");
    }
}

fn check_def_flag(cx: &mut Context, operand: Span) {
    let flags = cx.slice(operand).split(['$', '%', '/']).next().unwrap_or_default();
    if let Some(flag) = cx.find(Span::new(operand.start(), operand.start() + flags.len()), "def") {
        let error = Diagnostic::error("bad_register", flag, "the `=` already makes this a def");
        let fix = Fix::new(FixKind::Lossless, "drop `def`").remove(cx.with_spaces_after(flag));
        cx.report(error.with_fix(fix));
    }
}
