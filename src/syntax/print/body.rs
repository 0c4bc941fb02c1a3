//! A body in llc's layout: the order of its lines, their indentation, and where blank ones go.

use super::Printer;
use crate::model::layout::{Comment, Line};
use crate::model::{Block, BodyItem, Function};

/// The indentation of the lines of a body.
#[derive(Clone, Copy)]
pub(super) struct Indents {
    /// That of block headers and blank lines, and the least that YAML allows.
    pub header: usize,
    /// That of instructions.
    pub statement: usize,
}

impl Indents {
    pub(super) fn of(self, line: &Line<BodyItem>, in_bundle: bool) -> usize {
        let is_member = in_bundle && line.value() != Some(&BodyItem::BundleEnd);
        self.statement + if is_member { 2 } else { 0 }
    }
}

pub(super) fn is_list(line: &Line<BodyItem>) -> bool {
    matches!(line.value(), Some(BodyItem::Successors | BodyItem::LiveIns))
}

pub(super) fn is_in_bundle_after(line: &Line<BodyItem>, was: bool) -> bool {
    match line.value() {
        Some(BodyItem::Statement(statement)) => statement.opens_bundle || statement.is_bundled,
        Some(BodyItem::BundleEnd) => false,
        _ => was,
    }
}

impl Printer<'_> {
    pub(super) fn body(&mut self, function: &Function, indent: usize) {
        let indents = Indents { header: indent, statement: indent + 2 };
        if self.reuses {
            self.reused_body(function, indents);
        } else {
            self.respelt_body(function, indents);
        }
    }

    fn respelt_body(&mut self, function: &Function, indents: Indents) {
        for line in function.preamble.iter().skip_while(|line| line.is_blank()) {
            self.layout_line(line, ';', indents.header, indents.header);
        }
        let mut lines = Vec::new();
        for id in function.blocks() {
            lines.clear();
            lines.extend(function.lines_in(id));
            let is_last = function.next_block(id).is_none();
            let (own, introduction) =
                lines.split_at(if is_last { lines.len() } else { start_of_introduction(&lines) });
            self.respelt_block(&function[id], own, indents);
            self.owes_blank_line = !is_last;
            for line in introduction {
                self.layout_line(line, ';', indents.header, indents.header);
            }
        }
    }

    fn respelt_block(&mut self, block: &Block, lines: &[&Line<BodyItem>], indents: Indents) {
        self.pay_blank_line(indents.header);
        self.header_line(block, indents.header);
        // Both lists go where the first of them stood, in llc's order.
        let (above, below) =
            lines.split_at(lines.iter().position(|line| is_list(line)).unwrap_or(0));
        for line in above.iter().filter(|line| !line.is_blank()) {
            self.layout_line(line, ';', indents.statement, indents.header);
        }
        let remark = |item| {
            let of_list =
                below.iter().filter(|line| line.remark().is_some() && line.value() == Some(&item));
            of_list.fold(None, |joined, line| Comment::join(joined, ';', line.remark().cloned()))
        };
        let start = self.out.len();
        self.successors_line(block, indents.statement, remark(BodyItem::Successors).as_ref());
        self.live_ins_line(block, indents.statement, remark(BodyItem::LiveIns).as_ref());
        let has_lists = self.out.len() > start;
        self.owes_blank_line = has_lists;

        let (start, mut in_bundle) = (self.out.len(), false);
        for line in below.iter().filter(|line| !is_list(line)).skip_while(|line| line.is_blank()) {
            self.respelt_line(line, indents.of(line, in_bundle), indents.header);
            in_bundle = is_in_bundle_after(line, in_bundle);
        }
        if has_lists && self.out.len() == start && self.dialect.major() <= 18 {
            self.blank_line(indents.header);
        }
    }

    pub(super) fn respelt_line(
        &mut self,
        line: &Line<BodyItem>,
        indent: usize,
        blank_indent: usize,
    ) {
        let Some(item) = line.value() else {
            return self.layout_line(line, ';', indent, blank_indent);
        };
        self.pay_blank_line(blank_indent);
        self.start_line(indent);
        match item {
            BodyItem::Statement(statement) => {
                self.instruction(&statement.instruction);
                if statement.opens_bundle {
                    self.push(" {");
                }
            }
            _ => self.push("}"),
        }
        self.end_line(';', line.remark());
    }
}

/// Where the comments start that are set off from their own block and touch the next one's header.
fn start_of_introduction(lines: &[&Line<BodyItem>]) -> usize {
    let start = lines.iter().rposition(|line| line.comment().is_none());
    start.filter(|&blank| lines[blank].is_blank()).map_or(lines.len(), |blank| blank + 1)
}
