//! The YAML around a body: an ordered tree in which unknown keys and comments survive.
//!
//! ```
//! let mut module = mirkit::parse("name: f\nforkKey: 1 # Ours.\n").module;
//! let keys = module.function_mut("f").unwrap().properties_mut();
//! assert_eq!(keys.get("forkKey").and_then(|it| it.as_int()), Some(1));
//! keys.set("forkKey", true);
//! assert!(module.to_string().ends_with("true # Ours.\n"));
//! ```

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::layout::{Item, Line, same_values};
use super::{Name, Origin, Span};

/// The value of a key, or an item of a list.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Nothing, as after `liveins:`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A decimal number.
    Int(i64),
    /// A decimal number that does not fit `Int`. Make one with `into`.
    #[non_exhaustive]
    WideInt(Box<i128>),
    /// Any other scalar, without its quotes. `yes` and `0x10` are here too.
    String(Name),
    /// A list.
    List(List),
    /// A map.
    Map(Map),
}

impl Value {
    /// The text of any scalar. As in llc, quotes make no difference.
    #[inline]
    pub fn as_text(&self) -> Option<Name> {
        match self {
            Self::Bool(value) => Some(value.to_string().into()),
            Self::Int(value) => Some(value.to_string().into()),
            Self::WideInt(value) => Some(value.to_string().into()),
            Self::String(text) => Some(*text),
            _ => None,
        }
    }

    /// The truth value, in any spelling that llc reads, such as `yes` or `Off`.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            Self::String(text) => match text.as_str() {
                "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" => Some(true),
                "y" | "Y" | "on" | "On" | "ON" => Some(true),
                "false" | "False" | "FALSE" | "no" | "No" | "NO" => Some(false),
                "n" | "N" | "off" | "Off" | "OFF" => Some(false),
                _ => None,
            },
            _ => None,
        }
    }

    /// The number, in any spelling that llc reads, such as `0x10`, if it fits a `T`.
    #[inline]
    pub fn as_int<T: TryFrom<i128>>(&self) -> Option<T> {
        let number = match self {
            Self::Int(number) => (*number).into(),
            Self::WideInt(number) => **number,
            Self::String(text) if !text.contains('+') => {
                let (sign, digits) = text.strip_prefix('-').map_or((1, &**text), |rest| (-1, rest));
                let (radix, digits) = match digits.as_bytes() {
                    [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
                    [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
                    [b'0', b'o', ..] => (8, &digits[2..]),
                    [b'0', ..] => (8, digits),
                    _ => (10, digits),
                };
                sign * i128::from(u64::from_str_radix(digits, radix).ok()?)
            }
            _ => return None,
        };
        number.try_into().ok()
    }

    /// The list, if it is one.
    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    /// The list, for editing.
    pub fn as_list_mut(&mut self) -> Option<&mut List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    /// The map, if it is one.
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// The map, for editing.
    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// Every string in it, at any depth.
    pub(crate) fn strings(&self) -> Vec<Name> {
        match (self, self.collection()) {
            (Self::String(text), _) => vec![*text],
            (_, inner) => (inner.into_iter().flat_map(Collection::members))
                .flat_map(|member| member.value.strings())
                .collect(),
        }
    }

    pub(crate) fn collection(&self) -> Option<&Collection> {
        match self {
            Self::List(List(collection)) | Self::Map(Map(collection)) => Some(collection),
            _ => None,
        }
    }
}

macro_rules! value_from {
    ($($variant:ident: $($ty:ty),*;)*) => {$($(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

value_from! {
    Bool: bool;
    Int: i32, u32, i64;
    String: &str, String, Name;
    List: List;
    Map: Map;
}

impl From<i128> for Value {
    fn from(number: i128) -> Self {
        number.try_into().map_or_else(|_| Self::WideInt(Box::new(number)), Self::Int)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        i128::from(number).into()
    }
}

/// The lines of a map or a list.
#[derive(Clone, Default)]
pub(crate) struct Collection {
    pub lines: Vec<Line<Member>>,
    /// It is written in brackets. For a key that llc has, llc's own style wins when it is respelt.
    pub is_flow: bool,
}

impl Collection {
    pub(crate) fn members(&self) -> impl DoubleEndedIterator<Item = &Member> {
        self.lines.iter().filter_map(Line::value)
    }

    fn members_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Member> {
        self.lines.iter_mut().filter_map(Line::value_mut)
    }

    /// Adds a member after the last one, and so ahead of a body or a closing comment.
    fn push(&mut self, member: Member) {
        let end = self.lines.iter().rposition(|line| line.value().is_some());
        self.lines.insert(end.map_or(0, |last| last + 1), Line::of(member));
    }

    fn retain(&mut self, mut keep: impl FnMut(&Member) -> bool) {
        self.lines.retain(|line| line.value().is_none_or(&mut keep));
    }

    pub(crate) fn of(members: impl IntoIterator<Item = Member>) -> BoxedCollection {
        Self { lines: members.into_iter().map(Line::of).collect(), is_flow: false }.into()
    }
}

/// A collection in the room of a pointer. `None` is the `[  ]` that ends each entry of `registers:`.
#[derive(Clone)]
pub(crate) struct BoxedCollection(Option<Box<Collection>>);

static EMPTY_IN_BRACKETS: Collection = Collection { lines: Vec::new(), is_flow: true };

impl From<Collection> for BoxedCollection {
    #[inline]
    fn from(collection: Collection) -> Self {
        Self((!collection.lines.is_empty() || !collection.is_flow).then(|| Box::new(collection)))
    }
}

impl Default for BoxedCollection {
    fn default() -> Self {
        Collection::default().into()
    }
}

impl Deref for BoxedCollection {
    type Target = Collection;

    #[inline]
    fn deref(&self) -> &Collection {
        self.0.as_deref().unwrap_or(&EMPTY_IN_BRACKETS)
    }
}

impl DerefMut for BoxedCollection {
    fn deref_mut(&mut self) -> &mut Collection {
        self.0.get_or_insert_with(|| Box::new(EMPTY_IN_BRACKETS.clone()))
    }
}

impl PartialEq for BoxedCollection {
    fn eq(&self, other: &Self) -> bool {
        same_values(&self.lines, &other.lines)
    }
}

/// A key with its value, or an item of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub(crate) key: Option<Name>,
    pub(crate) value: Value,
    key_origin: KeyOrigin,
    pub(crate) value_origin: Origin,
}

impl Member {
    pub(crate) const fn new(key: Option<Name>, value: Value) -> Self {
        Self { key, value, key_origin: KeyOrigin(0), value_origin: Origin::NONE }
    }

    /// Gives it a key, which was parsed from `span`. Its value must have its span already.
    #[inline]
    pub(crate) fn set_key(&mut self, key: Name, span: Span) {
        let value = self.value_span().unwrap_or(Span::new(span.end(), span.end()));
        (self.key, self.value_origin) = (Some(key), value.into());
        self.key_origin = KeyOrigin::new(span, value);
    }

    /// Its key, which is empty for an item of a list.
    #[inline]
    pub fn key(&self) -> &'static str {
        self.key.map_or("", Name::as_str)
    }

    /// Its value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Where its key was parsed from.
    pub fn key_span(&self) -> Option<Span> {
        self.key_origin.span_before(self.value_span()?)
    }

    /// Where its value was parsed from, quotes and brackets included.
    pub fn value_span(&self) -> Option<Span> {
        self.value_origin.span()
    }
}

/// How far a key stands before its value, and its length, in half the bytes of a span. Zero if there
/// is no key, or either does not fit. Like an [`Origin`], it is no part of the value.
#[derive(Clone, Copy, Debug)]
struct KeyOrigin(u32);

impl KeyOrigin {
    const LENGTH_BITS: u32 = 10;

    #[inline]
    fn new(key: Span, value: Span) -> Self {
        let (distance, length) = (value.start().saturating_sub(key.start()), key.range().len());
        let packed = u32::try_from((distance as u64) << Self::LENGTH_BITS | length as u64);
        Self(packed.ok().filter(|_| length >> Self::LENGTH_BITS == 0).unwrap_or(0))
    }

    fn span_before(self, value: Span) -> Option<Span> {
        let start = value.start() - (self.0 >> Self::LENGTH_BITS) as usize;
        let length = self.0 as usize % (1 << Self::LENGTH_BITS);
        (self.0 != 0).then(|| Span::new(start, start + length))
    }
}

impl PartialEq for KeyOrigin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Keys and their values, in the order written. Of a repeated key, the last counts.
#[derive(Clone, Default, PartialEq)]
pub struct Map(pub(crate) BoxedCollection);

impl Map {
    /// Its members, in order.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = &Member> {
        self.0.members()
    }

    /// Its keys with their values, for editing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut Value)> {
        self.0.members_mut().map(|member| (member.key(), &mut member.value))
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.members().next().is_none()
    }

    /// The member with that key.
    #[inline]
    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members().rfind(|member| member.key() == key)
    }

    /// The members with those keys, in one pass. For the entries of a long list.
    #[inline]
    pub(crate) fn members_named<const N: usize>(&self, keys: &[Name; N]) -> [Option<&Member>; N] {
        let mut found = [None; N];
        for member in self.members() {
            if let Some(index) = keys.iter().position(|&key| Some(key) == member.key) {
                found[index] = Some(member);
            }
        }
        found
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.member(key).map(Member::value)
    }

    /// The value of `key`, for editing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.0.members_mut().rfind(|member| member.key() == key).map(|member| &mut member.value)
    }

    /// Changes the value of `key` where it stands, or adds the key at the end.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match self.get_mut(key) {
            Some(old) => *old = value.into(),
            None => self.0.push(Member::new(Some(key.into()), value.into())),
        }
    }

    /// Gives the key `from` another name where it stands.
    pub fn rename(&mut self, from: &str, to: &str) {
        for member in self.0.members_mut().filter(|member| member.key() == from) {
            member.key = Some(to.into());
        }
    }

    /// Removes `key`, and returns its value.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let value = self.get_mut(key).map(std::mem::take);
        self.retain(|other, _| other != key);
        value
    }

    /// Removes the keys for which `keep` is false. Comment lines beside them stay.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Value) -> bool) {
        self.0.retain(|member| keep(member.key(), &member.value));
    }

    /// The text of `key`, unless it is missing or empty, which mean the same to llc.
    pub(crate) fn text(&self, key: &str) -> Option<Name> {
        self.get(key)?.as_text().filter(|text| !text.is_empty())
    }

    pub(crate) fn int<T: TryFrom<i128>>(&self, key: &str) -> Option<T> {
        self.get(key)?.as_int()
    }

    pub(crate) fn bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    /// The items of the list under `key`.
    pub(crate) fn items<'m>(&'m self, key: &str) -> impl Iterator<Item = &'m Member> + use<'m> {
        self.get(key).and_then(Value::as_list).into_iter().flat_map(List::members)
    }

    /// The maps in the list under `key`, each with its span.
    pub(crate) fn records<'m>(
        &'m self,
        key: &str,
    ) -> impl Iterator<Item = (&'m Map, Option<Span>)> + use<'m> {
        self.items(key).filter_map(|item| Some((item.value.as_map()?, item.value_span())))
    }

    /// The `body: |` line, in the keys of a function.
    pub(crate) fn body_line(&self) -> Option<&Line<Member>> {
        self.0.lines.iter().find(|line| matches!(line.item(), Item::Marker))
    }
}

impl<K: Into<Name>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let member = |(key, value): (K, V)| Member::new(Some(key.into()), value.into());
        Self(Collection::of(pairs.into_iter().map(member)))
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.members().map(|member| (member.key(), &member.value))).finish()
    }
}

/// Values in order.
#[derive(Clone, Default, PartialEq)]
pub struct List(pub(crate) BoxedCollection);

impl List {
    /// Its items with their spans.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = &Member> {
        self.0.members()
    }

    /// Its values.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.members().map(Member::value)
    }

    /// Its values, for editing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.members_mut().map(|member| &mut member.value)
    }

    /// Whether it has no item.
    pub fn is_empty(&self) -> bool {
        self.members().next().is_none()
    }

    /// Appends an item.
    pub fn push(&mut self, value: impl Into<Value>) {
        self.0.push(Member::new(None, value.into()));
    }

    /// Removes the items for which `keep` is false. Comment lines beside them stay.
    pub fn retain(&mut self, mut keep: impl FnMut(&Value) -> bool) {
        self.0.retain(|member| keep(&member.value));
    }
}

impl<V: Into<Value>> FromIterator<V> for List {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Self(Collection::of(values.into_iter().map(|value| Member::new(None, value.into()))))
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl Collection {
    /// Removes the members for which `keep` is false. Comments on and in them take their place.
    pub(crate) fn retain_members(&mut self, mut keep: impl FnMut(&Member) -> bool) {
        for line in std::mem::take(&mut self.lines) {
            if line.value().is_none_or(&mut keep) {
                self.lines.push(line);
            } else {
                rescue_comments(line, &mut self.lines);
            }
        }
    }
}

fn rescue_comments(line: Line<Member>, rescued: &mut Vec<Line<Member>>) {
    let (item, remark) = line.into_parts();
    rescued.extend(remark.map(|remark| Line::new(Item::Comment(remark))));
    match item {
        Item::Comment(comment) => rescued.push(Line::new(Item::Comment(comment))),
        Item::Value(Member {
            value: Value::List(List(mut inner)) | Value::Map(Map(mut inner)),
            ..
        }) => {
            inner.lines.drain(..).for_each(|line| rescue_comments(line, rescued));
        }
        _ => {}
    }
}
