//! Keys that hold the value which llc gives them when they are left out.

use crate::model::Function;
use crate::model::keys::{self, Key, Shape};
use crate::model::layout::{Item, Line};
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::target::defaults;

/// What to make of a key that no known release has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnknownKeys {
    Keep,
    /// Take `false`, zero or an empty value for its default. That need not keep the meaning.
    AssumeZero,
}

pub(super) fn remove(function: &mut Function, unknown: UnknownKeys) {
    remove_from_map(function.properties_mut(), keys::FUNCTION, unknown);
}

fn remove_from_map(map: &mut Map, shape: Shape, unknown: UnknownKeys) {
    let is_target_info = matches!(shape, Shape::TargetMap);
    for (key, value) in map.iter_mut() {
        let inner = if is_target_info { Some(shape) } else { shape.key(key).map(|key| key.shape) };
        match (value, inner) {
            (Value::Map(map), Some(inner)) => remove_from_map(map, inner, unknown),
            (Value::List(list), Some(Shape::List(&item))) => {
                let records = list.iter_mut().filter_map(Value::as_map_mut);
                records.for_each(|record| remove_from_map(record, item, unknown));
            }
            _ => {}
        }
    }
    retain_members(&mut map.0, |member| !is_default(member, shape, unknown));
}

/// `shape` is that of the map which holds `member`.
fn is_default(member: &Member, shape: Shape, unknown: UnknownKeys) -> bool {
    let (name, value) = (member.key(), &member.value);
    match (shape, shape.key(name), unknown) {
        (Shape::TargetMap, _, UnknownKeys::Keep) => defaults::is_known_default(name, value),
        (Shape::TargetMap, _, UnknownKeys::AssumeZero) => defaults::is_default(name, value),
        (_, Some(Key { shape: Shape::TargetMap, .. }), _) => value.is_zero(),
        (_, Some(key), _) => key.is_default(value),
        (_, None, _) => unknown == UnknownKeys::AssumeZero && value.is_zero(),
    }
}

/// Removes the members for which `keep` is false. Comments on and in them take their place.
pub(crate) fn retain_members(collection: &mut Collection, mut keep: impl FnMut(&Member) -> bool) {
    for line in std::mem::take(&mut collection.lines) {
        if line.value().is_none_or(&mut keep) {
            collection.lines.push(line);
        } else {
            rescue_comments(line, &mut collection.lines);
        }
    }
}

fn rescue_comments(line: Line<Member>, rescued: &mut Vec<Line<Member>>) {
    rescued.extend(line.remark.map(|remark| Line::new(Item::Comment(remark))));
    match line.item {
        Item::Comment(comment) => rescued.push(Line::new(Item::Comment(comment))),
        Item::Value(Member {
            value: Value::List(List(inner)) | Value::Map(Map(inner)), ..
        }) => {
            inner.lines.into_iter().for_each(|line| rescue_comments(line, rescued));
        }
        _ => {}
    }
}
