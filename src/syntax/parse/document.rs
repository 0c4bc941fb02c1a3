//! Cuts a file into its documents, and parses one. Documents are independent of each other.

use std::ops::Range;
use std::sync::Arc;

use super::line::skip_spaces;
use super::yaml::{Reader, is_directive, skip_properties};
use super::{body_key, line_end, split_file};
use crate::Diagnostic;
use crate::model::layout::{DocumentMarkers, Item, Line};
use crate::model::yaml::Map;
use crate::model::{Document, Function, Ir, Origin, Span};
use crate::support::excerpt::Excerpt;
use crate::support::sort;
use crate::support::text::{bom_length, find_windows};

/// The text of one document, or of what lies between two.
#[derive(Clone)]
pub(crate) struct Section {
    /// From its `---`, if it has one, up to its `...` or the next `---`.
    content: Range<usize>,
    /// The end of its `...` line, or of its content.
    end: usize,
    kind: SectionKind,
}

/// The lines of a module that one section holds, and its syntax errors.
pub(crate) type ParsedSection = (Vec<Line<Document>>, Vec<Diagnostic>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum SectionKind {
    /// No document comes before it, so it may be the IR.
    First,
    Later,
    /// See [`Document::Verbatim`].
    Verbatim,
}

fn starts_with_marker(text: &str, marker: &str) -> bool {
    text.strip_prefix(marker)
        .is_some_and(|rest| rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace()))
}

/// Whether `line` is a `--- |`, in any of its spellings.
pub(crate) fn opens_ir(line: &str) -> bool {
    let rest = skip_spaces(line, if line.starts_with("---") { 3 } else { 0 });
    line[skip_properties(line, rest)..].starts_with(['|', '>'])
}

/// What the text that `function` was parsed from means.
pub(crate) fn reread_function(text: &str, function: &Function) -> Option<Function> {
    let span = function.span().filter(|span| text.get(span.range()).is_some())?;
    let end_fence = function.fences.end.as_ref().and_then(|line| line.origin.span());
    let content = span.start()..end_fence.map_or(span.end(), Span::start);
    let section = Section { content, end: span.end(), kind: SectionKind::Later };
    let (mut reader, start) = section.open(text);
    let mut lines = Vec::new();
    section.read_function(text, None, start, &mut reader, &mut lines);
    lines.into_iter().find_map(|line| match line.into_parts().0 {
        Item::Value(Document::Function(function)) => Some(*function),
        _ => None,
    })
}

pub(crate) fn sections(text: &str) -> Vec<Section> {
    let (parts, mut sections) = (split_file::parts(text), Vec::new());
    if parts.is_empty() {
        add_sections(text, bom_length(text), &mut sections);
    }
    for part in parts {
        let end = if part.is_mir { part.content.start } else { part.content.end };
        if part.start < end {
            sections.push(Section { content: part.start..end, end, kind: SectionKind::Verbatim });
        }
        add_sections(&text[..part.content.end], end, &mut sections);
    }
    sections
}

/// Cuts the MIR file that runs from `first` to the end of `text`.
fn add_sections(text: &str, first: usize, sections: &mut Vec<Section>) {
    let file = &text.as_bytes()[first..];
    let breaks = find_windows(file, |&[a, b]| (a == b'\n') & ((b == b'-') | (b == b'.')));
    let markers = [first].into_iter().chain(breaks.map(|at| first + at + 1));

    let (mut start, mut kind) = (first, SectionKind::First);
    let mut close = |content: Range<usize>, end: usize| {
        if content.start < end {
            sections.push(Section { content: content.clone(), end, kind });
            if kind == SectionKind::First
                && Section::has_content(&text[..content.end], content.start)
            {
                kind = SectionKind::Later;
            }
        }
        end
    };
    for at in markers {
        if starts_with_marker(&text[at..], "---") {
            start = close(start..at, at);
        } else if starts_with_marker(&text[at..], "...") {
            start = close(start..at, line_end(text, at));
        }
    }
    close(start..text.len(), text.len());
}

impl Section {
    fn has_content(text: &str, start: usize) -> bool {
        let skipped = if starts_with_marker(&text[start..], "---") { 3 } else { 0 };
        Reader::new(text, start + skipped).next_content().is_some()
    }

    pub(crate) fn len(&self) -> usize {
        self.end - self.content.start
    }

    /// Parses it. Spans refer to `text`, and `source` is the copy of it that functions may keep.
    /// Without one no text is kept, and of the IR there is only its span.
    pub(crate) fn parse(&self, text: &str, source: Option<&Arc<String>>) -> ParsedSection {
        if self.kind == SectionKind::Verbatim {
            let lines =
                text[self.content.clone()].lines().flat_map(|it| [it.trim_end_matches('\r'), "\n"]);
            let item = Item::Value(Document::Verbatim(String::from_iter(lines).into()));
            return (vec![Line::parsed(item, self.content.start, self.end)], Vec::new());
        }
        let (mut reader, start) = self.open(text);
        let mut lines = Vec::new();
        let first = reader.next_content().map(|content| skip_properties(text, content.at));
        if let Some(bar) = first.filter(|&at| text[at..].starts_with(['|', '>'])) {
            let mut from = self.content.start;
            if start.as_ref().is_none_or(|line| line.origin.span().is_some()) {
                lines.extend(start.map(stray));
                reader.take_layout(&mut lines);
                from = reader.at;
            }
            reader.at = bar;
            // llc lets a function's keys follow the IR with no line between them.
            if self.read_ir(text, source, from, &mut reader, &mut lines) {
                self.read_function(text, source, None, &mut reader, &mut lines);
            }
        } else {
            self.read_function(text, source, start, &mut reader, &mut lines);
        }
        sort::by_key(&mut reader.errors, Diagnostic::span);
        (lines, reader.errors)
    }

    /// Parses only its `---`, its `name:` and its `...`, if it starts and ends with those.
    pub(super) fn parse_name(&self, source: &Arc<String>) -> Option<ParsedSection> {
        let name = line_end(source, self.content.start);
        let rest = line_end(source, name);
        let is_usual = self.kind == SectionKind::Later
            && source[self.content.start..name].trim_ascii_end() == "---"
            && source[name..].starts_with("name:")
            && (rest + 1..self.end).contains(&self.content.end);
        let head = Self { content: self.content.start..rest, end: rest, kind: self.kind };
        let (mut lines, errors) = is_usual.then(|| head.parse(source, Some(source)))?;
        let [line] = &mut lines[..] else { return None };
        let (function, mut reader) =
            (line.value_mut()?.as_function_mut()?, Reader::new(source, rest));
        function.origin = Origin::new(self.content.start, self.end);
        function.fences.end = self.end_fence(source, &mut reader);
        (errors.is_empty() && reader.errors.is_empty()).then_some((lines, errors))
    }

    /// Reads its `---`, which has no origin if the content starts on the same line.
    fn open<'t>(&self, text: &'t str) -> (Reader<'t>, Option<Line<()>>) {
        let (text, start) = (&text[..self.content.end], self.content.start);
        let mut reader = Reader::new(text, start);
        if !starts_with_marker(&text[start..], "---") {
            return (reader, None);
        }
        reader.at = skip_properties(text, skip_spaces(text, start + 3));
        let line = match text[reader.at..].starts_with(['|', '>', '{']) {
            true => Line::new(Item::Marker),
            false => fence(text, start, &mut reader),
        };
        (reader, Some(line))
    }

    fn end_fence<T>(&self, text: &str, reader: &mut Reader) -> Option<Line<T>> {
        let mut own = Reader::new(&text[..self.end], self.content.end);
        let line = (self.end > self.content.end).then(|| fence(text, self.content.end, &mut own));
        reader.errors.append(&mut own.errors);
        line
    }

    fn read_function(
        &self,
        text: &str,
        source: Option<&Arc<String>>,
        start: Option<Line<()>>,
        reader: &mut Reader,
        lines: &mut Vec<Line<Document>>,
    ) {
        if reader.next_content().is_none() {
            lines.extend(start.map(stray));
            reader.take_layout(lines);
            lines.extend(self.end_fence(text, reader));
            return;
        }
        if start.is_none() {
            let above = reader.at;
            reader.take_layout(lines);
            if text[above..reader.at].lines().any(is_directive) {
                reader.errors.push(reader.unexpected(reader.at, "`---` after a directive"));
            }
        }
        let first = if start.is_some() { self.content.start } else { reader.at };
        let mut keys = reader.function();
        let end = self.end_fence(text, reader);
        if end.is_some() {
            reader.take_layout(&mut keys.lines);
        }

        let is_flow = std::mem::take(&mut keys.is_flow);
        let mut function = Function::with_properties(Map(keys.into()));
        function.origin = Origin::new(first, if end.is_some() { self.end } else { reader.at });
        function.fences = DocumentMarkers { start, end };
        (function.source.text, function.source.is_kept_whole) = (source.cloned(), is_flow);
        body_key::read(text, std::mem::take(&mut reader.bodies), &mut function, &mut reader.errors);
        function.source.has_syntax_errors = !reader.errors.is_empty();
        lines.push(Line::of(Document::Function(Box::new(function))));
        reader.take_layout(lines);
    }

    /// Reads on from the `|` of the line at `from`. Returns whether some of the section is left.
    fn read_ir(
        &self,
        text: &str,
        source: Option<&Arc<String>>,
        from: usize,
        reader: &mut Reader,
        lines: &mut Vec<Line<Document>>,
    ) -> bool {
        let bar = reader.at;
        let literal = match self.kind == SectionKind::First {
            true => reader.literal(0),
            false => Err(Diagnostic::error(
                "yaml",
                Span::new(bar, bar + 1),
                "only the first document can hold LLVM IR",
            )),
        };
        let literal = match literal {
            Ok(literal) => literal,
            Err(error) => {
                reader.errors.push(error);
                lines.push(as_text(text, from..self.end));
                return false;
            }
        };
        let origin = Origin::new(from, literal.lines.start);
        let start = Some(Line::from_parts(Item::Marker, reader.take_remark(), origin));
        let is_closed_at_once = reader.at == self.content.end;
        let end = is_closed_at_once.then(|| self.end_fence(text, reader)).flatten();
        lines.push(Line::of(Document::Ir(Box::new(Ir::written(
            source.map(|it| Excerpt::of(it, literal.lines.clone())).unwrap_or_default(),
            literal.indent.unwrap_or(2),
            DocumentMarkers { start, end },
            Origin::new(literal.lines.start, literal.lines.end),
        )))));
        !is_closed_at_once
    }
}

/// Reads the `---` or `...` line at `start`.
fn fence<T>(text: &str, start: usize, reader: &mut Reader) -> Line<T> {
    reader.at = skip_properties(text, skip_spaces(text, start + 3));
    if let Err(error) = reader.end_line() {
        reader.errors.push(error);
        reader.at = line_end(text, start);
        return as_text(text, start..reader.at);
    }
    Line::from_parts(Item::Marker, reader.take_remark(), Origin::new(start, reader.at))
}

/// A `---` that opens nothing.
fn stray(fence: Line<()>) -> Line<Document> {
    let (origin, (item, remark)) = (fence.origin, fence.into_parts());
    let item = if let Item::Error(text) = item { Item::Error(text) } else { Item::Marker };
    Line::from_parts(item, remark, origin)
}

fn as_text<T>(text: &str, range: Range<usize>) -> Line<T> {
    Line::parsed(Item::Error(text[range.clone()].into()), range.start, range.end)
}
