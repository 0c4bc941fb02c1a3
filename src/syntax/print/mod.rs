//! Model to text. There is one printer, which either respells everything or reuses source text.
//!
//! Source text is reused only while it still parses to the item's value. There are no dirty flags
//! to go wrong, and an edit that is undone gets its spelling back.

mod block;
mod body;
mod display;
mod document;
mod format;
mod instruction;
mod memory;
mod names;
mod operand;
mod reuse;
mod scalar;
mod yaml;

use std::borrow::Cow;
use std::convert::Infallible;

pub use format::format;
pub(crate) use format::format_sparingly;

use crate::model::layout::{Comment, Item, Line};
use crate::model::name::PADDING;
use crate::model::{Document, Function, LlvmVersion, Module, Name, Origin, Span};
use crate::support::text::{bom_length, is_crlf};
use crate::syntax::parse::returns::{restore_returns, with_line_feeds};
use crate::syntax::parse::{OddStackNames, skip_void};

impl Module {
    /// Prints it from the model alone, in the layout of its [`dialect`](Self::dialect).
    ///
    /// For a file that llc wrote, this gives llc's bytes. Comments and bad lines are kept.
    pub fn to_canonical(&self) -> String {
        let mut printer = Printer::respelling(self.dialect);
        printer.out.reserve(self.source().map_or(0, str::len) + PADDING.len());
        printer.module(self);
        printer.out
    }

    /// What `to_string` gives, without its second copy.
    pub(crate) fn to_lossless(&self) -> String {
        let print = |printer: &mut Printer| {
            printer.module(self);
            Ok::<_, Infallible>(())
        };
        let Ok(text) = self.print_reusing(print);
        text
    }

    /// Edits, prints and frees one function after another, and returns the module's new text.
    pub(crate) fn rewrite<E>(
        &mut self,
        mut edit: impl FnMut(&mut Function) -> Result<(), E>,
    ) -> Result<String, E> {
        let lines = std::mem::take(&mut self.lines);
        self.print_reusing(|printer| {
            let mut is_open = false;
            for mut line in lines {
                if let Some(function) = line.value_mut().and_then(Document::as_function_mut) {
                    if let Cow::Owned(whole) = function.load() {
                        *function = whole;
                    }
                    edit(function)?;
                }
                is_open = printer.module_line(&line, is_open);
            }
            Ok(())
        })
    }

    fn print_reusing<E>(
        &self,
        print: impl FnOnce(&mut Printer) -> Result<(), E>,
    ) -> Result<String, E> {
        let source = self.source().unwrap_or_default();
        let fed = with_line_feeds(source);
        let mut printer = Printer::reusing(Some(&fed), self.dialect);
        printer.out.reserve(source.len() + source.len() / 16 + PADDING.len());
        printer.push(&source[..bom_length(source)]);
        print(&mut printer)?;
        Ok(match &fed {
            Cow::Borrowed(_) => printer.out,
            Cow::Owned(fed) => restore_returns(printer.out, fed, source),
        })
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

/// A point in the output to go back to.
#[derive(Clone, Copy)]
struct Mark {
    length: usize,
    reused_up_to: Option<usize>,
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
        Self { reuses: true, source, is_crlf: is_crlf(source), ..Self::respelling(dialect) }
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    fn number(&mut self, number: impl itoa::Integer) {
        // For so few bytes, this is quicker than a call of `memcpy`. The mask shows the compiler
        // that each is one byte of UTF-8.
        for digit in itoa::Buffer::new().format(number).bytes() {
            self.out.push(char::from(digit & 0x7f));
        }
    }

    /// Prints the first `length` bytes of `padded`. A copy of a fixed size needs no `memcpy`.
    #[inline(always)]
    fn push_padded(&mut self, padded: &str, length: usize) {
        let end = self.out.len() + length;
        match padded.get(..PADDING.len()).filter(|_| length <= PADDING.len()) {
            Some(fixed) => {
                self.push(fixed);
                self.out.truncate(end);
            }
            None => self.push(&padded[..length]),
        }
    }

    #[inline(always)]
    fn push_name(&mut self, name: Name) {
        self.push_padded(name.padded(), name.len());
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

    #[inline(always)]
    fn spaces(&mut self, count: usize) {
        match count <= PADDING.len() {
            true => self.push_padded(PADDING, count),
            false => self.out.extend(std::iter::repeat_n(' ', count)),
        }
    }

    #[inline(always)]
    fn is_at_line_start(&self) -> bool {
        self.out.as_bytes().last() == Some(&b'\n') || self.out.len() == bom_length(&self.out)
    }

    /// Ends the line, if the last one printed had no line break of its own.
    #[inline(always)]
    fn start_line(&mut self, indent: usize) {
        if !self.is_at_line_start() {
            self.line_break();
        }
        self.reused_up_to = None;
        self.spaces(indent);
    }

    #[inline(always)]
    fn end_line(&mut self, sigil: char, remark: Option<&Comment>) {
        if let Some(remark) = remark {
            self.remark(sigil, remark);
        }
        self.line_break();
    }

    fn remark(&mut self, sigil: char, remark: &Comment) {
        // llc's lexer refuses a `;` after `*/`, but not a comma after the last operand.
        if self.out.ends_with("*/") {
            self.push(",");
        }
        if !self.out.ends_with(' ') {
            self.push(" ");
        }
        self.comment(sigil, remark);
    }

    #[inline]
    fn line_break(&mut self) {
        if self.is_crlf {
            self.out.push('\r');
        }
        self.out.push('\n');
    }

    fn comment(&mut self, sigil: char, comment: &Comment) {
        if comment.is_in_stars() {
            self.out.extend(["/*", comment.as_str(), " */"]);
        } else {
            self.out.push(sigil);
            self.push(comment.as_str());
        }
    }

    /// The text that an item was parsed from. It may mean something else by now.
    #[inline(always)]
    fn old_text(&self, origin: Origin) -> Option<(Span, &'a str)> {
        let span = origin.span().filter(|_| self.reuses)?;
        Some((span, self.source.get(span.range())?))
    }

    fn mark(&self) -> Mark {
        Mark { length: self.out.len(), reused_up_to: self.reused_up_to }
    }

    /// Whether an item has old text, and that is not what has been printed since `mark`.
    ///
    /// Most lines are spelt as the printer spells them, and so need not be parsed again.
    #[inline(always)]
    fn has_changed_spelling(&mut self, mark: Mark, origin: Origin) -> bool {
        let Some((span, text)) = self.old_text(origin) else { return false };
        let is_same = text.as_bytes() == &self.out.as_bytes()[mark.length..];
        if is_same {
            self.reused_up_to = Some(span.end());
        }
        !is_same
    }

    fn rewind(&mut self, mark: Mark) {
        self.out.truncate(mark.length);
        self.reused_up_to = mark.reused_up_to;
    }

    fn starts_source_line(&self, span: Span) -> bool {
        span.start() == bom_length(self.source) || self.source[..span.start()].ends_with('\n')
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
    fn layout_line<T>(&mut self, line: &Line<T>, sigil: char, indent: usize, blank_indent: usize) {
        let content = |text: &'a str| text[skip_void(text, 0)..].trim_ascii();
        let still_means = |text: &'a str| match line.item() {
            Item::Comment(comment) => content(text).strip_prefix(sigil) == Some(comment.as_str()),
            Item::Error(kept) => text == &**kept,
            _ => content(text).is_empty(),
        };
        match (self.old_text(line.origin), line.item()) {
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
