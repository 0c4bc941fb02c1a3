//! Model to text. There is one printer, which either respells everything or reuses source text.
//!
//! Source text is reused only while it still parses to the item's value. There are no dirty flags
//! to go wrong, and an edit that is undone gets its spelling back.

mod block;
mod body;
mod display;
mod document;
mod instruction;
mod memory;
mod names;
mod operand;
mod reuse;
mod scalar;
mod yaml;

use rayon::prelude::*;

use crate::Diagnostic;
use crate::model::layout::{Comment, Item, Line};
use crate::model::{LlvmVersion, Module, Origin, Span};
use crate::parse::{self, OddStackNames, PARALLEL_FROM_BYTES};

/// Prints `text` in llc's layout, keeping its comments, keys and meaning.
///
/// This gives what [`parse`](crate::parse()) and [`Module::to_canonical`] give, but holds few
/// functions in memory at a time. Without a `dialect`, it is inferred from the text.
///
/// ```
/// let tidy = mirkit::format("name: f\nbody: |\n bb.0:\n  RET   0 ; done\n", None).unwrap();
/// assert_eq!(tidy, "---\nname:            f\nbody:             |\n  bb.0:\n    RET 0 ; done\n...\n");
/// ```
pub fn format(text: &str, dialect: Option<LlvmVersion>) -> Result<String, Vec<Diagnostic>> {
    parse::check_readable(text).map_err(|error| vec![error])?;
    let sections = parse::document::sections(text);
    let dialect = dialect.unwrap_or_else(|| parse::dialect::infer(text, &sections));
    let format_section = |section: &parse::document::Section| {
        let (lines, errors) = section.parse(text, None);
        (
            lines.into_iter().map(|line| document::Piece::new(line, dialect)).collect::<Vec<_>>(),
            errors,
        )
    };

    let (mut printer, mut errors) = (Printer::respelling(dialect), Vec::new());
    printer.out.reserve(text.len() + text.len() / 16);
    for batch in batches(&sections) {
        let results: Vec<_> = match text.len() < PARALLEL_FROM_BYTES {
            true => batch.iter().map(format_section).collect(),
            false => batch.par_iter().map(format_section).collect(),
        };
        for (pieces, section_errors) in results {
            pieces.into_iter().for_each(|piece| printer.piece(piece));
            errors.extend(section_errors);
        }
    }
    if errors.is_empty() { Ok(printer.out) } else { Err(errors) }
}

/// Runs of sections that keep all cores busy, yet whose output is small beside the whole.
fn batches(
    mut sections: &[parse::document::Section],
) -> impl Iterator<Item = &[parse::document::Section]> {
    const BATCH_BYTES: usize = 2 << 20;
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let last = sections.iter().position(|section| {
            bytes += section.len();
            bytes >= BATCH_BYTES
        });
        let batch = sections.split_off(..last.map_or(sections.len(), |last| last + 1))?;
        (!batch.is_empty()).then_some(batch)
    })
}

impl Module {
    /// Prints it from the model alone, in the layout of its [`dialect`](Self::dialect).
    ///
    /// For a file that llc wrote, this gives llc's bytes. Comments and bad lines are kept.
    pub fn to_canonical(&self) -> String {
        let mut printer = Printer::respelling(self.dialect);
        printer.module(self);
        printer.out
    }

    /// What `to_string` gives, without its second copy.
    pub(crate) fn to_lossless(&self) -> String {
        let mut printer = Printer::reusing(self.source(), self.dialect);
        printer.module(self);
        printer.out
    }
}

struct Printer<'a> {
    out: String,
    dialect: LlvmVersion,
    /// Whether source text, and the placing of blank lines and `---`, are kept.
    reuses: bool,
    /// The text that the spans of the document being printed refer to.
    source: &'a str,
    /// Where in `source` the text that was printed last ends, if that text was reused.
    reused_up_to: Option<usize>,
    is_crlf: bool,
    /// When respelling, blank lines are held back, and one is printed if anything follows.
    owes_blank_line: bool,
    odd_stack_names: OddStackNames<'a>,
}

impl<'a> Printer<'a> {
    fn respelling(dialect: LlvmVersion) -> Self {
        Self {
            out: String::new(),
            dialect,
            reuses: false,
            source: "",
            reused_up_to: None,
            is_crlf: false,
            owes_blank_line: false,
            odd_stack_names: &[],
        }
    }

    fn reusing(source: Option<&'a str>, dialect: LlvmVersion) -> Self {
        let source = source.unwrap_or_default();
        let is_crlf = source.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        Self { reuses: true, source, is_crlf, ..Self::respelling(dialect) }
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.out.push_str(itoa::Buffer::new().format(number));
    }

    /// Prints `items` with `separator` between them.
    #[inline(always)]
    fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.push(separator);
            }
            print(self, item);
        }
    }

    #[inline]
    fn spaces(&mut self, count: usize) {
        (0..count).for_each(|_| self.out.push(' '));
    }

    fn is_at_line_start(&self) -> bool {
        self.out.ends_with('\n') || self.out.len() == parse::bom_length(&self.out)
    }

    /// Ends the line, if the last one printed had no line break of its own.
    fn start_line(&mut self, indent: usize) {
        if !self.is_at_line_start() {
            self.line_break();
        }
        self.reused_up_to = None;
        self.spaces(indent);
    }

    fn end_line(&mut self, sigil: &str, remark: Option<&Comment>) {
        if let Some(remark) = remark {
            // llc's lexer refuses a space between `*/` and `;`.
            if !self.out.ends_with("*/") && !self.out.ends_with(' ') {
                self.push(" ");
            }
            self.comment(sigil, remark);
        }
        self.line_break();
    }

    #[inline]
    fn line_break(&mut self) {
        if self.is_crlf {
            self.out.push('\r');
        }
        self.out.push('\n');
    }

    fn comment(&mut self, sigil: &str, comment: &Comment) {
        let (opening, closing) = if comment.is_in_stars() { ("/*", " */") } else { (sigil, "") };
        self.out.extend([opening, comment.as_str(), closing]);
    }

    /// The text that an item was parsed from. It may mean something else by now.
    fn old_text(&self, origin: Origin) -> Option<(Span, &'a str)> {
        let span = origin.span().filter(|_| self.reuses)?;
        Some((span, self.source.get(span.range())?))
    }

    fn starts_source_line(&self, span: Span) -> bool {
        span.start() == parse::bom_length(self.source)
            || self.source[..span.start()].ends_with('\n')
    }

    /// Prints old text. Part of a line is given `indent` if what preceded it there has gone.
    fn reuse(&mut self, span: Span, indent: usize) {
        let text = &self.source[span.range()];
        if self.reused_up_to == Some(span.start()) {
            self.push(text);
        } else if self.starts_source_line(span) {
            self.start_line(0);
            self.push(text);
        } else {
            self.start_line(indent);
            self.push(text.trim_start_matches([' ', '\t']));
        }
        self.reused_up_to = Some(span.end());
    }

    /// Prints a comment, a blank or a bad line. A blank one is indented by `blank_indent`.
    fn layout_line<T>(&mut self, line: &Line<T>, sigil: &str, indent: usize, blank_indent: usize) {
        let still_means = |text: &str| match &line.item {
            Item::Comment(comment) => {
                text.trim_ascii().strip_prefix(sigil) == Some(comment.as_str())
            }
            Item::Error(kept) => text == &**kept,
            _ => text.trim_ascii().is_empty(),
        };
        match (self.old_text(line.origin), &line.item) {
            (Some((span, text)), _) if still_means(text) => self.reuse(span, indent),
            (_, Item::Comment(comment)) => {
                self.pay_blank_line(blank_indent);
                self.start_line(indent);
                self.comment(sigil, comment);
                self.line_break();
            }
            (_, Item::Error(text)) => {
                self.start_line(0);
                self.push(text);
            }
            _ if self.reuses => self.blank_line(blank_indent),
            _ => self.owes_blank_line = true,
        }
    }

    fn blank_line(&mut self, indent: usize) {
        self.start_line(indent);
        self.line_break();
        self.owes_blank_line = false;
    }

    fn pay_blank_line(&mut self, indent: usize) {
        if self.owes_blank_line {
            self.blank_line(indent);
        }
    }
}
