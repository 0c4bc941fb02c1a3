//! `machineFunctionInfo:`, against the keys that the target's rules list.

use super::context::{Context, at};
use super::keys;
use super::scope::Scope;
use crate::model::keys::{Key, Shape};
use crate::model::yaml::{Map, Member, Value};
use crate::model::{Entity, numbered};
use crate::support::diagnostic::quote;
use crate::verify::target_rules::{Content, Rules};

pub(super) fn check(cx: &mut Context, scope: &Scope) {
    let Some(member) = scope.function.properties().member("machineFunctionInfo") else { return };
    let (Some(info), Some(tables), true) = (member.value().as_map(), cx.tables, cx.is_upstream)
    else {
        return;
    };
    let rules = &tables.backend().rules;
    // A release without tables may have given the target its first keys.
    if !rules.keys.is_empty() || !tables.is_lent() {
        keys::check_map(cx, info, rules.keys, at(member.key_span()));
        check_contents(cx, scope, rules, (info, rules.keys), "");
    }
}

/// `path` holds the keys around `map`, each with a dot after it.
fn check_contents(
    cx: &mut Context,
    scope: &Scope,
    rules: &Rules,
    (map, keys): (&Map, &[Key]),
    path: &str,
) {
    for member in map.members() {
        let name = member.key();
        let Some(key) = keys.iter().find(|key| key.name == name) else { continue };
        let is_it = |name: &str| {
            name.len() == path.len() + key.name.len() && name.strip_suffix(key.name) == Some(path)
        };
        let content = rules.contents.iter().find(|(name, _)| is_it(name)).map(|it| it.1);
        let is_filled = || member.value().as_text().is_some_and(|text| !text.is_empty());
        match (content, member.value()) {
            (_, Value::Map(inner)) => {
                let path = format!("{path}{}.", key.name);
                check_contents(cx, scope, rules, (inner, key.shape.keys()), &path);
            }
            (Some(Content::Registers), Value::List(list)) => {
                list.members().for_each(|item| _ = cx.check_physical(item));
            }
            (Some(Content::Registers), _) if is_filled() => _ = cx.check_physical(member),
            (Some(Content::RegisterOf { class, placeholder }), _) => {
                check_class(cx, member, class, placeholder);
            }
            (Some(Content::FrameIndex), _) if is_filled() => check_frame_index(cx, scope, member),
            (None, _) => check_width(cx, member, key.shape),
            _ => {}
        }
    }
}

fn check_class(cx: &mut Context, member: &Member, class: &str, placeholder: Option<&str>) {
    let Some(name) = cx.check_physical(member).filter(|it| Some(&**it) != placeholder) else {
        return;
    };
    if cx.tables.is_some_and(|tables| !tables.class_contains(class, &name)) {
        let key = member.key();
        let message = format!("`{key}` takes a register of the class `{class}`, not `${name}`");
        cx.error("bad_value", at(member.value_span()), message);
    }
}

fn check_width(cx: &mut Context, member: &Member, shape: Shape) {
    let value = member.value();
    let is_too_wide = match shape {
        Shape::Unsigned => value.as_int::<u64>().is_some() && value.as_int::<u32>().is_none(),
        Shape::Signed => value.as_int::<i64>().is_some() && value.as_int::<i32>().is_none(),
        _ => false,
    };
    if is_too_wide {
        let span = at(member.value_span());
        let message = format!("expected a number of 32 bits, found {}", quote(cx.slice(span)));
        cx.error("bad_value", span, message);
    }
}

/// Unlike an operand, this gives an object's position and not its id.
fn check_frame_index(cx: &mut Context, scope: &Scope, member: &Member) {
    let (Some(text), span) = (member.value().as_text(), at(member.value_span())) else { return };
    let kinds = [Entity::Stack(0), Entity::FixedStack(0)];
    let Some((kind, (position, _))) =
        kinds.into_iter().find_map(|it| Some((it, numbered(&text, it.prefix())?)))
    else {
        return cx.error(
            "bad_value",
            span,
            format!("expected a stack object, found {}", quote(&text)),
        );
    };
    if scope.count(kind).is_some_and(|count| position as usize >= count) {
        let message = format!("`{}:` has no object at position {position}", kind.key());
        cx.error("undefined_stack_object", span, message);
    }
}
