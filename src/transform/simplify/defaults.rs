//! Keys that hold the value which llc gives them when they are left out.

use crate::model::Function;
use crate::model::keys::{self, Key, Shape};
use crate::model::yaml::{Map, Member, Value};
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
    map.0.retain_members(|member| !is_default(member, shape, unknown));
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
