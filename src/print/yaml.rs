//! A function's keys, laid out as `llvm::yaml::Output` does.

use super::Printer;
use crate::model::keys::{self, Shape};
use crate::model::layout::{Item, Line};
use crate::model::yaml::{Collection, Member, Value};
use crate::model::{Function, Span};
use crate::parse::{Parent, reread_member};

/// A flow collection wraps once a line is longer than this.
const WRAP_COLUMN: usize = 70;

/// Values start this far from their keys.
const KEY_WIDTH: usize = 17;

/// Where a member stands: what llc expects there, and in which column.
#[derive(Clone, Copy)]
struct Site {
    parent: Option<Shape>,
    column: usize,
}

fn is_flow(collection: &Collection, shape: Option<Shape>) -> bool {
    match shape {
        Some(Shape::FlowList(_) | Shape::FlowMap(_)) => true,
        Some(Shape::List(_) | Shape::Map(_) | Shape::TargetMap) => false,
        _ => collection.is_flow,
    }
}

/// Whether it has lines that a key alone would introduce.
fn has_content(collection: &Collection) -> bool {
    collection.lines.iter().any(|line| matches!(line.item, Item::Value(_) | Item::Error(_)))
}

impl Printer<'_> {
    pub(super) fn function_keys(&mut self, function: &Function) {
        let keys = &function.properties.0;
        let site =
            Site { parent: Some(keys::FUNCTION), column: self.old_column(keys).unwrap_or(0) };
        let drops_blanks = !self.reuses;
        for line in keys.lines.iter().skip_while(|line| drops_blanks && line.is_blank()) {
            match line.item {
                Item::Marker => self.body_key(function, Some(line), site.column),
                _ => self.block_line(line, site),
            }
        }
        let has_body = function.blocks().next().is_some() || !function.preamble.is_empty();
        // A document with no key at all would be no function.
        if function.properties.body_line().is_none() && (has_body || !has_content(keys)) {
            self.body_key(function, None, site.column);
        }
    }

    fn body_key(&mut self, function: &Function, line: Option<&Line<Member>>, column: usize) {
        match line.and_then(|line| self.reread(line, Parent::Function)) {
            Some((span, old, old_column)) if old.item == Item::Marker && old_column == column => {
                self.reuse(span, column)
            }
            _ => {
                self.pay_blank_line(0);
                self.start_line(column);
                self.push("body:             |");
                self.end_line("#", line.and_then(|line| line.remark.as_ref()));
            }
        }
        let indent = function.source.indent.filter(|&indent| self.reuses && indent > column);
        self.body(function, indent.unwrap_or(column + 2));
        self.owes_blank_line = false;
    }

    /// What the old text of `line` means now, with its span and its column.
    fn reread(&self, line: &Line<Member>, parent: Parent) -> Option<(Span, Line<Member>, usize)> {
        let (span, _) = self.old_text(line.origin)?;
        let (old, column) = reread_member(self.source, span, parent)?;
        (old.remark == line.remark).then_some((span, old, column))
    }

    /// The column in which the source has the members of `collection`.
    fn old_column(&self, collection: &Collection) -> Option<usize> {
        let mut members = collection
            .lines
            .iter()
            .filter(|line| matches!(line.item, Item::Value(_) | Item::Marker));
        members.find_map(|line| {
            let (span, text) = self.old_text(line.origin)?;
            let before =
                self.source[..span.start()].rsplit('\n').next()?.trim_start_matches('\u{feff}');
            Some(before.len() + text.len() - text.trim_start_matches([' ', '\t', '\r']).len())
        })
    }

    fn block_line(&mut self, line: &Line<Member>, site: Site) {
        let member = match &line.item {
            Item::Value(member) => member,
            Item::Marker => return,
            _ => return self.layout_line(line, "#", site.column, 0),
        };
        let shape = site.parent.and_then(|parent| parent.of_member(member.key));
        let nested = member.value.collection().filter(|collection| has_content(collection));

        let old = self
            .reread(line, member.key.map_or(Parent::List, |_| Parent::Map))
            .filter(|&(_, _, column)| column == site.column);
        if let Some((span, Line { item: Item::Value(old), .. }, _)) =
            old.filter(|(_, old, _)| old.value().is_some_and(|old| old.key == member.key))
        {
            let was_block = nested.filter(|nested| !nested.is_flow && old.value == Value::Null);
            if was_block.is_some() || old.value == member.value {
                self.reuse_member(span, site.column);
                return was_block
                    .map_or((), |nested| self.nested_lines(member, nested, shape, site.column));
            }
        }

        self.pay_blank_line(0);
        self.start_member(site.column);
        let start = self.out.len();
        match member.key {
            Some(key) => self.key(key),
            None => self.push("-"),
        }
        match nested.filter(|nested| !is_flow(nested, shape)) {
            Some(nested) => {
                let shares_line = member.key.is_none()
                    && line.remark.is_none()
                    && nested.lines[0].value().is_some();
                if shares_line {
                    self.push(" ")
                } else {
                    self.end_line("#", line.remark.as_ref())
                }
                self.nested_lines(member, nested, shape, site.column);
            }
            None => {
                if member.value != Value::Null {
                    let width = if member.key.is_some() { KEY_WIDTH } else { 0 };
                    self.spaces(width.saturating_sub(self.out.len() - start).max(1));
                    self.flow_value(&member.value, shape, false);
                }
                self.end_line("#", line.remark.as_ref());
            }
        }
    }

    fn nested_lines(
        &mut self,
        owner: &Member,
        nested: &Collection,
        shape: Option<Shape>,
        owner_column: usize,
    ) {
        // A list may stand in the column of its key.
        let may_be_flush = owner.key.is_some() && matches!(owner.value, Value::List(_));
        let old_column = self
            .old_column(nested)
            .filter(|&column| column + usize::from(may_be_flush) > owner_column);
        let column = if self.follows_dash() {
            self.column()
        } else {
            old_column.unwrap_or(owner_column + 2)
        };
        for line in &nested.lines {
            self.block_line(line, Site { parent: shape, column });
        }
    }

    /// Whether the line so far is only the dashes of list items, which their first member shares.
    fn follows_dash(&self) -> bool {
        if self.is_at_line_start() {
            return false;
        }
        let before = self.out.trim_end_matches([' ', '\t', '\r', '-']);
        let is_whole_line =
            before.ends_with('\n') || before.len() == crate::parse::bom_length(before);
        is_whole_line && self.out[before.len()..].contains('-') && !self.out.ends_with('-')
    }

    fn start_member(&mut self, column: usize) {
        if !(self.follows_dash() && self.column() == column) {
            self.start_line(column);
        }
        self.reused_up_to = None;
    }

    fn reuse_member(&mut self, span: Span, column: usize) {
        if self.follows_dash() && self.column() == column {
            self.push(self.source[span.range()].trim_start_matches([' ', '\t']));
            self.reused_up_to = Some(span.end());
        } else {
            self.reuse(span, column);
        }
    }

    fn column(&self) -> usize {
        self.out.len()
            - memchr::memrchr(b'\n', self.out.as_bytes()).map_or(0, |newline| newline + 1)
    }

    /// Prints a value on the current line. `in_flow` says that it stands inside brackets.
    fn flow_value(&mut self, value: &Value, shape: Option<Shape>, in_flow: bool) {
        match value {
            Value::Null => self.push("~"),
            Value::Bool(value) => self.push(if *value { "true" } else { "false" }),
            Value::Int(number) => match i64::try_from(*number) {
                Ok(number) => self.number(number),
                Err(_) => self.number(*number),
            },
            Value::String(text) => self.string(*text, in_flow),
            Value::Map(map) if map.0.lines.iter().all(Line::is_blank) => self.push("{}"),
            Value::List(list)
                if list.0.lines.iter().all(Line::is_blank) && !is_flow(&list.0, shape) =>
            {
                self.push("[]")
            }
            Value::Map(map) => self.flow_collection(&map.0, shape, ["{ ", " }"]),
            Value::List(list) => self.flow_collection(&list.0, shape, ["[ ", " ]"]),
        }
    }

    fn flow_collection(
        &mut self,
        collection: &Collection,
        shape: Option<Shape>,
        [opening, closing]: [&str; 2],
    ) {
        let column = self.column() + 2;
        let (mut left, mut follows_block_list) = (collection.members().count(), false);
        self.push(opening);
        for line in &collection.lines {
            let Some(member) = line.value() else {
                self.flow_comment(line, column);
                continue;
            };
            if self.is_at_line_start() || self.column() > WRAP_COLUMN {
                self.start_line(column);
            }
            let is_collection = member.value.collection().is_some();
            let shape =
                shape.filter(|_| is_collection).and_then(|parent| parent.of_member(member.key));
            if let Some(key) = member.key {
                self.key(key);
                self.push(" ");
            }
            match (&member.value, shape) {
                (Value::List(list), Some(Shape::List(&item)))
                    if member.key.is_some() && !list.is_empty() =>
                {
                    self.dashed_list(&list.0, item, column);
                }
                _ => {
                    // A block list leaves a line break pending in `yaml::Output`, even an empty one.
                    if follows_block_list && is_collection {
                        self.start_line(column);
                    }
                    self.flow_value(&member.value, shape, true);
                }
            }
            follows_block_list = matches!(shape, Some(Shape::List(_)));
            left -= 1;
            if left > 0 {
                self.indent_if_line_ended(column);
                self.push(", ");
            }
        }
        self.indent_if_line_ended(column - 2);
        self.push(closing);
    }

    /// The block list that llc writes inside the braces of a call site.
    fn dashed_list(&mut self, list: &Collection, shape: Shape, column: usize) {
        for line in &list.lines {
            let Some(item) = line.value() else {
                self.flow_comment(line, column);
                continue;
            };
            self.start_line(column);
            self.push("- ");
            self.flow_value(&item.value, Some(shape), true);
        }
    }

    fn flow_comment(&mut self, line: &Line<Member>, column: usize) {
        if line.comment().is_some() {
            self.layout_line(line, "#", column, 0);
        }
    }

    fn indent_if_line_ended(&mut self, column: usize) {
        if self.is_at_line_start() {
            self.start_line(column);
        }
    }
}
