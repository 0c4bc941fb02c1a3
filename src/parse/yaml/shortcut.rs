//! Reads a member without the general reader, if it is of the usual kind. See [`Scanner`].
//!
//! Members are filled in where they will stay, since moving one costs as much as reading it.

use super::{Content, MAX_DEPTH, Parent, Reader};
use crate::model::layout::Line;
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::model::{Name, Origin};
use crate::parse::line::skip_spaces;
use crate::parse::scanner::Scanner;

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
            let read =
                push_empty(lines).and_then(|line| scanner.member_line(content, parent, line));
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
fn push_empty(lines: &mut Vec<Line<Member>>) -> Option<&mut Line<Member>> {
    lines.extend(std::iter::once_with(|| Line::of(Member::new(None, Value::Null))));
    lines.last_mut()
}

impl Scanner<'_> {
    /// Reads `key: value` or `- { key: value, ... }`, and the end of its line.
    #[inline(always)]
    fn member_line(
        &mut self,
        content: Content,
        parent: Parent,
        line: &mut Line<Member>,
    ) -> Option<()> {
        let member = line.value_mut()?;
        if parent == Parent::List {
            self.expect("- ")?;
            let start = self.at();
            self.flow_map(&mut member.value)?;
            member.value_origin = self.span_from(start).into();
        } else {
            self.pair(member)?;
        }
        self.take("\r");
        self.expect("\n")?;
        line.origin = Origin::new(content.line_start, self.at());
        Some(())
    }

    #[inline(always)]
    fn pair(&mut self, member: &mut Member) -> Option<()> {
        let start = self.at();
        (member.key, member.key_origin) = (Some(self.word()?), self.span_from(start).into());
        self.expect(": ")?;
        if self.peek() == b' ' {
            self.skip_spaces();
        }
        let start = self.at();
        self.leaf(&mut member.value)?;
        member.value_origin = self.span_from(start).into();
        Some(())
    }

    #[inline(always)]
    fn leaf(&mut self, value: &mut Value) -> Option<()> {
        let empty_list = |is_flow| List(Collection { lines: Vec::new(), is_flow }).into();
        // The old value is `Null`, and needs no call to drop it.
        let mut set = |new| std::mem::forget(std::mem::replace(value, new));
        // What goes on after a token, as `0x10` and `falsehood` do, ends the shortcut later.
        match self.peek() {
            b'f' if self.take("false") => set(Value::Bool(false)),
            b't' if self.take("true") => set(Value::Bool(true)),
            b'0' if self.take("0") => set(Value::Int(0)),
            b'1'..=b'9' => set(Value::Int(self.number()?)),
            b'-' if !self.rest.starts_with(b"-0") && self.take("-") => {
                set(Value::Int(-self.number::<i128>()?))
            }
            b'\'' if self.take("'") => set(Value::String(Name::from_utf8(self.up_to(b'\'')?))),
            b'[' if self.take("[]") => set(empty_list(false)),
            b'[' if self.take("[  ]") => set(empty_list(true)),
            b'{' if self.take("{}") => set(Map::default().into()),
            _ => set(Value::String(self.word()?)),
        }
        Some(())
    }

    fn flow_map(&mut self, value: &mut Value) -> Option<()> {
        self.expect("{ ")?;
        let mut lines = Vec::with_capacity(4);
        loop {
            self.pair(push_empty(&mut lines)?.value_mut()?)?;
            if !self.take(", ") {
                *value = Map(Collection { lines, is_flow: true }).into();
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
