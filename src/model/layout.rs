//! Lines. A comment, a blank or a bad line is an entry of its own, so it outlives its neighbours.

use super::{BodyItem, Function, InnerOrigin, Origin, Span};

/// The text after a `;` or a `#`: one line, without trailing spaces.
///
/// It is boxed to keep [`Item`] small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Comment(Box<CommentText>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct CommentText {
    text: String,
    is_in_stars: bool,
}

impl Comment {
    pub(crate) fn new(text: &str) -> Self {
        let text = match text.trim_ascii_end() {
            text if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() => {
                text.replace("\r\n", " ").replace(['\n', '\r'], " ")
            }
            text => text.into(),
        };
        Self(Box::new(CommentText { text, is_in_stars: false }))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0.text
    }

    /// Whether it is written between `/*` and `*/`.
    pub(crate) fn is_in_stars(&self) -> bool {
        self.0.is_in_stars
    }

    pub(crate) fn set_in_stars(&mut self, is_in_stars: bool) {
        self.0.is_in_stars = is_in_stars;
    }

    /// One comment for two that must come to share a line. `sigil` introduces a comment.
    pub(crate) fn join(first: Option<Self>, sigil: char, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(mut first), Some(second)) => {
                first.0.text.extend([' ', sigil]);
                first.0.text.push_str(second.as_str());
                first.set_in_stars(false);
                Some(first)
            }
            (first, second) => first.or(second),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item<T> {
    Value(T),
    Comment(Comment),
    Blank,
    /// Syntax with no value of its own: `body: |` among the keys, a stray `...` among documents.
    Marker,
    /// Text that did not parse, with its indentation and line end.
    Error(Box<str>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line<T> {
    contents: Contents<T>,
    /// The text that the printer may reuse, line end included.
    pub origin: Origin,
}

/// Few lines end in a comment, so the others keep no room for one.
#[derive(Clone, Debug, PartialEq)]
enum Contents<T> {
    Bare(Item<T>),
    WithRemark(Box<(Item<T>, Comment)>),
}

impl<T> Line<T> {
    pub(crate) const fn new(item: Item<T>) -> Self {
        Self { contents: Contents::Bare(item), origin: Origin::NONE }
    }

    pub(crate) fn parsed(item: Item<T>, start: usize, end: usize) -> Self {
        Self::from_parts(item, None, Origin::new(start, end))
    }

    #[inline]
    pub(crate) fn from_parts(item: Item<T>, remark: Option<Comment>, origin: Origin) -> Self {
        let contents = match remark {
            None => Contents::Bare(item),
            Some(remark) => Contents::WithRemark(Box::new((item, remark))),
        };
        Self { contents, origin }
    }

    pub(crate) fn into_parts(self) -> (Item<T>, Option<Comment>) {
        match self.contents {
            Contents::Bare(item) => (item, None),
            Contents::WithRemark(both) => (both.0, Some(both.1)),
        }
    }

    #[inline]
    pub(crate) fn item(&self) -> &Item<T> {
        match &self.contents {
            Contents::Bare(item) => item,
            Contents::WithRemark(both) => &both.0,
        }
    }

    #[inline]
    pub(crate) fn item_mut(&mut self) -> &mut Item<T> {
        match &mut self.contents {
            Contents::Bare(item) => item,
            Contents::WithRemark(both) => &mut both.0,
        }
    }

    /// The comment that ends the line.
    pub(crate) fn remark(&self) -> Option<&Comment> {
        if let Contents::WithRemark(both) = &self.contents { Some(&both.1) } else { None }
    }

    pub(crate) fn set_remark(&mut self, remark: Option<Comment>) {
        let old = std::mem::replace(self, Self::new(Item::Blank));
        let origin = old.origin;
        *self = Self::from_parts(old.into_parts().0, remark, origin);
    }

    pub(crate) const fn of(value: T) -> Self {
        Self::new(Item::Value(value))
    }

    /// A comment for each line of `text`.
    pub(crate) fn comments(text: &str) -> impl Iterator<Item = Self> {
        text.lines().map(|line| Self::new(Item::Comment(Comment::new(&format!(" {line}")))))
    }

    #[inline]
    pub(crate) fn value(&self) -> Option<&T> {
        match &self.contents {
            Contents::Bare(Item::Value(value)) => Some(value),
            Contents::WithRemark(both) if let Item::Value(value) = &both.0 => Some(value),
            _ => None,
        }
    }

    pub(crate) fn value_mut(&mut self) -> Option<&mut T> {
        if let Item::Value(value) = self.item_mut() { Some(value) } else { None }
    }

    pub(crate) fn comment(&self) -> Option<&str> {
        if let Item::Comment(comment) = self.item() { Some(comment.as_str()) } else { None }
    }

    pub(crate) fn is_blank(&self) -> bool {
        matches!(self.item(), Item::Blank)
    }
}

/// Whether both hold the same values, whatever lies between them.
pub(crate) fn same_values<T: PartialEq>(a: &[Line<T>], b: &[Line<T>]) -> bool {
    a.iter().filter_map(Line::value).eq(b.iter().filter_map(Line::value))
}

/// The lines that open and close a document, where the source has them.
#[derive(Clone, Debug, Default)]
pub(crate) struct DocumentMarkers {
    /// `---`
    pub start: Option<Line<()>>,
    /// `...`
    pub end: Option<Line<()>>,
}

impl DocumentMarkers {
    pub(crate) fn both() -> Self {
        Self { start: Some(Line::new(Item::Marker)), end: Some(Line::new(Item::Marker)) }
    }
}

impl Function {
    /// Gives all that is in the body its place in another text.
    pub(crate) fn move_body_spans(&mut self, place: impl Fn(Span) -> Span) {
        let shift = |origin: &mut Origin| {
            *origin = origin.span().map_or(Origin::NONE, |span| place(span).into());
        };
        self.preamble.iter_mut().for_each(|line| shift(&mut line.origin));
        for id in self.blocks().collect::<Vec<_>>() {
            let node = &mut self.blocks[id.0];
            shift(&mut node.block.line.origin);
            shift(&mut node.block.header.origin);
            node.block.successors.iter_mut().flatten().for_each(|it| shift(&mut it.origin));
            node.block.live_ins.iter_mut().for_each(|it| shift(&mut it.origin));
            for index in self.lines.forwards(node.lines.first).collect::<Vec<_>>() {
                let line = &mut self.lines[index].line;
                shift(&mut line.origin);
                if let Some(BodyItem::Statement(statement)) = line.value_mut() {
                    let instruction = &mut statement.instruction;
                    if let Some((opcode, whole)) = instruction.opcode_span().zip(instruction.span())
                    {
                        instruction.opcode_origin = InnerOrigin::new(place(opcode), place(whole));
                    }
                    shift(&mut instruction.origin);
                    for operand in &mut instruction.operands {
                        operand.set_span(operand.span().map(&place).unwrap_or_default());
                    }
                    instruction.memory.iter_mut().for_each(|it| shift(&mut it.origin));
                }
            }
        }
    }
}
