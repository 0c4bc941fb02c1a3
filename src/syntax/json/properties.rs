//! A function's YAML keys as plain JSON values, with their comments and styles set apart.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::format::{Layout, comment_line, layout_line};
use crate::model::Name;
use crate::model::keys::Shape;
use crate::model::layout::{Comment, Item};
use crate::model::yaml::{Collection, List, Map, Member, Value};

pub(super) fn serialize<S: Serializer>(map: &Map, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(map.members().map(|member| (member.key(), Plain(member.value()))))
}

pub(super) fn deserialize<'de, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Cow<'a, Map>, D::Error> {
    match deserializer.deserialize_map(ValueVisitor)? {
        Value::Map(map) => Ok(Cow::Owned(map)),
        _ => Err(serde::de::Error::custom("expected an object")),
    }
}

/// Whether readers of JSON, ours among them, would round it.
fn is_wide(number: i128) -> bool {
    !(i64::MIN.into()..=u64::MAX.into()).contains(&number)
}

struct Plain<V>(V);

impl Serialize for Plain<&Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => value.serialize(serializer),
            Value::WideInt(number) if is_wide(**number) => serializer.collect_str(number),
            Value::WideInt(number) => number.serialize(serializer),
            Value::Int(number) => number.serialize(serializer),
            Value::String(text) => text.serialize(serializer),
            Value::List(list) => serializer.collect_seq(list.iter().map(Plain)),
            Value::Map(map) => serialize(map, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Plain<Value> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor).map(Plain)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the keys of a function, with whole numbers only")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| items.next_element::<Plain<Value>>().transpose());
        items.map(|item| Ok(item?.0)).collect::<Result<List, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Value, A::Error> {
        let pairs = std::iter::from_fn(|| pairs.next_entry::<Name, Plain<Value>>().transpose());
        pairs
            .map(|pair| pair.map(|(key, value)| (key, value.0)))
            .collect::<Result<Map, _>>()
            .map(Value::Map)
    }
}

/// How often each key of a map has occurred.
#[derive(Default)]
struct Occurrences(FxHashMap<Name, usize>);

impl Occurrences {
    fn count(&mut self, member: &Member) -> usize {
        let Some(key) = member.key else { return 1 };
        *self.0.entry(key).and_modify(|count| *count += 1).or_insert(1)
    }
}

/// A JSON pointer cannot tell a repeated key from the first, so that is `key~2`, `key~3` and so on.
fn pointer_to(member: &Member, index: usize, occurrence: usize, parent: &str) -> String {
    let key = member.key.map(|key| key.replace('~', "~0").replace('/', "~1"));
    match (key, occurrence) {
        (Some(key), 1) => format!("{parent}/{key}"),
        (Some(key), _) => format!("{parent}/{key}~{occurrence}"),
        (None, _) => format!("{parent}/{index}"),
    }
}

/// Notes the comments and styles within `collection`, and returns the lines below its last member.
pub(super) fn note_layout(
    collection: &Collection,
    shape: Option<Shape>,
    pointer: &str,
    notes: &mut BTreeMap<String, Layout>,
) -> Vec<Option<String>> {
    let (mut above, mut index, mut seen) = (Vec::new(), 0, Occurrences::default());
    for line in &collection.lines {
        above.extend(comment_line(line));
        let (member, is_body) = match line.item() {
            Item::Value(member) => (member, false),
            Item::Marker => (&Member::new(Some("body".into()), Value::Null), true),
            _ => continue,
        };
        let occurrence = if is_body { 1 } else { seen.count(member) };
        let own_pointer = || pointer_to(member, index, occurrence, pointer);
        let comment = line.remark().map(|remark| remark.as_str().to_owned());
        let mut layout = Layout { above: std::mem::take(&mut above), comment, ..Layout::default() };
        layout.number = matches!(&member.value, Value::WideInt(number) if is_wide(**number));
        if let Some(nested) = member.value.collection() {
            let shape = shape.and_then(|shape| shape.of_member(member.key));
            layout.flow = nested.is_flow && shape.is_none();
            layout.below = note_layout(nested, shape, &own_pointer(), notes);
        }
        if layout != Layout::default() {
            notes.insert(own_pointer(), layout);
        }
        index += usize::from(!is_body);
    }
    above
}

/// Puts back what [`note_layout`] noted.
pub(super) fn restore_layout(
    collection: &mut Collection,
    pointer: &str,
    notes: &mut BTreeMap<String, Layout>,
) {
    if notes.is_empty() {
        return;
    }
    let own = notes.remove(pointer).unwrap_or_default();
    collection.is_flow = own.flow;
    let mut seen = Occurrences::default();
    for (index, mut line) in std::mem::take(&mut collection.lines).into_iter().enumerate() {
        let pointer = line
            .value()
            .map_or_else(|| "/body".into(), |it| pointer_to(it, index, seen.count(it), pointer));
        if let Some(layout) = notes.get_mut(&pointer) {
            collection.lines.extend(layout.above.drain(..).map(layout_line));
            line.set_remark(layout.comment.as_deref().map(Comment::new));
            if let Some(Member { value, .. }) = line.value_mut().filter(|_| layout.number)
                && let Value::String(digits) = value
                && let Ok(number) = digits.parse::<i128>()
            {
                *value = number.into();
            }
        }
        if let Some(Member { value: Value::List(List(nested)) | Value::Map(Map(nested)), .. }) =
            line.value_mut()
        {
            restore_layout(nested, &pointer, notes);
        }
        collection.lines.push(line);
    }
    collection.lines.extend(own.below.into_iter().map(layout_line));
}
