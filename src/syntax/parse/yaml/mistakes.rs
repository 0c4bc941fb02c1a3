//! Wording a mistake, and going on after it.

use super::{Content, Reader};
use crate::Diagnostic;
use crate::model::Span;
use crate::model::layout::{Item, Line};
use crate::support::diagnostic::quote;
use crate::syntax::parse::line::skip_spaces;
use crate::syntax::parse::line_end;

const YAML: &str = "yaml";

impl<'t> Reader<'t> {
    /// Keeps a bad member as text, with the lines nested under it.
    pub(super) fn recover<T>(
        &mut self,
        member: Content,
        column: usize,
        mut error: Diagnostic,
    ) -> Line<T> {
        self.at = line_end(self.text, member.at);
        let belongs =
            |next: &Content| next.column > column || self.text[next.at..].starts_with([']', '}']);
        while let Some(nested) = self.next_content().filter(belongs) {
            self.at = line_end(self.text, nested.at);
        }
        if error.span().start() >= self.at {
            let opening =
                self.text[member.at..self.at].find(['{', '[']).map(|offset| member.at + offset);
            error = opening.map_or(error, |opening| self.never_closed(opening));
        }
        self.errors.push(error);
        self.remark = None;
        let (start, end) = (member.line_start, self.at);
        Line::parsed(Item::Error(self.text[start..end].into()), start, end)
    }

    pub(super) fn word_at(&self, at: usize) -> &'t str {
        self.text[at..].split([' ', '\t', '\r', '\n']).next().unwrap_or_default()
    }

    pub(super) fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(YAML, Span::new(at, at + self.word_at(at).len()), message)
    }

    pub(in crate::syntax::parse) fn unexpected(&self, at: usize, expected: &str) -> Diagnostic {
        let at = skip_spaces(self.text, at);
        let found = match self.word_at(at) {
            "" => "the end of the line".to_owned(),
            word => quote(word),
        };
        self.error(at, format!("expected {expected}, found {found}"))
            .with_label(format!("expected {expected}"))
    }

    pub(super) fn never_closed(&self, opening: usize) -> Diagnostic {
        let span = Span::new(opening, opening + 1);
        Diagnostic::error(
            YAML,
            span,
            format!("this `{}` is never closed", &self.text[span.range()]),
        )
    }
}
