//! Text that was damaged on its way from a web page, a mail or a terminal.
//!
//! One cause, such as a code fence, can break every line, so one message replaces all the parser's
//! errors. Only a text with errors is examined. Of several causes the outermost is named first, and
//! the next shows once that is fixed.

mod notes;
mod spaces;
mod wrappers;

use super::body_key::is_label;
use crate::model::Span;
use crate::support::text::{bom_length, common_ends};
use crate::{Diagnostic, Fix, FixKind};

/// The code of every error given here.
pub(crate) const PASTED: &str = "pasted";

/// Replaces `errors` by their cause, if that is one of pasting.
pub(crate) fn name_cause(text: &str, errors: &mut Vec<Diagnostic>) {
    if errors.is_empty() || text.len() > super::MAX_TEXT_BYTES {
        return;
    }
    let pasted = Pasted::new(text, errors);
    let causes = [
        wrappers::dump,
        wrappers::ir_alone,
        wrappers::quotation,
        wrappers::fence,
        spaces::odd_characters,
        spaces::margin,
        notes::notes,
        wrappers::body_alone,
        spaces::tabs,
        spaces::lost_indentation,
    ];
    if let Some(error) = causes.into_iter().find_map(|cause| cause(&pasted)) {
        *errors = vec![error];
    }
}

/// The damage that keeps `text` from being MIR, if it is meant to be and `check --fix` can mend it.
pub(crate) fn damage(text: &str) -> Option<Diagnostic> {
    super::parse(text).errors.pop().filter(|error| error.code() == PASTED && error.fix().is_some())
}

struct Pasted<'t> {
    text: &'t str,
    lines: Vec<Line<'t>>,
    error_count: usize,
}

#[derive(Clone, Copy)]
struct Line<'t> {
    start: usize,
    /// With its indentation and its line end.
    whole: &'t str,
    has_error: bool,
}

impl<'t> Pasted<'t> {
    fn new(text: &'t str, errors: &[Diagnostic]) -> Self {
        let mut end = bom_length(text);
        let lines = text[end..].split_inclusive('\n').map(|whole| {
            end += whole.len();
            Line { start: end - whole.len(), whole, has_error: false }
        });
        let mut lines = Vec::from_iter(lines);
        for error in errors {
            let above = lines.partition_point(|line| line.start <= error.span().start());
            lines[..above].last_mut().into_iter().for_each(|line| line.has_error = true);
        }
        Self { text, lines, error_count: errors.len() }
    }

    /// The lines that are not blank.
    fn filled(&self) -> impl DoubleEndedIterator<Item = &Line<'t>> + Clone {
        self.lines.iter().filter(|line| !line.content().is_empty())
    }

    /// The text that `write` makes of each line in turn.
    fn rewrite(&self, mut write: impl FnMut(&mut String, &Line<'t>)) -> String {
        let mut mended = self.text[..bom_length(self.text)].to_owned();
        self.lines.iter().for_each(|line| write(&mut mended, line));
        mended
    }

    /// The error at `span`, with the fix that does `remedy` and so gives the text `mended`.
    fn error(&self, span: Span, message: &str, remedy: &str, mended: &str) -> Option<Diagnostic> {
        let (head, tail) = common_ends(self.text, mended);
        let changed = Span::new(head, self.text.len() - tail);
        let fix =
            Fix::new(FixKind::Certain, remedy).replace(changed, &mended[head..mended.len() - tail]);
        let help = format!("`mirkit check --fix` can {remedy}");
        Some(Diagnostic::error(PASTED, span, message).with_help(help).with_fix(fix))
    }
}

impl<'t> Line<'t> {
    fn content(&self) -> &'t str {
        self.whole.trim_ascii()
    }

    fn indentation(&self) -> &'t str {
        &self.whole[..self.whole.len() - self.whole.trim_start_matches([' ', '\t']).len()]
    }

    /// The line from its first character that is no indentation.
    fn rest(&self) -> &'t str {
        &self.whole[self.indentation().len()..]
    }

    fn content_span(&self) -> Span {
        let start = self.start + self.whole.len() - self.whole.trim_ascii_start().len();
        Span::new(start, start + self.content().len())
    }

    fn indentation_span(&self) -> Span {
        Span::new(self.start, self.start + self.indentation().len())
    }
}

fn is_marker(content: &str) -> bool {
    matches!(content, "---" | "..." | "--- |")
}

/// Whether a line is of a kind that hardly anything but MIR has.
fn is_mir(content: &str) -> bool {
    let is_block = is_label(content) && content.contains(':');
    // In IR, these could be labels.
    let value = content.strip_prefix("name:").or(content.strip_prefix("body:"));
    let is_key = value.is_some_and(|value| !value.is_empty() && !value.trim().starts_with(';'));
    is_block || is_key || content == "--- |"
}
