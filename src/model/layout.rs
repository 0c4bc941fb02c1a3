//! Lines. A comment, a blank or a bad line is an entry of its own, so it outlives its neighbours.

use super::{BodyItem, Function, InnerOrigin, Origin, Span};

/// The text after a `;` or a `#`: one line, without trailing spaces.
///
/// It is boxed because every line has room for one, and few lines have one.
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
    pub item: Item<T>,
    /// The comment that ends the line.
    pub remark: Option<Comment>,
    /// The text that the printer may reuse, line end included.
    pub origin: Origin,
}

impl<T> Line<T> {
    pub(crate) const fn new(item: Item<T>) -> Self {
        Self { item, remark: None, origin: Origin::NONE }
    }

    pub(crate) fn parsed(item: Item<T>, start: usize, end: usize) -> Self {
        Self { item, remark: None, origin: Origin::new(start, end) }
    }

    pub(crate) const fn of(value: T) -> Self {
        Self::new(Item::Value(value))
    }

    /// A comment for each line of `text`.
    pub(crate) fn comments(text: &str) -> impl Iterator<Item = Self> {
        text.lines().map(|line| Self::new(Item::Comment(Comment::new(&format!(" {line}")))))
    }

    pub(crate) fn value(&self) -> Option<&T> {
        if let Item::Value(value) = &self.item { Some(value) } else { None }
    }

    pub(crate) fn value_mut(&mut self) -> Option<&mut T> {
        if let Item::Value(value) = &mut self.item { Some(value) } else { None }
    }

    pub(crate) fn comment(&self) -> Option<&str> {
        if let Item::Comment(comment) = &self.item { Some(comment.as_str()) } else { None }
    }

    pub(crate) fn is_blank(&self) -> bool {
        matches!(self.item, Item::Blank)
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
