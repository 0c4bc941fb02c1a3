//! An open file: its text, its model, and positions as editors count them.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{self as lsp, Position, Uri};

use super::Settings;
use crate::Parsed;
use crate::model::{BlockId, Function, Module, Origin, Releases, Span};
use crate::report::check::{Checker, Report};
use crate::syntax::parse::odd_stack_names;
use crate::syntax::parse::words::{Word, words};
use crate::target::tables::Tables;
use crate::target::{Platform, Stated, Target, TargetFormatter};

/// The text that the editor holds. It is parsed only when something is asked about it.
pub(super) struct Buffer<'a> {
    pub uri: Uri,
    pub version: i32,
    text: String,
    settings: &'a Settings,
    document: OnceCell<Document<'a>>,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(item: lsp::TextDocumentItem, settings: &'a Settings) -> Self {
        let lsp::TextDocumentItem { uri, version, text, .. } = item;
        Self { uri, version, text, settings, document: OnceCell::new() }
    }

    pub(super) fn change(
        &mut self,
        version: i32,
        changes: Vec<lsp::TextDocumentContentChangeEvent>,
    ) {
        self.version = version;
        let mut known_lines = self.document.take().map(|document| document.lines);
        for change in changes {
            let lines =
                known_lines.take().unwrap_or_else(|| LineIndex::new(&with_line_feeds(&self.text)));
            let range = change.range.map(|range| offsets(&self.text, &lines, range));
            self.text.replace_range(range.unwrap_or(0..self.text.len()), &change.text);
        }
    }

    pub(super) fn document(&self) -> &Document<'a> {
        self.document.get_or_init(|| {
            let parsed = crate::parse(&self.text);
            let platform = platform(&parsed.module, self.settings);
            let text = with_line_feeds(&self.text);
            Document {
                uri: self.uri.clone(),
                settings: self.settings,
                target: platform.target().cloned(),
                releases: platform.releases(),
                tables: platform.tables_of_any_release(),
                parsed,
                lines: LineIndex::new(&text),
                fed_text: if let Cow::Owned(text) = text { Some(text) } else { None },
                report: OnceCell::new(),
            }
        })
    }
}

/// The protocol ends a line at every carriage return that no line feed follows. With a line feed
/// in place of each, offsets stay the same and all other code can count line feeds alone.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut fed = Cow::from(text);
    for at in
        memchr::memchr_iter(b'\r', text.as_bytes()).filter(|at| !text[at + 1..].starts_with('\n'))
    {
        fed.to_mut().replace_range(at..=at, "\n");
    }
    fed
}

fn platform<'m, 'a>(module: &'m Module, settings: &'a Settings) -> Platform<'m, 'a> {
    Platform::of(module, &Stated::new(settings.target.as_deref(), settings.llvm), &settings.tables)
}

/// One version of a buffer.
pub(super) struct Document<'a> {
    pub uri: Uri,
    pub settings: &'a Settings,
    pub target: Option<Target>,
    releases: Releases,
    tables: Tables<'a>,
    parsed: Parsed,
    report: OnceCell<Report>,
    lines: LineIndex,
    /// The text [with line feeds](with_line_feeds), if that differs from the module's source.
    fed_text: Option<String>,
}

impl<'a> Document<'a> {
    pub(super) fn module(&self) -> &Module {
        &self.parsed.module
    }

    pub(super) fn text(&self) -> &str {
        self.fed_text.as_deref().or(self.module().source()).unwrap_or_default()
    }

    pub(super) fn slice(&self, span: Span) -> &str {
        &self.text()[span.range()]
    }

    pub(super) fn report(&self) -> &Report {
        let Settings { target, llvm, tables, formatters } = self.settings;
        let checker = Checker::new().with_llvm(*llvm).with_target(target.as_deref());
        self.report.get_or_init(|| {
            checker
                .with_tables(tables.clone())
                .with_formatters(formatters.clone())
                .check_parsed(&self.parsed)
        })
    }

    /// The releases that the file may be for.
    pub(super) fn releases(&self) -> Releases {
        self.releases
    }

    pub(super) fn formatter(&self) -> Option<&'a dyn TargetFormatter> {
        self.settings.formatters.get(self.target.as_ref()?)
    }

    /// The tables of its target in those releases, or what all targets share if it names none.
    pub(super) fn tables(&self) -> Tables<'a> {
        self.tables.within(self.releases).unwrap_or(self.tables)
    }

    pub(super) fn platform(&self) -> Platform<'_, 'a> {
        platform(self.module(), self.settings)
    }

    pub(super) fn offset(&self, position: Position) -> usize {
        offset(self.text(), &self.lines, position)
    }

    pub(super) fn offsets(&self, range: lsp::Range) -> Range<usize> {
        offsets(self.text(), &self.lines, range)
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let text = self.text();
        let mut offset = text.floor_char_boundary(offset);
        // No position lies inside a line end.
        offset -= usize::from(text[..offset].ends_with('\r') && text[offset..].starts_with('\n'));
        let narrow = self.lines.line_col(TextSize::new(offset as u32));
        let wide = self.lines.to_wide(WideEncoding::Utf16, narrow);
        Position::new(narrow.line, wide.map_or(narrow.col, |wide| wide.col))
    }

    pub(super) fn range(&self, span: Span) -> lsp::Range {
        lsp::Range::new(self.position(span.start()), self.position(span.end()))
    }

    pub(super) fn location(&self, span: Span) -> lsp::Location {
        lsp::Location::new(self.uri.clone(), self.range(span))
    }

    pub(super) fn edit(&self, span: Span, text: impl Into<String>) -> lsp::TextEdit {
        lsp::TextEdit::new(self.range(span), text.into())
    }

    pub(super) fn workspace_edit(&self, edits: Vec<lsp::TextEdit>) -> lsp::WorkspaceEdit {
        lsp::WorkspaceEdit::new([(self.uri.clone(), edits)].into())
    }

    /// The whole lines that `span` lies on, with the last line end.
    pub(super) fn lines_of(&self, span: Span) -> Span {
        let text = self.text();
        let start = text[..span.start()].rfind('\n').map_or(0, |at| at + 1);
        let end = text[span.end()..].find('\n').map_or(text.len(), |at| span.end() + at + 1);
        Span::new(start, end)
    }

    /// The last function that starts at or before `offset`, since its end may not be typed yet.
    pub(super) fn function_at(&self, offset: usize) -> Option<&Function> {
        self.module().functions().rfind(|it| it.span().is_some_and(|span| span.start() <= offset))
    }

    pub(super) fn body_words(&self, function: &Function) -> Vec<Word> {
        let lines = body_span(function).unwrap_or_default().range();
        words(self.text(), lines, &odd_stack_names(function))
    }
}

/// The lines of a function's body.
pub(super) fn body_span(function: &Function) -> Option<Span> {
    let preamble = function.preamble.iter().filter_map(|line| line.origin.span());
    let ends = function.blocks().next().into_iter().chain(function.blocks().last());
    cover(preamble.chain(ends.filter_map(|block| block_span(function, block))))
}

/// The lines of a block, with its header.
pub(super) fn block_span(function: &Function, block: BlockId) -> Option<Span> {
    let last = function.lines_in(block).last().map(|line| line.origin);
    cover([function[block].line.origin].into_iter().chain(last).filter_map(Origin::span))
}

fn cover(spans: impl Iterator<Item = Span>) -> Option<Span> {
    spans.reduce(|first, next| Span::new(first.start(), next.end()))
}

/// Whether a cursor at `offset` is in `span` or just behind it.
pub(super) fn touches(span: Span, offset: usize) -> bool {
    (span.start()..=span.end()).contains(&offset)
}

/// As the protocol demands, a position past the end of its line stands for that end.
fn offset(text: &str, lines: &LineIndex, position: Position) -> usize {
    let Some(line) = lines.line(position.line) else { return text.len() };
    let content = text[line].trim_end_matches(['\r', '\n']);
    let col = position.character.min(content.len() as u32);
    let narrow = lines.to_utf8(WideEncoding::Utf16, WideLineCol { line: position.line, col });
    usize::from(line.start())
        + content.floor_char_boundary(narrow.map_or(col, |it| it.col) as usize)
}

fn offsets(text: &str, lines: &LineIndex, range: lsp::Range) -> Range<usize> {
    let [start, end] = [range.start, range.end].map(|position| offset(text, lines, position));
    start.min(end)..start.max(end)
}
