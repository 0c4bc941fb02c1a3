//! Maps in braces and lists in brackets.

use super::{Content, Read, Reader};
use crate::model::layout::{Comment, Item, Line};
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::model::{Name, Origin, Span};
use crate::syntax::parse::line_end;

impl Reader<'_> {
    /// Reads a function's keys from the one map in braces that its document holds.
    pub(super) fn flow_function(&mut self, first: Content) -> Collection {
        let mut lines = Vec::new();
        self.take_layout(&mut lines);
        self.at = first.at;
        self.skip_properties();
        match self.flow_collection(b'}').and_then(|keys| self.end_line().map(|()| keys)) {
            Ok(keys) => lines.extend(keys.lines),
            Err(error) => lines.push(self.recover(first, 0, error)),
        }
        lines.extend(self.remark.take().map(|remark| Line::new(Item::Comment(remark))));
        while let Some(more) = self.next_content() {
            self.take_layout(&mut lines);
            let error = self.unexpected(more.at, "`---` before the next document");
            lines.push(self.recover(more, 0, error));
        }
        Collection { lines, is_flow: true }
    }

    pub(super) fn flow_value(&mut self) -> Read<Value> {
        let start = self.at;
        Ok(match self.byte() {
            Some(b'{') => {
                Map(self.nested(start, |reader| reader.flow_collection(b'}'))?.into()).into()
            }
            Some(b'[') => {
                List(self.nested(start, |reader| reader.flow_collection(b']'))?.into()).into()
            }
            Some(b'\'' | b'"') => Value::String(self.quoted()?),
            _ if self.is_dash(start) => List(self.nested(start, Self::dashed_list)?.into()).into(),
            _ => super::scalar::plain_value(self.plain_in_flow()?),
        })
    }

    fn flow_collection(&mut self, closing: u8) -> Read<Collection> {
        let (opening, mut lines) = (self.at, Vec::new());
        self.at += 1;
        loop {
            self.skip_flow_space(&mut lines);
            match self.byte() {
                None => return Err(self.never_closed(opening)),
                Some(byte) if byte == closing => break,
                // llc passes over a comma too many.
                Some(b',') => {
                    self.at += 1;
                    continue;
                }
                Some(_) => {}
            }
            let member = match closing {
                b'}' => self.flow_pair(&mut lines)?,
                _ => self.flow_item_or_pair(&mut lines)?,
            };
            lines.push(Line::of(member));
            self.skip_flow_space(&mut lines);
            match self.byte() {
                Some(b',') => self.at += 1,
                Some(byte) if byte != closing => {
                    return Err(
                        self.unexpected(self.at, &format!("`,` or `{}`", char::from(closing)))
                    );
                }
                _ => {}
            }
        }
        self.at += 1;
        // llc writes an empty block list as `[]`, and an empty flow list as `[  ]`.
        Ok(Collection { lines, is_flow: self.at - opening > 2 })
    }

    /// In a list, a map of one key needs no braces.
    fn flow_item_or_pair(&mut self, comments: &mut Vec<Line<Member>>) -> Read<Member> {
        let start = self.at;
        let mut item = self.flow_item(comments)?;
        if self.byte() == Some(b':') && item.value.collection().is_none() {
            self.at = start;
            let lines = vec![Line::of(self.flow_pair(comments)?)];
            item.value = Map(Collection { lines, is_flow: true }.into()).into();
            item.value_origin = Origin::new(start, self.at);
        }
        Ok(item)
    }

    fn flow_item(&mut self, comments: &mut Vec<Line<Member>>) -> Read<Member> {
        self.skip_properties();
        self.skip_flow_space(comments);
        let start = self.at;
        let mut member = Member::new(None, self.flow_value()?);
        member.value_origin = Origin::new(start, self.at);
        Ok(member)
    }

    fn flow_pair(&mut self, comments: &mut Vec<Line<Member>>) -> Read<Member> {
        self.take_key_mark();
        self.skip_properties();
        let start = self.at;
        let key = match self.byte() {
            Some(b'\'' | b'"') => self.quoted()?,
            _ => Name::new(self.plain_in_flow()?),
        };
        let key_span = Span::new(start, self.at);
        self.skip_flow_space(comments);
        if self.byte() != Some(b':') {
            return Err(self.unexpected(self.at, "`:` and a space after the key"));
        }
        self.at += 1;
        self.skip_flow_space(comments);
        let mut value = match self.byte() {
            Some(b',' | b'}') => Member::new(None, Value::Null),
            _ => self.flow_item(comments)?,
        };
        value.set_key(key, key_span);
        Ok(value)
    }

    /// The block list that llc writes inside the braces of a call site.
    fn dashed_list(&mut self) -> Read<Collection> {
        let mut lines = Vec::new();
        while self.is_dash(self.at) {
            self.at += 1;
            self.skip_flow_space(&mut lines);
            let item = self.flow_item(&mut lines)?;
            lines.push(Line::of(item));
            self.skip_flow_space(&mut lines);
        }
        Ok(Collection { lines, is_flow: false })
    }

    #[inline(always)]
    fn skip_flow_space(&mut self, comments: &mut Vec<Line<Member>>) {
        self.at += usize::from(self.byte() == Some(b' '));
        if self.byte().is_some_and(|byte| byte <= b' ' || byte == b'#') {
            self.skip_flow_lines(comments);
        }
    }

    #[cold]
    fn skip_flow_lines(&mut self, comments: &mut Vec<Line<Member>>) {
        let mut starts_line = false;
        while let Some(byte) = self.byte() {
            match byte {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => (self.at, starts_line) = (self.at + 1, true),
                b'#' => {
                    let end = line_end(self.text, self.at);
                    let comment = &self.text[self.at + 1..end];
                    if starts_line {
                        comments.push(Line::new(Item::Comment(Comment::new(comment))));
                    } else {
                        self.add_remark(comment);
                    }
                    (self.at, starts_line) = (end, true);
                }
                _ => return,
            }
        }
    }
}
