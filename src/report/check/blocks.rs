//! Block headers, successors and live-ins.

use rustc_hash::FxHashSet;

use super::context::{Context, TRUNK, at};
use super::scope::Scope;
use super::{ir, literals, names, spelling};
use crate::model::{
    Block, BlockFlag, BlockHeader, IrName, Keyword, Label, Releases, Span, attribute_keywords,
};
use crate::support::diagnostic::quote;
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check(cx: &mut Context, scope: &Scope) {
    for block in scope.function.blocks().map(|id| &scope.function[id]) {
        if block.line.value().is_some() {
            check_number(cx, scope, &block.header);
            check_ir_blocks(cx, scope, &block.header);
            check_attributes(cx, &block.header);
        }
        check_successors(cx, scope, block);
        for live_in in &block.live_ins {
            cx.check_name(names::REGISTER, live_in.register, at(live_in.span()));
            spelling::check_unquoted(cx, at(live_in.span()));
            live_in.lanes.inspect(|&lanes| literals::check_unsigned(cx, lanes, at(live_in.span())));
        }
    }
}

fn check_number(cx: &mut Context, scope: &Scope, header: &BlockHeader) {
    let first = scope.block(header.number).and_then(|first| first.header.span());
    if let Some(first) = first.filter(|&first| Some(first) != header.span()) {
        let message = format!("`bb.{}` is defined twice", header.number);
        let error = Diagnostic::error("redefinition", at(header.span()), message);
        cx.report(error.with_related(first, "first defined here"));
    }
}

fn check_ir_blocks(cx: &mut Context, scope: &Scope, header: &BlockHeader) {
    let (span, locals) = (at(header.span()), scope.locals.as_deref());
    for name in header.ir_block.into_iter().chain(header.ir_block_address_taken) {
        ir::check_block(cx, scope.ir, locals, name, "%ir-block.", span);
    }
    if let Some(label) = header.name {
        let reported = cx.diagnostics.len();
        ir::check_block(cx, scope.ir, locals, IrName::Named(label.name()), ".", span);
        if cx.diagnostics.len() == reported {
            check_label_spelling(cx, header, label);
        }
    }
}

fn check_label_spelling(cx: &mut Context, header: &BlockHeader, label: Label) {
    let (span, name) = (at(header.span()), label.name());
    let is_quoted = cx.slice(span).split('.').nth(2).is_some_and(|rest| rest.starts_with('"'));
    let error = if label.lacks_quotes() {
        let message = format!(
            "llc prints the block name {} without quotes, and cannot read it",
            quote(&name)
        );
        Diagnostic::error("unquoted_name", span, message)
    } else if is_quoted && !cx.may_be(TRUNK) {
        cx.wrong_release(span, "a quoted name in a block label", TRUNK)
    } else {
        return;
    };
    let mended = BlockHeader { name: None, ir_block: Some(IrName::Named(name)), ..header.clone() };
    let fix = Fix::new(FixKind::Lossless, "name the IR block in an attribute")
        .replace(span, mended.to_string());
    cx.report(error.with_fix(fix));
}

fn check_attributes(cx: &mut Context, header: &BlockHeader) {
    let span = at(header.span());
    let flags = header.flags.iter().map(|flag| {
        let readers = match flag {
            BlockFlag::AddressTaken => Releases::until(15),
            BlockFlag::MachineBlockAddressTaken => Releases::since(16),
            BlockFlag::InlineAsmBrIndirectTarget => Releases::since(14),
            BlockFlag::EhScopeEntry => Releases::since(22),
            BlockFlag::LandingPad | BlockFlag::EhFuncletEntry => Releases::ALL,
        };
        (flag.keyword(), readers)
    });
    let others = [
        header.ir_block_address_taken.map(|_| ("ir-block-address-taken", Releases::since(16))),
        header
            .unique_id
            .map(|id| ("bb_id", Releases::since(if id.clone.is_some() { 18 } else { 16 }))),
        header.call_frame_size.map(|_| ("call-frame-size", Releases::since(18))),
    ];
    for (word, readers) in flags.chain(others.into_iter().flatten()) {
        cx.require(readers, cx.narrow(span, word), &format!("the block attribute `{word}`"));
    }
    for word in header.unknown_attributes().filter_map(|it| it.split(' ').next()) {
        let list = cx.find(span, "(").map_or(span, |open| Span::new(open.end(), span.end()));
        let span = cx.narrow(list, word);
        let fix = cx.suggest(word, span, attribute_keywords()).map(|it| it.fix(span, ""));
        cx.report_unknown_word("unknown_block_attribute", "block attribute", span, fix);
    }
    if let Some(align) = header.align {
        literals::check_alignment(cx, "align", align, span);
    }
}

fn check_successors(cx: &mut Context, scope: &Scope, block: &Block) {
    let mut seen = FxHashSet::default();
    for successor in block.successors.iter().flatten() {
        let (number, span) = (successor.block.number, at(successor.span()));
        successor.probability.inspect(|&it| literals::check_unsigned(cx, it.into(), span));
        let is_plain = successor.block.name.is_none() && scope.block(number).is_some();
        if !is_plain && seen.insert(number) {
            scope.check_block(cx, successor.block, span);
        }
    }
}
