//! The documents of a file, and the lines between them.

use super::Printer;
use crate::model::layout::{Item, Line};
use crate::model::{Document, Function, Ir, Module};
use crate::support::text::is_crlf;
use crate::syntax::parse::document::{opens_ir, reread_function};
use crate::syntax::parse::odd_stack_names;

/// Whether respelling makes nothing of `line` but, at most, a blank line.
pub(super) fn is_blank_between_documents(line: &Line<Document>) -> bool {
    matches!(line.item(), Item::Blank | Item::Marker) && line.remark().is_none()
}

impl<'a> Printer<'a> {
    pub(super) fn module(&mut self, module: &Module) {
        let mut is_open = false;
        let drops_blanks = !self.reuses;
        for line in
            module.lines.iter().skip_while(|line| drops_blanks && is_blank_between_documents(line))
        {
            is_open = self.module_line(line, is_open);
        }
    }

    /// `is_open` and the result say whether the last function still lacks its `...`.
    pub(super) fn module_line(&mut self, line: &Line<Document>, is_open: bool) -> bool {
        match line.item() {
            Item::Value(Document::Ir(ir)) => {
                self.ir(ir);
                false
            }
            Item::Value(Document::Function(function)) => {
                self.pay_blank_line(0);
                self.function(&function.load(), is_open);
                function.fences.end.is_none()
            }
            Item::Value(Document::Verbatim(text)) => {
                self.pay_blank_line(0);
                match self.old_text(line.origin) {
                    Some((span, _)) => self.reuse(span, 0),
                    None => {
                        self.start_line(0);
                        self.push(text);
                    }
                }
                false
            }
            Item::Marker => {
                match (self.old_text(line.origin), line.remark()) {
                    (Some((span, _)), _) => self.reuse(span, 0),
                    (None, Some(remark)) => {
                        self.layout_line(&Line::<()>::new(Item::Comment(remark.clone())), '#', 0, 0)
                    }
                    (None, None) => {}
                }
                false
            }
            Item::Comment(_) | Item::Blank | Item::Error(_) => {
                self.layout_line(line, '#', 0, 0);
                is_open && !matches!(line.item(), Item::Error(_))
            }
        }
    }

    /// Prints a `---` or `...` line. One that the source lacks is printed only if `is_needed`.
    fn fence(&mut self, fence: Option<&Line<()>>, marker: &str, is_needed: bool) {
        let old = fence.and_then(|line| self.old_text(line.origin));
        let is_same_marker = |text: &str| match opens_ir(text) {
            true => opens_ir(marker),
            false => text.starts_with(marker),
        };
        match (fence, old) {
            (Some(line), _) if matches!(line.item(), Item::Error(_)) => {
                self.layout_line(line, '#', 0, 0)
            }
            (_, Some((span, text))) if is_same_marker(text) => self.reuse(span, 0),
            (None, _) if self.reuses && !is_needed => {}
            _ => {
                // Until LLVM 20, an empty line follows the IR and each body.
                if marker == "..." && self.dialect.major() <= 20 {
                    self.blank_line(0);
                }
                self.start_line(0);
                self.push(marker);
                self.end_line('#', fence.and_then(|line| line.remark()));
            }
        }
        self.owes_blank_line = false;
    }

    fn ir(&mut self, ir: &Ir) {
        self.open_ir(ir);
        if self.reuses && ir.span().is_some() {
            if !ir.indented.is_empty() {
                self.start_line(0);
                self.push(&ir.indented);
            }
        } else {
            ir.lines().for_each(|line| self.ir_line(line));
        }
        self.close_ir(ir);
    }

    pub(super) fn open_ir(&mut self, ir: &Ir) {
        self.pay_blank_line(0);
        self.fence(ir.fences.start.as_ref(), "--- |", true);
    }

    #[inline]
    pub(super) fn ir_line(&mut self, line: &str) {
        self.push("  ");
        self.push(line);
        self.line_break();
    }

    pub(super) fn close_ir(&mut self, ir: &Ir) {
        self.fence(ir.fences.end.as_ref(), "...", false);
    }

    /// A function from another file keeps its spelling, but not that file's line endings.
    pub(super) fn function(&mut self, function: &Function, follows_open_document: bool) {
        let start = self.out.len();
        self.function_as_spelt(function, follows_open_document);
        if self.reuses && function.source.reusable().is_some_and(|it| is_crlf(it) != self.is_crlf) {
            let text = self.out.split_off(start).replace("\r\n", "\n");
            self.push(&if self.is_crlf { text.replace('\n', "\r\n") } else { text });
        }
    }

    /// Prints with a printer that knows this function's source and stack objects.
    fn function_as_spelt(&mut self, function: &Function, follows_open_document: bool) {
        if self.reuses && function.source.is_kept_whole {
            return self.whole_function(function, follows_open_document);
        }
        let mut printer = Printer {
            out: std::mem::take(&mut self.out),
            source: function.source.reusable().unwrap_or_default(),
            odd_stack_names: &odd_stack_names(function),
            reused_up_to: None,
            ..*self
        };
        printer.fence(function.fences.start.as_ref(), "---", follows_open_document);
        printer.function_keys(function);
        printer.fence(function.fences.end.as_ref(), "...", false);
        (self.out, self.reused_up_to) = (printer.out, None);
    }

    /// Prints all of the function's old text if that still means it, and else none.
    fn whole_function(&mut self, function: &Function, follows_open_document: bool) {
        let respell = |function: &Function| {
            let mut printer =
                Printer { is_crlf: self.is_crlf, ..Printer::respelling(self.dialect) };
            printer.function(function, false);
            printer.out
        };
        let source = function.source.reusable().unwrap_or_default();
        let (new, old) = (respell(function), reread_function(source, function));
        match old.filter(|old| respell(old) == new).zip(function.span()) {
            Some((old, span)) => {
                self.fence(None, "---", follows_open_document && old.fences.start.is_none());
                self.start_line(0);
                self.push(&source[span.range()]);
            }
            None => {
                self.start_line(0);
                self.push(&new);
            }
        }
    }
}
