//! A file as miette reads it to draw excerpts.

use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use crate::Diagnostic;
use crate::model::Span;

/// An excerpt of a longer line, or of more lines, would hide the message.
const MAX_COLUMNS: usize = 1000;
const MAX_LINES: usize = 200;

/// miette joins the excerpts of two labels that are no further apart than the lines that it read
/// to reach the first.
const LINES_READ_BEFORE: usize = 20;

/// miette's own sources are searched from their start for each label.
pub(super) struct Excerpts {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Excerpts {
    pub(super) fn new(name: &str, text: &str) -> Self {
        // Spaces hide a byte-order mark, and move no offset.
        let text = " ".repeat(crate::support::text::bom_length(text))
            + crate::support::text::without_bom(text);
        let after_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(after_ends).collect();
        Self { name: name.to_owned(), text, line_starts }
    }

    pub(super) fn can_show(text: &str, diagnostic: &Diagnostic) -> bool {
        let fits = |span: Span| {
            let Some(inside) = text.get(span.range()) else { return false };
            let before = text[..span.start()].rsplit('\n').take(2);
            let after = text[span.end()..].split('\n').take(2);
            let mut lines = before.chain(inside.split('\n')).chain(after).enumerate();
            lines.all(|(index, line)| index < MAX_LINES && line.len() <= MAX_COLUMNS)
        };
        fits(diagnostic.span()) && diagnostic.related().all(|(span, _)| fits(span))
    }
}

impl SourceCode for Excerpts {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let line = self.line_starts.partition_point(|&start| start <= span.offset());
        let skipped_lines = line.saturating_sub(LINES_READ_BEFORE + lines_before);
        let skipped = self.line_starts[skipped_lines];
        let within = (span.offset() - skipped, span.len()).into();
        let found = self.text[skipped..].read_span(&within, lines_before, lines_after)?;
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            found.data(),
            (found.span().offset() + skipped, found.span().len()).into(),
            found.line() + skipped_lines,
            found.column(),
            found.line_count(),
        )))
    }
}
