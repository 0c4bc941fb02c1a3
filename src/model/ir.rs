//! The LLVM IR document, which stays text.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::layout::DocumentMarkers;
use super::{IrItem, Origin, Span, ir_index};
use crate::support::excerpt::Excerpt;

/// The module of LLVM IR that the functions were compiled from.
#[derive(Clone, Debug)]
pub struct Ir {
    /// The lines as written, so that they need no second copy to be printed losslessly.
    pub(crate) indented: Excerpt,
    pub(crate) indent: usize,
    pub(crate) fences: DocumentMarkers,
    pub(crate) origin: Origin,
    index: OnceLock<Vec<IrItem>>,
}

impl Ir {
    /// The document with this IR.
    pub fn new(text: &str) -> Self {
        let mut ir =
            Self::written(Excerpt::default(), 2, DocumentMarkers::both(), Origin::default());
        ir.set_text(text);
        ir
    }

    pub(crate) fn written(
        indented: Excerpt,
        indent: usize,
        fences: DocumentMarkers,
        origin: Origin,
    ) -> Self {
        Self { indented, indent, fences, origin, index: OnceLock::new() }
    }

    /// Its lines, without YAML's indentation or the blank lines at either end.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines_in(&self.indented)
    }

    /// Its [`lines`](Self::lines), given the text that it stands for.
    pub(crate) fn lines_in<'a>(&self, indented: &'a str) -> impl Iterator<Item = &'a str> {
        let text = indented.trim_ascii_start();
        let content = text.trim_ascii_end().len();
        let end = text[content..].find('\n').map_or(text.len(), |at| content + at);
        let mut start = 0;
        // `str::lines` takes twice as long.
        let breaks =
            memchr::memchr_iter(b'\n', &text.as_bytes()[..end]).chain((end > 0).then_some(end));
        breaks.map(move |at| self.dedent(&text[std::mem::replace(&mut start, at + 1)..at]))
    }

    /// The IR, as `llvm-as` would read it.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(self.indented.len());
        self.lines().for_each(|line| text.extend([line, "\n"]));
        text
    }

    /// Replaces the IR. Lines that it had before keep their spelling.
    pub fn set_text(&mut self, text: &str) {
        let old = &self.indented;
        let spellings: FxHashMap<_, _> =
            old.split_inclusive('\n').rev().map(|line| (self.dedent(line), line)).collect();
        let newline = crate::support::text::newline(old);
        let mut new = String::with_capacity(old.len());
        let lines = text.trim_ascii().lines();
        for line in lines.flat_map(|line| line.trim_end_matches('\r').split('\r')) {
            match spellings.get(line).filter(|spelling| spelling.ends_with('\n')) {
                Some(spelling) => new.push_str(spelling),
                None => new.extend([&" ".repeat(self.indent), line, newline]),
            }
        }
        let closing_blanks = old[old.trim_ascii_end().len()..].split_once('\n');
        new.push_str(closing_blanks.map_or("", |(_, blanks)| blanks));
        (self.indented, self.index) = (new.into(), OnceLock::new());
    }

    /// Its functions, globals, types and metadata, with their places in [`text`](Self::text).
    pub fn items(&self) -> Vec<IrItem> {
        ir_index::items(&self.text())
    }

    /// The same, with their places in the lines as written. They are found once, for all rules.
    pub(crate) fn indented_items(&self) -> &[IrItem] {
        self.index.get_or_init(|| ir_index::items(&self.indented))
    }

    /// The value of `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.setting("target triple")
    }

    /// The value of `target datalayout`.
    pub(crate) fn data_layout(&self) -> Option<&str> {
        self.setting("target datalayout")
    }

    /// The value of the string attribute `key` at each place that has it, or `""` if it has none.
    ///
    /// Every `check` asks, so this spares it the lexing that [`items`](Self::items) needs.
    pub(crate) fn attribute_values(&self, key: &str) -> impl Iterator<Item = &str> + use<'_> {
        let quoted = format!("\"{key}\"");
        let places = Vec::from_iter(memchr::memmem::find_iter(self.indented.as_bytes(), &quoted));
        places.into_iter().map(move |at| {
            let value = self.indented[at + quoted.len()..].strip_prefix("=\"");
            value.and_then(|it| it.split('"').next()).unwrap_or_default()
        })
    }

    fn setting(&self, words: &str) -> Option<&str> {
        memchr::memmem::find_iter(self.indented.as_bytes(), words).find_map(|at| {
            let (before, after) = self.indented.split_at(at);
            let starts_line =
                matches!(before.trim_end_matches([' ', '\t']).as_bytes(), [] | [.., b'\n']);
            starts_line.then(|| after.lines().next()?.split('"').nth(1))?
        })
    }

    /// Where its lines were parsed from.
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }

    /// Where each of its [`lines`](Self::lines) was parsed from, as long as it is unedited.
    pub(crate) fn line_spans(&self) -> Vec<Span> {
        let Some(whole) = self.span() else { return Vec::new() };
        let text = self.indented.trim_ascii_start();
        let mut start = whole.start() + self.indented.len() - text.len();
        let span = |line: &str| {
            let content = start + line.len() - line.trim_start_matches(' ').len();
            start += line.len();
            Span::new(content, content + line.trim_ascii().len())
        };
        text.split_inclusive('\n').map(span).collect()
    }

    #[inline]
    fn dedent<'a>(&self, line: &'a str) -> &'a str {
        let indent = line.bytes().take(self.indent).take_while(|&byte| byte == b' ').count();
        line[indent..].trim_end_matches(['\r', '\n'])
    }
}

impl PartialEq for Ir {
    fn eq(&self, other: &Self) -> bool {
        (self.indent, &*self.indented) == (other.indent, &*other.indented)
            || self.lines().map(str::trim_ascii_end).eq(other.lines().map(str::trim_ascii_end))
    }
}
