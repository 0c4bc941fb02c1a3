//! Memory operands.

use super::context::{Context, at};
use super::scope::Scope;
use super::{custom, declarations, ir, ir_names, literals, metadata, names};
use crate::model::{Entity, MemoryOperand, MemorySize, MemorySource, Releases, Span};

pub(super) fn check(cx: &mut Context, scope: &Scope, operand: &MemoryOperand) {
    let span = at(operand.span());
    operand.target_flags.iter().all(|&flag| cx.check_name(names::MEMORY_FLAG, flag, span));
    if let MemorySize::Type(ty) = operand.size {
        match cx.may_be(Releases::since(13)) {
            true => literals::check_type(cx, ty, span),
            false => {
                let place = cx.narrow(span, &format!("({ty})"));
                cx.require(Releases::since(13), place, "a type as the size of an access");
            }
        }
    }
    if let Some(source) = operand.source {
        check_source(cx, scope, operand, source);
    } else if operand.offset != 0 {
        cx.error("syntax", span, "llc reads an offset only after an address");
    }
    check_alignments(cx, operand, span);
    for (key, node) in operand.metadata() {
        if key == "!noalias.addrspace" {
            cx.require(Releases::since(22), cx.narrow(span, key), "`!noalias.addrspace`");
        }
        metadata::check_attached(cx, scope, key, node, span);
    }
}

fn check_source(cx: &mut Context, scope: &Scope, operand: &MemoryOperand, source: MemorySource) {
    let span = at(operand.span());
    match source {
        MemorySource::Value(name) => ir::check_value(cx, scope, name, span),
        MemorySource::Global(name) | MemorySource::GlobalCallEntry(name) => {
            ir::check_global(cx, scope.ir, name, span);
        }
        MemorySource::StackObject(object) => scope.check_stack_object(cx, object, span),
        MemorySource::FixedStackObject(id) => _ = scope.look_up(cx, Entity::FixedStack(id), span),
        MemorySource::Constant(constant)
            if ir_names::starts_with_number_type(constant.as_str()) =>
        {
            cx.error("not_a_pointer", span, "this constant is not a pointer");
        }
        MemorySource::Constant(constant) => {
            declarations::check_ir_constant(cx, constant.as_str(), span)
        }
        MemorySource::Custom(spelling) => custom::check_value(cx, spelling, span),
        MemorySource::UnknownAddress => {
            cx.require(
                Releases::since(13),
                cx.narrow(span, "unknown-address"),
                "`unknown-address`",
            );
        }
        _ => {}
    }
}

fn check_alignments(cx: &mut Context, operand: &MemoryOperand, span: Span) {
    if let Some(base_align) = operand.base_align {
        literals::check_alignment(cx, "basealign", base_align, span);
    }
    let Some(align) = operand.align else { return };
    literals::check_alignment(cx, "align", align, span);
    let is_broken = align.is_power_of_two() && !operand.offset.unsigned_abs().is_multiple_of(align);
    if is_broken && cx.must_be(Releases::since(15)) {
        let place = cx.narrow(span, &format!("align {align}"));
        let message =
            format!("an access at offset {} cannot have alignment {align}", operand.offset);
        let error = crate::Diagnostic::error("bad_alignment", place, message);
        cx.report(
            error.with_help("`basealign` gives the alignment of the address without its offset"),
        );
    }
}
