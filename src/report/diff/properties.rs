//! The rows of the keys around a body: only those that differ from what llc would assume.

use rustc_hash::{FxHashMap, FxHashSet};

use super::row::{Row, Text};
use super::rows::Packer;
use super::scope::{CALL_KEYS, Scope};
use super::values::{is_default, ordered};
use crate::model::keys::{self, Shape};
use crate::model::yaml::{Map, Member, Value};
use crate::model::{Entity, Name, Register, Span};
use crate::support::sort;
use crate::target::defaults;

/// Keys that have rows of their own, or that are compared where the body refers to them.
const ELSEWHERE: [&str; 9] = [
    "name",
    "registers",
    "fixedStack",
    "stack",
    "constants",
    "jumpTable",
    "machineMetadataNodes",
    "machineFunctionInfo",
    "frameInfo",
];

impl Scope<'_> {
    pub(super) fn push_property_rows(&self, rows: &mut Packer<'_>) {
        let properties = self.function.properties();
        for member in ordered(properties, Some(keys::FUNCTION)) {
            let (key, shape) = (member.key(), keys::FUNCTION.key(member.key()));
            let is_elsewhere =
                ELSEWHERE.contains(&key) && (key == "name" || is_well_formed(member));
            let is_computed = |value| self.function.computed_property(key) == Some(value);
            if !is_elsewhere
                && !is_default(&member.value, shape)
                && !member.value.as_bool().is_some_and(is_computed)
            {
                self.push_member_rows("", member, shape.map(|key| key.shape), rows);
            }
        }
        self.push_frame_rows(rows);
        self.push_register_rows(rows);
        self.push_stack_rows("fixedStack", Entity::FixedStack, rows);
        self.push_stack_rows("stack", Entity::Stack, rows);
        self.push_constant_rows(rows);
        if let Some(info) = properties.get("machineFunctionInfo").and_then(Value::as_map) {
            self.push_target_rows("machineFunctionInfo.", info, rows);
        }
    }

    /// A row for a scalar or a list of them, or one for each record of a list.
    fn push_member_rows(
        &self,
        prefix: &str,
        member: &Member,
        shape: Option<Shape>,
        rows: &mut Packer<'_>,
    ) {
        let key = if member.key() == "hasEHCatchret" { "hasEHContTarget" } else { member.key() };
        let mut push = |value: &Value, shape: Option<Shape>, span: Option<Span>| {
            let mut text = Text::of(&format!("{prefix}{key}: "));
            self.push_value(&mut text, value, shape);
            rows.push(text.into_row(span));
        };
        match &member.value {
            Value::List(list) if list.iter().any(|item| item.as_map().is_some()) => {
                let calls = CALL_KEYS.contains(&key).then(|| self.call_entries.values().flatten());
                let on_calls: FxHashSet<_> =
                    calls.into_iter().flatten().map(|&(_, it)| std::ptr::from_ref(it)).collect();
                for item in list.members() {
                    if !item
                        .value
                        .as_map()
                        .is_some_and(|it| on_calls.contains(&std::ptr::from_ref(it)))
                    {
                        push(&item.value, shape.and_then(Shape::item), item.value_span());
                    }
                }
            }
            Value::String(_) if matches!(key, "savePoint" | "restorePoint") => {
                let point = Map::from_iter([("point", member.value.clone())]);
                push(&point.into(), shape.and_then(Shape::item), member.key_span());
            }
            value => push(value, shape, member.key_span()),
        }
    }

    fn push_frame_rows(&self, rows: &mut Packer<'_>) {
        let function = self.function;
        let Some(frame) = function.properties().get("frameInfo").and_then(Value::as_map) else {
            return;
        };
        let shape = keys::FUNCTION.key("frameInfo").map(|key| key.shape);
        let is_on_stack = |id: Option<_>| id.is_none_or(|id: Name| id.starts_with("scalable"));
        let aligned = function.stack_objects().filter(|object| is_on_stack(object.stack_id));
        let needed = aligned.map(|object| object.alignment).max().unwrap_or(1);
        let mut objects = function.stack_objects().chain(function.fixed_stack_objects());
        let saves_registers = objects.any(|object| object.callee_saved_register.is_some());
        for member in ordered(frame, shape) {
            let key = shape.and_then(|shape| shape.key(member.key()));
            let is_implied = match member.key() {
                "maxAlignment" => member.value.as_int().is_some_and(|it: u64| it <= needed),
                "isCalleeSavedInfoValid" => saves_registers,
                _ => false,
            };
            if !is_implied && !is_default(&member.value, key) {
                self.push_member_rows("frameInfo.", member, key.map(|key| key.shape), rows);
            }
        }
    }

    /// Classes are compared at the defs. That leaves hints and flags, of the registers in use.
    fn push_register_rows(&self, rows: &mut Packer<'_>) {
        let entries =
            self.function.properties().records("registers").filter_map(|(entry, span)| {
                let register = Register::Virtual(entry.int("id")?);
                let shape = item_shape("registers");
                let adds = |it: &Member| {
                    let key = || shape?.key(it.key());
                    !matches!(it.key(), "id" | "class") && !is_default(&it.value, key())
                };
                // Few entries say more, and only those are worth putting in order.
                let says_more =
                    entry.members().any(adds) && ordered(entry, shape).into_iter().any(adds);
                let rank = self.register(register).filter(|_| says_more)?.rank;
                let mut text = Text::of("registers: ");
                text.push_entity(register, Entity::Register(register));
                self.push_map(&mut text, entry, shape, &["id", "class"]);
                Some((rank, text.into_row(span)))
            });
        push_in_order(entries, rows);
    }

    fn push_stack_rows(&self, key: &str, kind: fn(u32) -> Entity, rows: &mut Packer<'_>) {
        let sigil = if key == "stack" { "%stack" } else { "%fixed-stack" };
        let entries = self.function.properties().records(key).filter_map(|(entry, span)| {
            let id = entry.int("id")?;
            let mut text = Text::of(&format!("{key}: "));
            text.push_entity(format_args!("{sigil}.{id}"), kind(id));
            self.push_map(&mut text, entry, item_shape(key), &["id"]);
            Some((*self.positions.get(&kind(id))?, text.into_row(span)))
        });
        push_in_order(entries, rows);
    }

    /// llc merges equal constants, and keeps the largest alignment.
    fn push_constant_rows(&self, rows: &mut Packer<'_>) {
        let mut pool = FxHashMap::default();
        for (index, constant) in self.function.constants().enumerate() {
            let value = super::literal::constant(constant.value.map_or("", |it| it.as_str()));
            let alignment = constant.alignment.or(self.side.layout.alignment_of(&value));
            let entry = pool.entry((value, constant.is_target_specific));
            let (_, largest, _) = entry.or_insert((index, alignment, constant.span));
            *largest = alignment.max(*largest);
        }
        let entries = pool.into_iter().map(|((value, is_opaque), (index, alignment, span))| {
            let alignment = alignment.map_or(String::new(), |it| format!(", alignment: {it}"));
            let opaque = if is_opaque { ", isTargetSpecific: true" } else { "" };
            let text = Text::of(&format!("constants: {{ value: '{value}'{alignment}{opaque} }}"));
            (index, text.into_row(span))
        });
        push_in_order(entries, rows);
    }

    pub(super) fn push_jump_table_rows(&self, rows: &mut Packer<'_>) {
        for table in self.function.jump_tables() {
            let mut text = Text::of("jumpTable: ");
            text.push_entity(format_args!("%jump-table.{}", table.id), Entity::JumpTable(table.id));
            if let Some(kind) = table.kind.filter(|_| !self.side.bodies_only) {
                text.push(&format!(" {kind}"));
            }
            for (index, block) in table.blocks.iter().enumerate() {
                text.push(if index == 0 { " " } else { ", " });
                text.push_entity(format_args!("%bb.{}", block.number), Entity::Block(block.number));
            }
            rows.push(text.into_row(table.span));
        }
    }

    fn push_target_rows(&self, prefix: &str, info: &Map, rows: &mut Packer<'_>) {
        for member in ordered(info, None) {
            match &member.value {
                Value::Map(inner)
                    if matches!(member.key(), "mode" | "argumentInfo")
                        && !prefix.contains(member.key()) =>
                {
                    self.push_target_rows(&format!("{prefix}{}.", member.key()), inner, rows);
                }
                value if defaults::is_default(member.key(), value) => {}
                _ => self.push_member_rows(prefix, member, None, rows),
            }
        }
    }

    /// What an entry of `callSites:` or `calledGlobals:` says of its call, as a comment.
    pub(super) fn call_note(&self, key: &str, entry: &Map) -> Text {
        let mut text = Text::of(&format!(" ; {key}:"));
        self.push_map(&mut text, entry, item_shape(key), &["bb", "offset"]);
        text
    }
}

fn push_in_order(ranked: impl Iterator<Item = (usize, Row)>, rows: &mut Packer<'_>) {
    let mut ranked: Vec<_> = ranked.collect();
    sort::by_key(&mut ranked, |&(rank, _)| rank);
    rows.extend(ranked.into_iter().map(|(_, row)| row));
}

fn item_shape(key: &str) -> Option<Shape> {
    keys::FUNCTION.key(key)?.shape.item()
}

/// Whether the typed accessors see all of it. If not, it is compared as plain YAML too.
fn is_well_formed(member: &Member) -> bool {
    let has_id = |item: &Value| item.as_map().is_some_and(|entry| entry.int::<u32>("id").is_some());
    match (&member.value, item_shape(member.key())) {
        (Value::Null, _) | (Value::Map(_), None) => true,
        (Value::List(_), Some(Shape::Text)) => true,
        (Value::List(list), Some(_)) => list.iter().all(has_id),
        _ => false,
    }
}
