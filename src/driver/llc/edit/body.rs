//! Differences in blocks and instructions. A block is known by its number.

use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::{self, Origin, Region};
use super::script::{BlockStep, Edge, InstructionStep};
use super::{Draft, HIGHEST_ID, Refusal, checked_alignment, place, refuse};
use crate::model::{
    Block, BlockHeader, Clause, Entry, Function, InstId, Instruction, InstructionFlag,
    MemorySource, Metadata, OperandKind,
};

impl Draft {
    pub(super) fn compare_bodies(
        &mut self,
        before: &Function,
        after: &Function,
    ) -> Result<(), Refusal> {
        check_blocks(before, after)?;
        let mut old_blocks = FxHashMap::default();
        let mut count = 0;
        for block in before.blocks() {
            let start = count;
            count += before.instructions_in(block).count();
            old_blocks.insert(before[block].header.number, (&before[block], start..count));
        }
        self.edit.old_instructions = count;

        let mut regions = Vec::<Region>::new();
        for block in after.blocks() {
            let start = regions.last().map_or(0, |region| region.new.end);
            let end = start + after.instructions_in(block).count();
            match (old_blocks.get(&after[block].header.number), regions.last_mut()) {
                (Some((_, old)), _) => regions.push(Region { old: old.clone(), new: start..end }),
                (None, Some(region)) => region.new.end = end,
                (None, None) => unreachable!("the entry block is an old one"),
            }
        }
        let old_ids: Vec<_> = before.instructions().collect();
        let old: Vec<_> = old_ids.iter().map(|&id| &before[id]).collect();
        let new: Vec<_> = after.instructions().map(|id| &after[id]).collect();
        let mut origins = matching::origins(&old, &new, &regions).into_iter();

        let mut old_order = before.blocks().map(|block| before[block].header.number).peekable();
        for block in after.blocks() {
            let was = old_blocks.get(&after[block].header.number);
            let mut step = self.block_step(was.map(|(block, _)| *block), &after[block])?;
            let mut expected = was.map_or(0..0, |(_, range)| range.clone());
            for (id, origin) in after.instructions_in(block).zip(&mut origins) {
                let next = instruction_step(&old, after, id, origin);
                let is_as_it_was = expected.next().is_some_and(|index| {
                    origin == Origin::Kept(index)
                        && before.is_bundled(old_ids[index]) == next.bundled
                });
                if !is_as_it_was {
                    self.note_difference(next.at.or(step.at));
                }
                step.instructions.push(next);
            }
            if old_order.next_if_eq(&step.number).is_none() || !expected.is_empty() {
                self.note_difference(step.at);
            }
            self.edit.blocks.push(step);
        }
        if old_order.next().is_some() {
            self.note_difference(self.edit.blocks.last().and_then(|last| last.at));
        }
        Ok(())
    }

    /// All of a block but its instructions.
    fn block_step(&mut self, before: Option<&Block>, after: &Block) -> Result<BlockStep, Refusal> {
        let (at, header) = (place(after.header.span()), &after.header);
        let alignment = checked_alignment(at, header.align.unwrap_or(1))?;
        let guess_successors = after.successors.is_none();
        let mut step =
            BlockStep { at, number: header.number, guess_successors, ..BlockStep::default() };
        let Some(before) = before else {
            step.header = Some(header.to_string());
            step.successors = edges(after);
            step.live_ins = (!after.live_ins.is_empty()).then(|| live_ins(after));
            return Ok(step);
        };

        let BlockHeader { align, call_frame_size, .. } = before.header;
        if before.header != (BlockHeader { align, call_frame_size, ..header.clone() }) {
            return refuse(
                at,
                format!(
                    "of a block's label, only `align` and `call-frame-size` can be edited; it was `{}`. \
                 A new block needs a number that the function does not have",
                    before.header
                ),
            );
        }
        step.alignment = (header.align != align).then_some(alignment);
        step.call_frame_size = (header.call_frame_size != call_frame_size)
            .then(|| header.call_frame_size.unwrap_or(0));
        step.successors = edges(after).filter(|_| edges(after) != edges(before));
        step.live_ins = (after.live_ins != before.live_ins).then(|| live_ins(after));
        if before.header != *header || edges(before) != edges(after) || step.live_ins.is_some() {
            self.note_difference(at);
        }
        Ok(step)
    }
}

fn check_blocks(before: &Function, after: &Function) -> Result<(), Refusal> {
    let mut seen = FxHashSet::default();
    for block in after.blocks() {
        let (at, number) = (place(after[block].header.span()), after[block].header.number);
        if number > HIGHEST_ID {
            return refuse(at, format!("a block's number is at most {HIGHEST_ID}"));
        }
        if !seen.insert(number) {
            return refuse(at, format!("there are two blocks bb.{number}"));
        }
        for entry in after.entries(block) {
            if let Entry::Error(text, span) = entry {
                return refuse(place(span), format!("`{}` is not an instruction", text.trim()));
            }
        }
    }
    let [old, new] = [before, after].map(|it| it.blocks().next().map(|block| &it[block].header));
    if old.map(|header| header.number) != new.map(|header| header.number) {
        let at = place(new.and_then(BlockHeader::span).or(after.span()));
        return refuse(at, "the entry block must stay, and stay first");
    }
    Ok(())
}

fn edges(block: &Block) -> Option<Vec<Edge>> {
    let successors = block.successors.as_ref()?.iter();
    Some(successors.map(|to| Edge { block: to.block.number, weight: to.probability }).collect())
}

fn live_ins(block: &Block) -> String {
    let registers = block.live_ins.iter().map(|live_in| match live_in.lanes {
        Some(lanes) => format!("${}:{lanes:#018x}", live_in.register),
        None => format!("${}", live_in.register),
    });
    format!("liveins: {}", registers.collect::<Vec<_>>().join(", "))
}

fn instruction_step(
    old: &[&Instruction],
    after: &Function,
    id: InstId,
    origin: Origin,
) -> InstructionStep {
    let instruction = &after[id];
    let (at, bundled) = (place(instruction.span()), after.is_bundled(id));
    let step = InstructionStep { at, bundled, ..InstructionStep::default() };
    match origin {
        Origin::Kept(was) => InstructionStep { old: Some(was), ..step },
        Origin::Moved(was) => InstructionStep { old: Some(was), moved: true, ..step },
        Origin::Changed(was) => {
            let keeps_memory = old[was].memory == instruction.memory;
            with_text(InstructionStep { old: Some(was), keeps_memory, ..step }, instruction.clone())
        }
        Origin::New => with_text(step, instruction.clone()),
    }
}

/// llc prints things that it cannot read, so the text leaves them out or the step carries them.
fn with_text(mut step: InstructionStep, mut instruction: Instruction) -> InstructionStep {
    step.no_merge = instruction.flags.contains(InstructionFlag::NoMerge);
    instruction.flags.remove(InstructionFlag::NoMerge);
    instruction.clauses.retain(|clause| match *clause {
        Clause::Mmra(Metadata::Node(node)) => step.mmra.replace(node).is_some(),
        _ => true,
    });
    if step.keeps_memory {
        instruction.memory.clear();
    }
    for operand in &mut instruction.operands {
        if let OperandKind::Stack(object) = &mut operand.kind {
            object.name = None;
        }
    }
    for access in &mut instruction.memory {
        if let Some(MemorySource::StackObject(object)) = &mut access.source {
            object.name = None;
        }
    }
    InstructionStep { text: Some(instruction.to_string()), ..step }
}
