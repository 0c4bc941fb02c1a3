//! What is wrong with a text, and where. Rendering is left to miette, at the edge.

mod fix;
mod suggest;

use std::fmt;

pub use fix::{Edit, Fix, FixKind};
pub(crate) use suggest::{closest, did_you_mean};

use super::span::Span;
use super::text::without_bom;

/// A mistake in a file, or a warning about it.
///
/// It implements [`miette::Diagnostic`]: add the source with `miette::Report::with_source_code`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    severity: Severity,
    code: &'static str,
    message: String,
    span: Span,
    label: Option<String>,
    related: Vec<(Span, String)>,
    help: Option<String>,
    fix: Option<Fix>,
}

/// Whether a diagnostic makes a file wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The file is read, but perhaps not as its author meant.
    Warning,
    /// The file is wrong.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

impl Diagnostic {
    pub(crate) fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        let (severity, message, related) = (Severity::Error, message.into(), Vec::new());
        let (label, help, fix) = (None, None, None);
        Self(Box::new(Details { severity, code, message, span, label, related, help, fix }))
    }

    pub(crate) fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        let mut warning = Self::error(code, span, message);
        warning.0.severity = Severity::Warning;
        warning
    }

    /// Offers a fix. Its description is the help, unless there is one already.
    pub(crate) fn with_fix(mut self, fix: impl Into<Option<Fix>>) -> Self {
        self.0.fix = fix.into();
        self.0.help = self.0.help.or_else(|| Some(self.0.fix.as_ref()?.description().to_owned()));
        self
    }

    /// Adds the words that stand under the token.
    pub(crate) fn with_label(mut self, label: impl Into<String>) -> Self {
        self.0.label = Some(label.into());
        self
    }

    /// Points at another place that explains this one.
    pub(crate) fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related.push((span, label.into()));
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Leaves its fix for a person to confirm.
    pub(crate) fn doubt_fix(&mut self) {
        let Details { fix: Some(fix), help, .. } = &mut *self.0 else { return };
        let is_help = help.as_deref() == Some(fix.description());
        fix.doubt();
        if is_help {
            *help = Some(fix.description().to_owned());
        }
    }

    /// Makes one that has no fix refer to another text.
    pub(crate) fn with_spans_moved(mut self, place: impl Fn(Span) -> Span) -> Self {
        self.0.span = place(self.0.span);
        self.0.related.iter_mut().for_each(|(span, _)| *span = place(*span));
        self
    }

    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// A stable name for this kind of mistake, such as `syntax`.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The token at fault.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// Other places that explain the mistake, each with its label.
    pub fn related(&self) -> impl Iterator<Item = (Span, &str)> {
        self.0.related.iter().map(|(span, label)| (*span, label.as_str()))
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The edits that would mend it.
    pub fn fix(&self) -> Option<&Fix> {
        self.0.fix.as_ref()
    }
}

impl miette::Diagnostic for Diagnostic {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(format!("mirkit::{}", self.0.code)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.0.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = miette::LabeledSpan> + '_>> {
        let primary =
            miette::LabeledSpan::new_primary_with_span(self.0.label.clone(), self.0.span.range());
        let related =
            self.0.related.iter().map(|(span, label)| miette::LabeledSpan::at(span.range(), label));
        Some(Box::new(std::iter::once(primary).chain(related)))
    }
}

/// Turns offsets into lines and columns, as messages count them.
pub(crate) struct LineIndex<'a> {
    text: &'a str,
    index: line_index::LineIndex,
}

impl<'a> LineIndex<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, index: line_index::LineIndex::new(text) }
    }

    /// The line of `offset`, from 1.
    pub(crate) fn line(&self, offset: usize) -> usize {
        self.place(offset).line as usize + 1
    }

    /// The line and the column in characters, both from 1.
    pub(crate) fn position(&self, offset: usize) -> (usize, usize) {
        let (place, end) = (self.place(offset), self.text.floor_char_boundary(offset));
        let before = without_bom(&self.text[end - place.col as usize..end]);
        (place.line as usize + 1, before.chars().count() + 1)
    }

    /// Where the line with that number is, without the white space around it.
    pub(crate) fn content(&self, line: usize) -> Option<Span> {
        let range = self.index.line(line.checked_sub(1)?.try_into().ok()?)?;
        let text = &self.text[range];
        let start = usize::from(range.end()) - text.trim_ascii_start().len();
        Some(Span::new(start, start + text.trim_ascii().len()))
    }

    fn place(&self, offset: usize) -> line_index::LineCol {
        self.index.line_col((self.text.floor_char_boundary(offset) as u32).into())
    }
}

/// `text` in backquotes, cut short if it is long.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    let ellipsis = if shown.len() < text.len() { "…" } else { "" };
    let escaped = shown
        .chars()
        .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() });
    format!("`{}{ellipsis}`", escaped.collect::<String>())
}
