//! The rows of a body: block headers, edges, live-ins and instructions.

use super::row::{Row, Text};
use super::rows::Packer;
use super::scope::Scope;
use crate::model::weights::{self, Edge};
use crate::model::yaml::Collection;
use crate::model::{
    BlockFlag, BlockHeader, BlockId, BlockRef, Entity, Function, IrName, Successor,
};
use crate::support::sort;
use crate::target::successors;

/// A row for each line of the function that did not parse.
pub(super) fn unparsed_rows(function: &Function) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut collections: Vec<&Collection> = vec![&function.properties.0];
    while let Some(collection) = collections.pop() {
        rows.extend(collection.lines.iter().filter_map(Row::of_error));
        collections.extend(collection.members().filter_map(|member| member.value.collection()));
    }
    rows.extend(function.preamble.iter().filter_map(Row::of_error));
    for block in function.blocks() {
        rows.extend(Row::of_error(&function[block].line));
        rows.extend(function.lines_in(block).filter_map(Row::of_error));
    }
    rows
}

impl Scope<'_> {
    pub(super) fn push_body_rows(&self, rows: &mut Packer<'_>) {
        let function = self.function;
        rows.reserve(function.instruction_index_limit() + 2 * function.blocks().count());
        for block in function.blocks() {
            rows.push(self.header_row(&function[block].header));
            rows.extend(self.successors_row(block));
            rows.extend(self.live_ins_row(block));
            for id in function.instructions_in(block) {
                rows.push(self.instruction_row(id));
            }
        }
    }

    fn header_row(&self, header: &BlockHeader) -> Row {
        let mut meant = BlockHeader::new(0);
        if !self.side.bodies_only {
            meant = BlockHeader { number: 0, ..header.clone() };
            meant.name = header.name.map(|label| label.name().into());
            if let Some(IrName::Named(name)) = header.ir_block {
                (meant.name, meant.ir_block) = (Some(name.into()), None);
            }
            if meant.flags.contains(BlockFlag::AddressTaken) {
                self.side.symbols().block_addresses.split_flag(self.name, &mut meant);
            }
            meant.align = header.align.filter(|&align| align > 1);
            meant.call_frame_size = header.call_frame_size.filter(|&size| size != 0);
            if let Some(id) = &mut meant.unique_id {
                id.clone = id.clone.filter(|&clone| clone != 0);
            }
        }
        let mut text = Text::default();
        text.push_as(format_args!("  {header}"), &meant.to_string());
        text.entities.push(Entity::Block(header.number).into());
        text.into_row(header.span())
    }

    fn successors_row(&self, block: BlockId) -> Option<Row> {
        let found = successors::effective(self.function, block, self.side.tables);
        if found.edges.is_empty() {
            return None;
        }
        let listed = self.function[block].successors.as_ref();
        let once = if listed.is_some() { found.edges } else { reread(&found.edges) };
        let mut text = Text::of("    successors:");
        for (index, edge) in once.iter().enumerate() {
            text.push(if index == 0 { " " } else { ", " });
            let shown = format_args!("%bb.{}({:#010x})", edge.block, edge.probability);
            text.push_entity(shown, Entity::Block(edge.block));
        }
        if !found.is_certain {
            text.push(" ; a guess: the target's tables would tell if the block falls through");
        }
        let weights = |edges: &[Edge]| edges.iter().map(|edge| edge.probability).collect();
        let probabilities = Some(Box::new([weights(&once), weights(&reread(&once))]));
        let span = listed.and_then(|listed| listed.first()?.span());
        Some(Row { probabilities, ..text.into_row(span) })
    }

    fn live_ins_row(&self, block: BlockId) -> Option<Row> {
        let live_ins = &self.function[block].live_ins;
        let first = live_ins.first().filter(|_| !self.side.bodies_only)?;
        let spelt =
            live_ins.iter().map(|live_in| match live_in.lanes.filter(|&it| it != u64::MAX) {
                Some(lanes) => format!("${}:0x{lanes:016X}", live_in.register),
                None => format!("${}", live_in.register),
            });
        let mut spelt: Vec<_> = spelt.collect();
        let mut text = Text::of("    liveins: ");
        let shown = spelt.join(", ");
        sort::ascending(&mut spelt);
        spelt.dedup();
        text.push_as(shown, &spelt.join(","));
        Some(text.into_row(first.span()))
    }
}

/// The edges once llc has printed them and read them back.
fn reread(edges: &[Edge]) -> Vec<Edge> {
    let printed = |edge: &Edge| Successor {
        probability: Some(edge.probability),
        ..Successor::new(BlockRef::new(edge.block))
    };
    weights::scaled(&edges.iter().map(printed).collect::<Vec<_>>())
}
