//! A block's header and its two lists.

use super::Printer;
use crate::model::layout::{Comment, Item};
use crate::model::name::{is_name, is_word};
use crate::model::{Block, BlockFlag, BlockHeader, BlockSection, IrName, Keyword, Successor};
use crate::syntax::parse::line::{Content, LineReader};

impl Printer<'_> {
    pub(super) fn header_line(&mut self, block: &Block, indent: usize) {
        if matches!(block.line.item(), Item::Error(_)) {
            return self.layout_line(&block.line, ';', indent, 0);
        }
        self.start_line(indent);
        self.header(&block.header, block.line.remark().is_none());
        self.end_line(';', block.line.remark());
    }

    /// An odd name stays without quotes only if it reads back, which it cannot before a comment.
    pub(super) fn header(&mut self, header: &BlockHeader, ends_line: bool) {
        let start = self.out.len();
        let reads_back = |out: &str| {
            LineReader::new(out, &[]).read(start).is_ok_and(|line| {
                line.end == out.len()
                    && matches!(&line.content, Content::Header(read) if read == header)
            })
        };
        if ends_line && header.name.is_some_and(|name| name.lacks_quotes()) {
            self.header_with(header, true);
            if reads_back(&self.out) {
                return;
            }
            self.out.truncate(start);
        }
        self.header_with(header, false);
        // `bb.1.x (cold):` would read as a block named `x (cold)`.
        if let Some(name) = header.unknown_attributes.and(header.name)
            && is_name(&name.name())
            && !reads_back(&self.out)
        {
            let at = start + format!("bb.{}.", header.number).len();
            self.out.replace_range(at..at + name.name().len(), &format!("\"{}\"", name.name()));
        }
    }

    fn header_with(&mut self, header: &BlockHeader, is_name_bare: bool) {
        self.push("bb.");
        self.number(header.number);
        self.label_suffix(header.name, is_name_bare);

        let start = self.out.len();
        let attribute = |printer: &mut Self, words: &str| {
            printer.push(if printer.out.len() == start { " (" } else { ", " });
            printer.push(words);
        };
        if let Some(block) = header.ir_block {
            attribute(self, "");
            self.ir_block_attribute(block);
        }
        let comes_early = |flag: &BlockFlag| {
            matches!(flag, BlockFlag::AddressTaken | BlockFlag::MachineBlockAddressTaken)
        };
        header.flags.iter().filter(comes_early).for_each(|flag| attribute(self, flag.keyword()));
        if let Some(block) = header.ir_block_address_taken {
            attribute(self, "ir-block-address-taken ");
            match (block, header.name) {
                // The block's own name is spelt here as it is after the number.
                (IrName::Named(name), Some(own))
                    if name == own.name() && (is_name_bare || is_word(&name)) =>
                {
                    self.out.extend(["%ir-block.", &name]);
                }
                _ => self.ir_block_attribute(block),
            }
        }
        header
            .flags
            .iter()
            .filter(|flag| !comes_early(flag))
            .for_each(|flag| attribute(self, flag.keyword()));
        if let Some(align) = header.align {
            attribute(self, "align ");
            self.number(align);
        }
        if let Some(section) = header.section {
            attribute(self, "bbsections ");
            match section {
                BlockSection::Exception => self.push("Exception"),
                BlockSection::Cold => self.push("Cold"),
                BlockSection::Numbered(number) => self.number(number),
            }
        }
        if let Some(id) = header.unique_id {
            attribute(self, "bb_id ");
            self.separated(" ", [id.base].into_iter().chain(id.clone), Self::number);
        }
        if let Some(size) = header.call_frame_size {
            attribute(self, "call-frame-size ");
            self.number(size);
        }
        header.unknown_attributes().for_each(|words| attribute(self, words));
        self.push(if self.out.len() == start { ":" } else { "):" });
    }

    fn ir_block_attribute(&mut self, block: IrName) {
        match block {
            IrName::Bad => self.push("<ir-block badref>"),
            _ => self.ir_name("%ir-block.", block),
        }
    }

    pub(super) fn successors_line(
        &mut self,
        block: &Block,
        indent: usize,
        remark: Option<&Comment>,
    ) {
        let Some(successors) = &block.successors else { return };
        self.start_line(indent);
        let has_space = !successors.is_empty() || self.dialect.major() <= 18;
        self.push(if has_space { "successors: " } else { "successors:" });
        self.separated(", ", successors, Self::successor);
        self.end_line(';', remark);
    }

    pub(super) fn successor(&mut self, successor: &Successor) {
        self.block_ref(successor.block);
        if let Some(probability) = successor.probability {
            self.push("(0x");
            let digit = |place: u32| char::from_digit(probability >> (4 * place) & 0xf, 16);
            self.out.extend((0..8).rev().filter_map(digit));
            self.push(")");
        }
    }

    pub(super) fn live_ins_line(&mut self, block: &Block, indent: usize, remark: Option<&Comment>) {
        if block.live_ins.is_empty() && remark.is_none() {
            return;
        }
        self.start_line(indent);
        self.push("liveins: ");
        self.separated(", ", &block.live_ins, |printer, live_in| {
            printer.physical(live_in.register);
            if let Some(lanes) = live_in.lanes {
                printer.push(&format!(":0x{lanes:016X}"));
            }
        });
        self.end_line(';', remark);
    }
}
