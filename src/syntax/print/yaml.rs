//! A function's keys, laid out as `llvm::yaml::Output` does.

use super::Printer;
use crate::model::keys::{self, Shape};
use crate::model::layout::{Item, Line};
use crate::model::yaml::{Collection, Member, Value};
use crate::model::{Function, Span};
use crate::syntax::parse::line::skip_spaces;
use crate::syntax::parse::{Parent, column_of, reread_member};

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
        // Without the closing bracket, a last comment would be read as part of what follows.
        _ if collection.is_flow
            && collection.lines.last().is_some_and(|it| it.comment().is_some()) =>
        {
            true
        }
        Some(Shape::FlowList(_) | Shape::FlowMap(_)) => true,
        Some(Shape::List(_) | Shape::Map(_) | Shape::TargetMap) => false,
        _ => collection.is_flow,
    }
}

/// Whether it has lines that a key alone would introduce.
fn has_content(collection: &Collection) -> bool {
    collection.lines.iter().any(|line| matches!(line.item(), Item::Value(_) | Item::Error(_)))
}

impl Printer<'_> {
    pub(super) fn function_keys(&mut self, function: &Function) {
        let keys = &function.properties.0;
        let site =
            Site { parent: Some(keys::FUNCTION), column: self.old_column(keys).unwrap_or(0) };
        // Blank lines after the body would be read back as part of it, where they are dropped too.
        let mut drops_blanks = !self.reuses;
        for line in &keys.lines {
            if drops_blanks && line.is_blank() {
                continue;
            }
            drops_blanks = !self.reuses && matches!(line.item(), Item::Marker);
            match line.item() {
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
        let mark = self.mark();
        self.pay_blank_line(0);
        self.start_line(column);
        self.push("body:             |");
        self.end_line('#', line.and_then(|line| line.remark()));
        if let Some(line) = line
            && self.has_changed_spelling(mark, line.origin)
            && let Some((span, old, old_column)) = self.reread(line, Parent::Function)
            && (old.item(), old_column) == (&Item::Marker, column)
        {
            self.rewind(mark);
            self.reuse(span, column);
        }
        let indent = function.source.indent.filter(|&indent| self.reuses && indent > column);
        self.body(function, indent.unwrap_or(column + 2));
        self.owes_blank_line = false;
    }

    /// What the old text of `line` means now, with its span and its column.
    fn reread(&self, line: &Line<Member>, parent: Parent) -> Option<(Span, Line<Member>, usize)> {
        let (span, _) = self.old_text(line.origin)?;
        let (old, column) = reread_member(self.source, span, parent)?;
        (old.remark() == line.remark()).then_some((span, old, column))
    }

    /// The column in which the source has the members of `collection`.
    fn old_column(&self, collection: &Collection) -> Option<usize> {
        let mut members = collection
            .lines
            .iter()
            .filter(|line| matches!(line.item(), Item::Value(_) | Item::Marker));
        members.find_map(|line| {
            let (span, text) = self.old_text(line.origin)?;
            Some(column_of(self.source, span.start()) + skip_spaces(text, 0))
        })
    }

    fn block_line(&mut self, line: &Line<Member>, site: Site) {
        let member = match line.item() {
            Item::Value(member) => member,
            Item::Marker => return,
            _ => return self.layout_line(line, '#', site.column, 0),
        };
        let collection = member.value.collection();
        let shape = collection.and(site.parent).and_then(|parent| parent.of_member(member.key));
        let nested = collection.filter(|collection| has_content(collection));
        let mut below = nested.filter(|nested| !is_flow(nested, shape));

        let mark = self.mark();
        self.pay_blank_line(0);
        self.start_member(site.column);
        self.own_line(line, member, shape, below);
        if self.has_changed_spelling(mark, line.origin)
            && let Some((span, old)) = self.reread_in_place(line, member, site.column)
        {
            let was_block = nested.filter(|nested| !nested.is_flow && old == Value::Null);
            if was_block.is_some() || old == member.value {
                self.rewind(mark);
                self.reuse_member(span, site.column);
                below = was_block;
            }
        }
        if let Some(nested) = below {
            self.nested_lines(member, nested, shape, site.column);
        }
    }

    /// The value that the old text of `line` gives, if it still has the same key and column.
    fn reread_in_place(
        &self,
        line: &Line<Member>,
        member: &Member,
        column: usize,
    ) -> Option<(Span, Value)> {
        let parent = member.key.map_or(Parent::List, |_| Parent::Map);
        let (span, old, old_column) = self.reread(line, parent)?;
        let (Item::Value(old), _) = old.into_parts() else { return None };
        (old.key == member.key && old_column == column).then_some((span, old.value))
    }

    /// Prints a member, or only its key or dash if its value has lines of its own `below`.
    #[inline(always)]
    fn own_line(
        &mut self,
        line: &Line<Member>,
        member: &Member,
        shape: Option<Shape>,
        below: Option<&Collection>,
    ) {
        let start = self.out.len();
        match member.key {
            Some(key) => self.key(key),
            None => self.push("-"),
        }
        if let Some(below) = below {
            if member.key.is_none() && line.remark().is_none() && below.lines[0].value().is_some() {
                return self.push(" ");
            }
        } else if !matches!(member.value, Value::Null) {
            let width = if member.key.is_some() { KEY_WIDTH } else { 0 };
            self.spaces(width.saturating_sub(self.out.len() - start).max(1));
            self.flow_value(&member.value, shape, false);
        }
        self.end_line('#', line.remark());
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
    #[inline(always)]
    fn follows_dash(&self) -> bool {
        !self.is_at_line_start() && self.is_line_of_dashes()
    }

    fn is_line_of_dashes(&self) -> bool {
        let before = self.out.trim_end_matches([' ', '\t', '\r', '-']);
        let is_whole_line =
            before.ends_with('\n') || before.len() == crate::support::text::bom_length(before);
        is_whole_line && self.out[before.len()..].contains('-') && !self.out.ends_with('-')
    }

    #[inline(always)]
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
        column_of(&self.out, self.out.len())
    }

    /// Prints a value on the current line. `in_flow` says that it stands inside brackets.
    #[inline(always)]
    fn flow_value(&mut self, value: &Value, shape: Option<Shape>, in_flow: bool) {
        match value {
            Value::Null => self.push("~"),
            Value::Bool(true) => self.push("true"),
            Value::Bool(false) => self.push("false"),
            Value::Int(number) => self.number(*number),
            Value::WideInt(number) => self.number(**number),
            Value::String(text) => self.string(*text, in_flow),
            Value::Map(map) if map.0.lines.iter().all(Line::is_blank) => self.push("{}"),
            Value::List(list) if list.0.lines.iter().all(Line::is_blank) => {
                if is_flow(&list.0, shape) { self.push("[  ]") } else { self.push("[]") }
            }
            Value::Map(map) => self.flow_collection(&map.0, shape, ['{', '}']),
            Value::List(list) => self.flow_collection(&list.0, shape, ['[', ']']),
        }
    }

    fn flow_collection(
        &mut self,
        collection: &Collection,
        shape: Option<Shape>,
        [opening, closing]: [char; 2],
    ) {
        let column = self.column() + 2;
        // Kept up to date, since looking for it before each member is slow.
        let mut line_start = self.out.len() + 2 - column;
        let (mut left, mut follows_block_list) = (collection.members().count(), false);
        self.out.push(opening);
        self.push(" ");
        for line in &collection.lines {
            let Some(member) = line.value() else {
                self.flow_comment(line, column);
                continue;
            };
            if self.is_at_line_start() || self.out.len() - line_start > WRAP_COLUMN {
                self.start_line(column);
                line_start = self.out.len() - column;
            }
            if let Some(key) = member.key {
                self.key(key);
                self.push(" ");
            }
            let inner = member.value.collection();
            let shape = inner.and(shape).and_then(|parent| parent.of_member(member.key));
            match (&member.value, shape) {
                (Value::List(list), Some(Shape::List(&item)))
                    if member.key.is_some() && !list.is_empty() =>
                {
                    self.dashed_list(&list.0, item, column);
                }
                _ => {
                    // A block list leaves a line break pending in `yaml::Output`, even an empty one.
                    if follows_block_list && inner.is_some() {
                        self.start_line(column);
                    }
                    self.flow_value(&member.value, shape, true);
                }
            }
            follows_block_list = matches!(shape, Some(Shape::List(_)));
            left -= 1;
            if left > 0 {
                self.indent_if_line_ended(column);
                if inner.is_some() {
                    line_start = self.out.len() - self.column();
                }
                self.push(", ");
            }
        }
        self.indent_if_line_ended(column - 2);
        self.push(" ");
        self.out.push(closing);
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
            self.layout_line(line, '#', column, 0);
        }
    }

    #[inline(always)]
    fn indent_if_line_ended(&mut self, column: usize) {
        if self.is_at_line_start() {
            self.start_line(column);
        }
    }
}
