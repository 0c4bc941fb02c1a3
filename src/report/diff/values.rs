//! YAML values as text, in one order and spelling, and without the keys that are at their default.

use super::row::Text;
use super::scope::Scope;
use crate::model::keys::{Key, Shape};
use crate::model::yaml::{Map, Member, Value};
use crate::model::{Entity, InlineMetadata, Metadata, Register};

impl Scope<'_> {
    pub(super) fn push_map(
        &self,
        text: &mut Text,
        map: &Map,
        shape: Option<Shape>,
        skipped: &[&str],
    ) {
        text.push(if text.shown().ends_with(' ') { "{" } else { " {" });
        let members = significant(map, shape).filter(|member| !skipped.contains(&member.key()));
        for (index, member) in members.enumerate() {
            text.push(&format!("{}{}: ", if index == 0 { " " } else { ", " }, member.key()));
            self.push_value(text, &member.value, shape.and_then(|it| it.of_member(member.key)));
        }
        text.push(" }");
    }

    pub(super) fn push_value(&self, text: &mut Text, value: &Value, shape: Option<Shape>) {
        match value {
            Value::Map(map) => self.push_map(text, map, shape, &[]),
            Value::List(list) => {
                text.push("[");
                for (index, item) in list.iter().enumerate() {
                    text.push(if index == 0 { " " } else { ", " });
                    self.push_value(text, item, shape.and_then(Shape::item));
                }
                text.push(" ]");
            }
            _ => self.push_scalar(text, &scalar(value, shape)),
        }
    }

    fn push_scalar(&self, text: &mut Text, scalar: &str) {
        let register = Register::read(scalar).filter(|register| register.is_virtual());
        let entity = Entity::read(scalar).filter(|_| scalar.starts_with('%'));
        let numbered = scalar.strip_prefix('!').and_then(|it| it.parse().ok()).map(Metadata::Node);
        if let Some(entity) = entity {
            text.push_entity(scalar, entity);
            if let Some(class) = register.and_then(|it| self.unmentioned_class(it)) {
                text.push(&format!(":{class}"));
            }
        } else if let Some(node) =
            numbered.or_else(|| InlineMetadata::new(scalar).map(Metadata::Inline))
        {
            text.push_as(scalar, "");
            self.nodes.push_meaning(node, text);
        } else {
            text.push_as(scalar, &format!("{scalar:?}"));
        }
    }
}

/// The members in llc's order and then by name. Of a repeated key, only the last counts.
pub(super) fn ordered(map: &Map, shape: Option<Shape>) -> Vec<&Member> {
    let keys = shape.map_or(&[][..], Shape::keys);
    let mut members: Vec<_> = map.members().rev().collect();
    members.sort_by_cached_key(|member| {
        (keys.iter().position(|key| key.name == member.key()).unwrap_or(keys.len()), member.key())
    });
    members.dedup_by_key(|member| member.key());
    members
}

fn significant(map: &Map, shape: Option<Shape>) -> impl Iterator<Item = &Member> {
    let key = move |member: &Member| shape?.key(member.key());
    ordered(map, shape).into_iter().filter(move |member| !is_default(&member.value, key(member)))
}

pub(super) fn is_default(value: &Value, key: Option<&Key>) -> bool {
    key.is_some_and(|key| key.is_default(value))
}

/// A scalar's text, with `yes` and `0x10` respelt where a truth value or a number is expected.
fn scalar(value: &Value, shape: Option<Shape>) -> String {
    let typed = match shape {
        Some(Shape::Bool) => value.as_bool().map(|it| it.to_string()),
        Some(Shape::Signed | Shape::Unsigned) | None => {
            value.as_int().map(|it: i128| it.to_string())
        }
        _ => None,
    };
    typed.or_else(|| Some(value.as_text()?.to_string())).unwrap_or_default()
}
