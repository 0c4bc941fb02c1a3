//! Comparing YAML by what it means to llc, for which a key at its default may be left out.

use std::collections::{BTreeMap, BTreeSet};

use super::script::SourceOffset;
use super::{HIGHEST_ID, Refusal, place, refuse};
use crate::model::keys::{Shape, WhenOmitted};
use crate::model::yaml::{Map, Member, Value};
use crate::target::defaults;

pub(super) fn place_of(member: &Member) -> SourceOffset {
    place(member.key_span().or(member.value_span()))
}

/// Refuses any difference between two maps, except in the keys that are `handled` elsewhere.
pub(super) fn demand_same(
    shape: Shape,
    [before, after]: [&Map; 2],
    handled: &[&str],
    at: SourceOffset,
) -> Result<(), Refusal> {
    let mut seen = BTreeSet::new();
    if let Some(repeat) = after.members().find(|member| !seen.insert(member.key())) {
        return refuse(place_of(repeat).or(at), format!("the key `{}` is repeated", repeat.key()));
    }
    let members = after.members().chain(before.members());
    for name in members.map(Member::key).filter(|name| !handled.contains(name)) {
        let (key, new) = (shape.key(name), after.member(name));
        let at = new.and_then(place_of).or(at);
        let inner = key.map_or(Shape::TargetMap, |key| key.shape);
        match (before.get(name), new.map(Member::value)) {
            (None, _) if key.is_none() => {
                return refuse(at, format!("llc has no key `{name}` here"));
            }
            (Some(Value::Map(old)), Some(Value::Map(new))) => {
                demand_same(inner, [old, new], &[], at)?
            }
            (Some(old), Some(new)) if is_same(inner, old, new) => {}
            (Some(only), None) | (None, Some(only))
                if key.map_or(only.is_zero(), |key| key.is_default(only)) => {}
            // These are what `simplify` leaves out.
            (Some(Value::Map(old)), None) => demand_same(inner, [old, &Map::default()], &[], at)?,
            (Some(old), None)
                if matches!(shape, Shape::TargetMap) && defaults::is_default(name, old) => {}
            (_, None) if matches!(name, "maxAlignment" | "isCalleeSavedInfoValid") => {}
            // The bridge has no use for what llc's reader would work out from the body.
            (_, None)
                if key.is_some_and(|key| {
                    matches!((key.absence, key.shape), (WhenOmitted::Computed, Shape::Bool))
                }) => {}
            _ => return refuse(at, format!("`{name}` cannot be edited in a running compile")),
        }
    }
    Ok(())
}

fn is_same(shape: Shape, before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Map(old), Value::Map(new)) => demand_same(shape, [old, new], &[], None).is_ok(),
        (Value::List(old), Value::List(new)) => {
            let item = shape.item().unwrap_or(Shape::TargetMap);
            old.iter().count() == new.iter().count()
                && old.iter().zip(new.iter()).all(|(old, new)| is_same(item, old, new))
        }
        (Value::Bool(old), _) => after.as_bool() == Some(*old),
        (Value::Int(_) | Value::WideInt(_), _) => after.as_int::<i128>() == before.as_int(),
        (_, Value::Null) => before.is_zero(),
        _ => before.as_text().is_some() && before.as_text() == after.as_text(),
    }
}

/// The maps in the list under `key`, each with its place.
pub(super) fn records<'m>(
    map: &'m Map,
    key: &str,
) -> Result<Vec<(&'m Map, SourceOffset)>, Refusal> {
    let malformed = |member| refuse(place_of(member), format!("`{key}` is a list of maps"));
    match map.member(key) {
        Some(member) if !matches!(member.value(), Value::List(_) | Value::Null) => {
            malformed(member)
        }
        _ => match map.items(key).find(|item| item.value().as_map().is_none()) {
            Some(item) => malformed(item),
            None => Ok(map.records(key).map(|(record, span)| (record, place(span))).collect()),
        },
    }
}

/// The same, by `id`.
pub(super) fn by_id<'m>(
    map: &'m Map,
    key: &str,
) -> Result<BTreeMap<u32, (&'m Map, SourceOffset)>, Refusal> {
    let mut found = BTreeMap::new();
    for (record, at) in records(map, key)? {
        let Some(id) = record.int("id").filter(|&id| id <= HIGHEST_ID) else {
            return refuse(
                at,
                format!("an entry of `{key}` needs an `id`, of at most {HIGHEST_ID}"),
            );
        };
        if found.insert(id, (record, at)).is_some() {
            return refuse(at, format!("two entries of `{key}` have the id {id}"));
        }
    }
    Ok(found)
}

/// The number under `key`, if that key is there.
pub(super) fn number<T: TryFrom<i128>>(map: &Map, key: &str) -> Result<Option<T>, Refusal> {
    let Some(member) = map.member(key) else { return Ok(None) };
    match member.value().as_int() {
        Some(number) => Ok(Some(number)),
        None => refuse(place_of(member), format!("`{key}` needs a number within its range")),
    }
}
