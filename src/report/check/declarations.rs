//! What the keys declare and refer to: the frame, constants, jump tables and saved registers.

use rustc_hash::FxHashMap;

use super::context::{Context, SINCE_23, at};
use super::keys::filled;
use super::scope::Scope;
use super::{ir, literals, metadata, names};
use crate::Diagnostic;
use crate::model::ir_index::{self, IrToken};
use crate::model::keys::{FUNCTION, Shape};
use crate::model::name::names;
use crate::model::yaml::{Map, Member, Value};
use crate::model::{Entity, Span, StackRef, numbered};
use crate::support::diagnostic::quote;

pub(super) fn check(cx: &mut Context, scope: &Scope) {
    let (function, keys) = (scope.function, scope.function.properties());
    let entries = |kind: Entity| kind.entries(function).map(|(entry, _)| entry);
    for kind in Entity::SLOTS {
        check_ids(cx, kind.prefix(), entries(kind));
    }
    for object in entries(Entity::Stack(0)).chain(entries(Entity::FixedStack(0))) {
        check_stack_object(cx, scope, object);
    }
    for constant in entries(Entity::Constant(0)) {
        check_constant(cx, constant);
    }
    for block in entries(Entity::JumpTable(0)).flat_map(|table| table.items("blocks")) {
        check_block(cx, scope, block);
    }
    let live_ins = keys.records("liveins").filter_map(|(entry, _)| entry.member("reg"));
    for register in live_ins.chain(keys.items("calleeSavedRegisters")) {
        cx.check_physical(register);
    }
    for (entry, _) in keys.records("entry_values") {
        entry.member("entry-value-register").and_then(|register| cx.check_physical(register));
        metadata::check_debug_variable(cx, scope, entry);
    }
    if let Some(frame) = keys.get("frameInfo").and_then(Value::as_map) {
        check_frame(cx, scope, frame);
    }
}

pub(super) fn check_ids<'m>(
    cx: &mut Context,
    prefix: &str,
    entries: impl Iterator<Item = &'m Map>,
) {
    let members = entries.filter_map(|entry| entry.members_named(names!["id"])[0]);
    let ids = Vec::from_iter(members.filter_map(|it| Some((it.value().as_int::<u32>()?, it))));
    if ids.is_sorted_by(|one, next| one.0 < next.0) {
        return;
    }
    let mut first_places = FxHashMap::default();
    for (id, member) in ids {
        let span = at(member.value_span());
        let first = *first_places.entry(id).or_insert(span);
        if first != span {
            let error = Diagnostic::error(
                "redefinition",
                span,
                format!("`{prefix}{id}` is declared twice"),
            );
            cx.report(error.with_related(first, "first declared here"));
        }
    }
}

fn check_stack_object(cx: &mut Context, scope: &Scope, object: &Map) {
    if let (Some(name), Some(member)) = (object.text("name"), object.member("name")) {
        ir::check_alloca(cx, scope, name, at(member.value_span()));
    }
    if let (Some(id), Some(member)) = (object.text("stack-id"), object.member("stack-id")) {
        // Any other word has been reported as a bad value.
        let shape = FUNCTION.key("stack").and_then(|stack| stack.shape.item()?.key("stack-id"));
        if id != "default"
            && shape
                .is_some_and(|key| matches!(key.shape, Shape::OneOf(ids) if ids.contains(&&*id)))
        {
            cx.check_name(names::STACK_ID, id, at(member.value_span()));
        }
    }
    filled(object, "callee-saved-register").and_then(|register| cx.check_physical(register));
    metadata::check_debug_variable(cx, scope, object);
}

fn check_constant(cx: &mut Context, constant: &Map) {
    let Some(member) = constant.member("value") else { return };
    let Some(text) = member.value().as_text() else { return };
    let span = at(member.value_span());
    if constant.bool("isTargetSpecific") == Some(true) {
        return cx.error(
            "unreadable",
            span,
            "llc prints a target-specific constant, but cannot read one",
        );
    }
    check_ir_constant(cx, &text, span);
}

pub(super) fn check_ir_constant(cx: &mut Context, text: &str, span: Span) {
    literals::check_typed(cx, text, span);
    // `LLParser::parseConstantValue` takes a global only inside an expression or an aggregate.
    if let Some((IrToken::Global, last)) = ir_index::tokens(text).last() {
        let ty = text[..last.start].trim();
        if (ty == "ptr" || ty.ends_with(['*', ')'])) && !cx.may_be(SINCE_23) {
            let message = "llc prints a global's address as a constant, but cannot read one";
            cx.error("unreadable", span, message);
        }
    }
}

fn check_frame(cx: &mut Context, scope: &Scope, frame: &Map) {
    for member in ["stackProtector", "functionContext"].iter().filter_map(|key| filled(frame, key))
    {
        let (text, span) = (member.value().as_text().unwrap_or("".into()), at(member.value_span()));
        match numbered(&text, "%stack.") {
            Some((id, name)) => scope.check_stack_object(cx, StackRef { id, name }, span),
            None => cx.error(
                "bad_value",
                span,
                format!("expected a stack object, found {}", quote(&text)),
            ),
        }
    }
    for key in ["savePoint", "restorePoint"] {
        let listed = frame.records(key).filter_map(|(entry, _)| entry.member("point"));
        let is_null =
            |member: &&Member| matches!(member.value().as_text().as_deref(), Some("~" | "null"));
        for point in filled(frame, key).filter(|it| !is_null(it)).into_iter().chain(listed) {
            check_block(cx, scope, point);
        }
        for register in frame.records(key).flat_map(|(entry, _)| entry.items("registers")) {
            cx.check_physical(register);
        }
    }
}

fn check_block(cx: &mut Context, scope: &Scope, member: &Member) {
    let span = at(member.value_span());
    match (member.value().as_block(), member.value().as_text()) {
        (Some(block), _) => scope.check_block(cx, block, span),
        (_, Some(text)) => cx.error(
            "bad_value",
            span,
            format!("expected a block such as `%bb.1`, found {}", quote(&text)),
        ),
        _ => {}
    }
}
