//! Reads the YAML around a body: block maps and lists here, and the rest in the submodules.
//!
//! llc's output is not quite YAML (a call site holds a block list inside braces), and a lossless
//! print needs every line's place, so a general YAML crate cannot do this job.

mod flow;
mod literal;
mod mistakes;
mod properties;
mod scalar;
mod shortcut;

use super::line::skip_spaces;
use super::line_end;
use crate::Diagnostic;
use crate::model::layout::{Comment, Item, Line};
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::model::{Name, Origin, Span, keys};
pub(super) use literal::Literal;
pub(crate) use properties::skip_void;
pub(super) use properties::{is_directive, skip_properties};

/// Real files nest four deep.
const MAX_DEPTH: usize = 64;

type Read<T> = Result<T, Diagnostic>;

pub(super) struct Reader<'t> {
    /// The file, up to the end of this document.
    text: &'t str,
    pub at: usize,
    pub errors: Vec<Diagnostic>,
    /// What follows each `body: |` that has been passed.
    pub bodies: Vec<Literal>,
    depth: usize,
    /// The comments that have ended a line of the member that is being read.
    remark: Option<Comment>,
}

/// The first character of a line that is neither blank nor a comment.
#[derive(Clone, Copy)]
pub(super) struct Content {
    pub line_start: usize,
    pub at: usize,
    column: usize,
}

/// What a member is part of. Only among a function's own keys is `body` special.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parent {
    Function,
    Map,
    List,
}

/// What the first lines of a member mean now, and their column. Nested lines are not included.
pub(crate) fn reread_member(
    text: &str,
    span: Span,
    parent: Parent,
) -> Option<(Line<Member>, usize)> {
    let text = text.get(..span.end()).filter(|text| text.is_char_boundary(span.start()))?;
    let at = skip_spaces(text, span.start());
    let mut reader = Reader::new(text, at);
    let content = Content { line_start: span.start(), at, column: super::column_of(text, at) };
    let line = reader.member(content, parent).ok()?;
    (reader.at == text.len()).then_some((line, content.column))
}

impl<'t> Reader<'t> {
    pub(super) fn new(text: &'t str, at: usize) -> Self {
        Self { text, at, errors: Vec::new(), bodies: Vec::new(), depth: 0, remark: None }
    }

    /// Reads a function's keys, up to the last line that is neither blank nor a comment.
    pub(super) fn function(&mut self) -> Collection {
        let first = self.next_content();
        let opens_map =
            |it: &Content| self.text[skip_properties(self.text, it.at)..].starts_with('{');
        if let Some(first) = first.filter(opens_map) {
            return self.flow_function(first);
        }
        let column = first.map_or(0, |content| content.column);
        self.block(Vec::with_capacity(keys::FUNCTION.keys().len()), column, Parent::Function)
    }

    pub(super) fn next_content(&self) -> Option<Content> {
        let mut line_start = self.at;
        loop {
            let at = skip_void(self.text, line_start);
            match self.text.as_bytes().get(at)? {
                b'\n' | b'#' => line_start = line_end(self.text, at),
                _ => return Some(Content { line_start, at, column: at - line_start }),
            }
        }
    }

    /// Takes the blank and comment lines up to the next content.
    pub(super) fn take_layout<T>(&mut self, lines: &mut Vec<Line<T>>) {
        while self.at < self.text.len() {
            let first = skip_void(self.text, self.at);
            let item = match self.text.as_bytes().get(first) {
                Some(b'#') => {
                    Item::Comment(Comment::new(&self.text[first + 1..line_end(self.text, first)]))
                }
                Some(b'\n') | None => Item::Blank,
                Some(_) => return,
            };
            let end = line_end(self.text, first);
            lines.push(Line::parsed(item, self.at, end));
            self.at = end;
        }
    }

    /// Reads the members that start in `column`. A comment goes with the member below it.
    fn block(&mut self, mut lines: Vec<Line<Member>>, column: usize, parent: Parent) -> Collection {
        while let Some(content) = self.next_content() {
            let ends_list =
                parent == Parent::List && content.column == column && !self.is_dash(content.at);
            if ends_list || content.column < column && parent != Parent::Function {
                break;
            }
            self.take_layout(&mut lines);
            if content.column == column && self.usual_members(content, parent, &mut lines) {
                continue;
            }
            let member = if content.column == column {
                self.member(content, parent)
            } else {
                let message =
                    format!("expected an indentation of {column}, found {}", content.column);
                Err(self.error(content.at, message))
            };
            lines.push(
                member.unwrap_or_else(|error| {
                    self.recover(content, column.min(content.column), error)
                }),
            );
        }
        lines.shrink_to_fit();
        Collection { lines, is_flow: false }
    }

    fn member(&mut self, content: Content, parent: Parent) -> Read<Line<Member>> {
        let (mut member, mut key) = (Member::new(None, Value::Null), None);
        self.at = content.at;
        if parent == Parent::List {
            self.at += usize::from(self.is_dash(self.at));
        } else {
            member.key = Some(key.insert(self.block_key()?).0);
        }
        self.at = skip_spaces(self.text, self.at);
        let starts_block = parent == Parent::List && self.starts_block(self.at);
        if !starts_block {
            self.skip_properties();
        }

        let (mut value_start, mut own_end) = (self.at, None);
        member.value = match self.byte() {
            Some(b'|' | b'>') if parent == Parent::Function && member.key() == "body" => {
                return self.body(content);
            }
            None | Some(b'\n' | b'#') => {
                self.end_line()?;
                let (header_end, remark) = (self.at, self.remark.take());
                let nested = self.next_content().filter(|next| {
                    let is_flush_list = parent != Parent::List && self.is_dash(next.at);
                    next.column > content.column || next.column == content.column && is_flush_list
                });
                value_start = nested.map_or(value_start, |it| skip_properties(self.text, it.at));
                let value = match nested {
                    None => Value::Null,
                    Some(nested) if self.starts_block(nested.at) => {
                        own_end = Some(header_end);
                        self.nested_block(nested, false)?
                    }
                    Some(_) => self.value_on_later_line(content.column)?,
                };
                self.remark = Comment::join(remark, '#', self.remark.take());
                value
            }
            _ if starts_block => {
                own_end = Some(self.at);
                let column = content.column + self.at - content.at;
                self.nested_block(Content { line_start: self.at, at: self.at, column }, true)?
            }
            _ => self.leaf(content.column)?,
        };
        member.value_origin = self.span_of_value(value_start, &member.value).into();
        key.inspect(|&(key, span)| member.set_key(key, span));
        let origin = Origin::new(content.line_start, own_end.unwrap_or(self.at));
        Ok(Line::from_parts(Item::Value(member), self.remark.take(), origin))
    }

    /// The span from `start` to the end of the value just read, without what ends its line.
    fn span_of_value(&self, start: usize, value: &Value) -> Span {
        let mut written = self.text[start..self.at].trim_ascii_end();
        if let Some(remark) = &self.remark {
            let before_remark =
                written.strip_suffix(remark.as_str()).and_then(|rest| rest.strip_suffix('#'));
            written = before_remark.map_or(written, str::trim_ascii_end);
        }
        Span::new(start, start + if matches!(value, Value::Null) { 0 } else { written.len() })
    }

    fn body(&mut self, key: Content) -> Read<Line<Member>> {
        let literal = self.literal(key.column)?;
        let origin = Origin::new(key.line_start, literal.lines.start);
        self.bodies.push(literal);
        Ok(Line::from_parts(Item::Marker, self.remark.take(), origin))
    }

    /// Reads a map or a list whose first member is at `first`, perhaps right after a dash.
    fn nested_block(&mut self, first: Content, follows_dash: bool) -> Read<Value> {
        let parent = if self.is_dash(first.at) { Parent::List } else { Parent::Map };
        let collection = self.nested(first.at, |reader| {
            // `frameInfo` and `machineFunctionInfo` have dozens of keys, and other values few.
            let is_large = parent == Parent::Map && !follows_dash && reader.depth == 1;
            let mut lines = Vec::with_capacity(if is_large { 32 } else { 4 });
            if follows_dash {
                lines.push(reader.member(first, parent)?);
            }
            Ok(reader.block(lines, first.column, parent))
        })?;
        Ok(if parent == Parent::List {
            List(collection.into()).into()
        } else {
            Map(collection.into()).into()
        })
    }

    fn nested<T>(&mut self, at: usize, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == MAX_DEPTH {
            return Err(self
                .error(at, format!("this is nested deeper than the limit of {MAX_DEPTH} levels")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads a scalar or a flow collection that stands below its key.
    fn value_on_later_line(&mut self, column: usize) -> Read<Value> {
        let mut above = Vec::new();
        self.take_layout(&mut above);
        above.retain(|line| !line.is_blank());
        self.at = skip_spaces(self.text, self.at);
        self.skip_properties();
        let mut value = self.leaf(column)?;
        match &mut value {
            Value::List(List(inside)) | Value::Map(Map(inside)) => {
                drop(inside.lines.splice(..0, above))
            }
            _ => {
                above.iter().filter_map(Line::comment).for_each(|comment| self.add_remark(comment))
            }
        }
        Ok(value)
    }

    /// Reads a value that has no lines nested under it, and the end of its line.
    fn leaf(&mut self, column: usize) -> Read<Value> {
        let value = match self.byte() {
            Some(b'|' | b'>') => return self.literal_string(column),
            Some(b'[' | b'{' | b'\'' | b'"') => self.flow_value()?,
            _ => return self.plain_in_block(column),
        };
        self.end_line()?;
        Ok(value)
    }

    fn block_key(&mut self) -> Read<(Name, Span)> {
        let start = self.at;
        self.key().ok_or_else(|| {
            let what = if self.text[start..].starts_with(';') {
                "`#` to start a comment here"
            } else {
                "a key and `:`"
            };
            self.unexpected(start, what)
        })
    }

    fn starts_block(&mut self, at: usize) -> bool {
        let resume = std::mem::replace(&mut self.at, at);
        let starts = self.is_dash(at) || self.key().is_some();
        self.at = resume;
        starts
    }

    /// Takes the spaces, the comment and the line break after a value.
    pub(super) fn end_line(&mut self) -> Read<()> {
        let rest = skip_spaces(self.text, self.at);
        let end = match self.text.as_bytes().get(rest) {
            None => rest,
            Some(b'\n') => rest + 1,
            Some(b'#') => {
                let end = line_end(self.text, rest);
                self.add_remark(&self.text[rest + 1..end]);
                end
            }
            Some(_) => return Err(self.unexpected(rest, "the end of the line")),
        };
        self.at = end;
        Ok(())
    }

    fn add_remark(&mut self, text: &str) {
        self.remark = Comment::join(self.remark.take(), '#', Some(Comment::new(text)));
    }

    pub(super) fn take_remark(&mut self) -> Option<Comment> {
        self.remark.take()
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn is_separator(&self, at: usize) -> bool {
        self.text.as_bytes().get(at).is_none_or(u8::is_ascii_whitespace)
    }

    fn is_dash(&self, at: usize) -> bool {
        self.text.as_bytes().get(at) == Some(&b'-') && self.is_separator(at + 1)
    }
}
