//! A body in which every line that still means its item keeps its text.

use super::Printer;
use super::body::{Indents, is_in_bundle_after, is_list};
use crate::model::layout::{Item, Line};
use crate::model::{Block, BlockId, BodyItem, Function, Origin, Span, Statement};
use crate::syntax::parse::line::{BodyLine, Content, LineReader};

impl Printer<'_> {
    pub(super) fn reused_body(&mut self, function: &Function, mut indents: Indents) {
        let start = self.out.len();
        for line in &function.preamble {
            self.reused_line(line, indents.header, indents.header);
        }
        let mut follows_new_block = false;
        for (position, id) in function.blocks().enumerate() {
            let is_new = self.old_text(function[id].line.origin).is_none();
            let ends_blank =
                || self.out.lines().next_back().is_some_and(|line| line.trim_ascii().is_empty());
            if position > 0 && (is_new || follows_new_block) && !ends_blank() {
                self.blank_line(indents.header);
            }
            self.reused_block(function, id, &mut indents);
            follows_new_block = is_new;
        }
        self.align_first_line(start, indents.header);
    }

    fn reused_block(&mut self, function: &Function, id: BlockId, indents: &mut Indents) {
        let block = &function[id];
        let header_indent = self.old_indent(block.line.origin).unwrap_or(0).max(indents.header);
        let mark = self.mark();
        self.header_line(block, header_indent);
        if self.has_changed_spelling(mark, block.line.origin)
            && let Some((span, old)) = self.reread_line(block.line.origin)
            && matches!(&old.content, Content::Header(header) if *header == block.header)
        {
            self.rewind(mark);
            self.reuse(span, header_indent);
        }

        let lines = function.lines_in(id);
        let first_indent = lines
            .clone()
            .filter(|line| line.value().is_some())
            .find_map(|line| self.old_indent(line.origin));
        indents.statement = first_indent.unwrap_or(indents.statement).max(indents.header);
        let mut lists = Lists::new(
            self,
            block,
            lines.clone().take_while(|line| !matches!(line.value(), Some(BodyItem::Statement(_)))),
        );
        lists.print_new(self, block, indents.statement);

        let mut in_bundle = false;
        for line in lines {
            let indent = self
                .old_indent(line.origin)
                .unwrap_or(indents.of(line, in_bundle))
                .max(indents.header);
            if is_list(line) {
                lists.print(self, block, line, indent);
            } else {
                if std::mem::take(&mut lists.wants_blank_line) && !line.is_blank() {
                    self.blank_line(indents.header);
                }
                self.reused_line(line, indent, indents.header);
            }
            in_bundle = is_in_bundle_after(line, in_bundle);
        }
    }

    fn reused_line(&mut self, line: &Line<BodyItem>, indent: usize, blank_indent: usize) {
        let mark = self.mark();
        self.respelt_line(line, indent, blank_indent);
        if !self.has_changed_spelling(mark, line.origin) {
            return;
        }
        let Some((span, old)) = self.reread_line(line.origin) else { return };
        let still_means = match (line.item(), old.content) {
            (Item::Comment(comment), Content::Empty) => old.remark.as_ref() == Some(comment),
            (Item::Value(BodyItem::BundleEnd), Content::BundleEnd) => {
                old.remark.as_ref() == line.remark()
            }
            (
                Item::Value(BodyItem::Statement(Statement { instruction, opens_bundle, .. })),
                Content::Instruction { instruction: was, opens_bundle: opened },
            ) => (instruction, *opens_bundle, line.remark()) == (&was, opened, old.remark.as_ref()),
            _ => false,
        };
        if still_means {
            self.rewind(mark);
            self.reuse(span, indent);
        }
    }

    fn reread_line(&self, origin: Origin) -> Option<(Span, BodyLine)> {
        let (span, _) = self.old_text(origin)?;
        let line =
            LineReader::new(&self.source[..span.end()], self.odd_stack_names).read(span.start());
        Some((span, line.ok()?))
    }

    fn old_indent(&self, origin: Origin) -> Option<usize> {
        let (_, text) = self.old_text(origin).filter(|&(span, _)| self.starts_source_line(span))?;
        Some(text.bytes().take_while(|&byte| byte == b' ').count())
    }

    /// YAML takes the body's indentation from its first line, which an edit may have removed.
    fn align_first_line(&mut self, body_start: usize, indent: usize) {
        let body = &self.out[body_start..];
        let Some(first) = body.find(|c| !matches!(c, ' ' | '\t' | '\r' | '\n')) else { return };
        let line_start = body_start + body[..first].rfind('\n').map_or(0, |newline| newline + 1);
        let spaces = self.out[line_start..].bytes().take_while(|&byte| byte == b' ').count();
        if spaces > indent {
            self.out.drain(line_start..line_start + spaces - indent);
        }
    }
}

/// What to do with a block's old `successors:` and `liveins:` lines. Several may make one list.
struct Lists {
    successors: ReusePlan,
    live_ins: ReusePlan,
    /// The block had no list before, so the blank line after the lists is new too.
    wants_blank_line: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ReusePlan {
    /// The old lines still add up to the list.
    Reuse,
    /// The first old line gives way to the whole list.
    Respell,
    /// There is no old line.
    Add,
    Done,
}

impl Lists {
    fn new<'l>(
        printer: &Printer,
        block: &Block,
        lines: impl Iterator<Item = &'l Line<BodyItem>>,
    ) -> Self {
        let (mut successors, mut live_ins) = (None::<Vec<_>>, None::<Vec<_>>);
        for line in lines.filter(|line| is_list(line)) {
            match printer.reread_line(line.origin).map(|(_, old)| old.content) {
                Some(Content::Successors(edges)) => {
                    crate::model::weights::append(successors.get_or_insert_default(), edges)
                }
                Some(Content::LiveIns(registers)) => {
                    live_ins.get_or_insert_default().extend(registers)
                }
                _ => {}
            }
        }
        let plan = |had_line, is_same| match (had_line, is_same) {
            (false, _) => ReusePlan::Add,
            (true, true) => ReusePlan::Reuse,
            (true, false) => ReusePlan::Respell,
        };
        Self {
            successors: plan(successors.is_some(), successors == block.successors),
            live_ins: plan(live_ins.is_some(), live_ins.as_ref() == Some(&block.live_ins)),
            wants_blank_line: false,
        }
    }

    fn print_new(&mut self, printer: &mut Printer, block: &Block, indent: usize) {
        let start = printer.out.len();
        if self.successors == ReusePlan::Add {
            printer.successors_line(block, indent, None);
        }
        if self.live_ins == ReusePlan::Add && self.successors == ReusePlan::Add {
            printer.live_ins_line(block, indent, None);
            self.wants_blank_line = printer.out.len() > start;
        }
    }

    fn print(
        &mut self,
        printer: &mut Printer,
        block: &Block,
        line: &Line<BodyItem>,
        indent: usize,
    ) {
        let is_successors = line.value() == Some(&BodyItem::Successors);
        let plan = if is_successors { &mut self.successors } else { &mut self.live_ins };
        match (*plan, line.origin.span()) {
            (ReusePlan::Reuse, Some(span)) => printer.reuse(span, indent),
            (ReusePlan::Respell, _) => {
                let print =
                    if is_successors { Printer::successors_line } else { Printer::live_ins_line };
                print(printer, block, indent, line.remark());
                *plan = ReusePlan::Done;
            }
            _ => {}
        }
        if is_successors && self.successors != ReusePlan::Add && self.live_ins == ReusePlan::Add {
            printer.live_ins_line(block, indent, None);
            self.live_ins = ReusePlan::Done;
        }
    }
}
