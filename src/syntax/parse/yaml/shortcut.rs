//! Reads a member without the general reader, if it is of the usual kind. See [`Scanner`].
//!
//! Members are filled in where they will stay, since moving one costs as much as reading it.

use super::{Content, MAX_DEPTH, Parent, Reader};
use crate::model::layout::Line;
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::model::{Name, Origin, Span};
use crate::syntax::parse::line::skip_spaces;
use crate::syntax::parse::scanner::Scanner;

/// How many collections deep a shortcut goes.
const DEPTH: usize = 2;

impl Reader<'_> {
    /// Adds the usual members that follow one another in the column of `first`, from that one on.
    /// Returns whether there were any.
    pub(super) fn usual_members(
        &mut self,
        first: Content,
        parent: Parent,
        lines: &mut Vec<Line<Member>>,
    ) -> bool {
        let mut content = first;
        while self.depth + DEPTH <= MAX_DEPTH && content.column == first.column {
            let mut scanner = Scanner::new(self.text, content.at);
            // The items of a list tend to have as many keys as the one above.
            let above = lines.last().and_then(|line| line.value()?.value.collection());
            let width = above.filter(|_| parent == Parent::List).map_or(2, |it| it.lines.len());
            let read = scanner.member_line(content, parent, width, push_empty(lines));
            let (line_start, at) = (scanner.at(), skip_spaces(self.text, scanner.at()));
            let next = Content { line_start, at, column: at - line_start };
            // A line that is indented further may continue the value.
            if read.is_none() || next.column > first.column {
                lines.pop();
                break;
            }
            #[cfg(any(test, fuzzing))]
            assert_same(&lines[lines.len() - 1], &self.member(content, parent).unwrap());
            (self.at, content) = (line_start, next);
        }
        content.at > first.at
    }
}

#[inline(always)]
fn push_empty(lines: &mut Vec<Line<Member>>) -> &mut Line<Member> {
    lines.push_mut(const { Line::of(Member::new(None, Value::Null)) })
}

impl Scanner<'_> {
    /// Reads `key: value` or `- value`, and the end of its line. The value may be a flow map, of
    /// about `width` keys.
    #[inline(always)]
    fn member_line(
        &mut self,
        content: Content,
        parent: Parent,
        width: usize,
        line: &mut Line<Member>,
    ) -> Option<()> {
        let member = line.value_mut()?;
        let key = match parent {
            Parent::List => self.expect("- ").map(|()| None)?,
            _ => Some(self.key()?),
        };
        let start = self.at();
        match self.take("{ ") {
            true => self.flow_map(width, &mut member.value)?,
            false => self.leaf(&mut member.value)?,
        }
        member.value_origin = self.span_from(start).into();
        key.inspect(|&(key, span)| member.set_key(key, span));
        self.take("\r");
        self.expect("\n")?;
        line.origin = Origin::new(content.line_start, self.at());
        Some(())
    }

    #[inline(always)]
    fn key(&mut self) -> Option<(Name, Span)> {
        let start = self.at();
        let key = (self.word()?, self.span_from(start));
        self.expect(": ")?;
        self.skip_spaces();
        Some(key)
    }

    #[inline(always)]
    fn leaf(&mut self, value: &mut Value) -> Option<()> {
        let empty_list = |is_flow| List(Collection { lines: Vec::new(), is_flow }.into()).into();
        // The old value is `Null`, and needs no call to drop it.
        let mut set = |new| std::mem::forget(std::mem::replace(value, new));
        // What goes on after a token, as `0x10` and `falsehood` do, ends the shortcut later.
        match self.peek() {
            b'f' if self.take("false") => set(Value::Bool(false)),
            b't' if self.take("true") => set(Value::Bool(true)),
            b'0' if self.take("0") => set(Value::Int(0)),
            b'1'..=b'9' => set(Value::Int(self.number()?)),
            b'-' if !self.rest.starts_with(b"-0") && self.take("-") => {
                set(Value::Int(-self.number::<i64>()?))
            }
            b'\'' if self.take("'") => set(Value::String(Name::from_utf8(self.up_to(b'\'')?))),
            b'[' if self.take("[]") => set(empty_list(false)),
            b'[' if self.take("[  ]") => set(empty_list(true)),
            b'{' if self.take("{}") => set(Map::default().into()),
            _ => set(Value::String(self.word()?)),
        }
        Some(())
    }

    fn flow_map(&mut self, width: usize, value: &mut Value) -> Option<()> {
        let mut lines = Vec::with_capacity(width);
        loop {
            let member = push_empty(&mut lines).value_mut()?;
            let (key, key_span) = self.key()?;
            let start = self.at();
            self.leaf(&mut member.value)?;
            member.value_origin = self.span_from(start).into();
            member.set_key(key, key_span);
            if !self.take(", ") {
                *value = Map(Collection { lines, is_flow: true }.into()).into();
                return self.expect(" }");
            }
            if self.take("\n") {
                self.skip_spaces();
            }
        }
    }
}

/// Compares all that two lines hold, since `==` passes over places and styles.
#[cfg(any(test, fuzzing))]
fn assert_same(a: &Line<Member>, b: &Line<Member>) {
    assert_eq!(format!("{a:?}"), format!("{b:?}"));
    if let [Some(a), Some(b)] = [a, b].map(|line| line.value()?.value.collection()) {
        assert_eq!((a.is_flow, a.lines.len()), (b.is_flow, b.lines.len()));
        a.lines.iter().zip(&b.lines).for_each(|(a, b)| assert_same(a, b));
    }
}
