//! Where an instruction can go, and what happens on an edge.

use std::ops::Range;

use super::{Lowered, Lowering};
use crate::model::{BlockFlag, BlockId, InstId, Operand};
use crate::target::semantics::Meaning;
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::paths::program::{Action, Control, Operation};
use crate::verify::validate::random::of_text;

impl Lowering<'_, '_> {
    pub(super) fn is_pad(&self, block: BlockId) -> bool {
        self.function[block].header.flags.contains(BlockFlag::LandingPad)
    }

    /// How many instructions of `block` stand above the label at which the unwinder enters it. A funclet
    /// has no such label, and the labels around its own calls come in pairs.
    pub(super) fn above_label(&self, block: BlockId) -> usize {
        if !self.is_pad(block) {
            return 0;
        }
        let all = self.function.instructions_in(block).enumerate();
        let labels = Vec::from_iter(all.filter(|it| self.function[it.1].opcode == "EH_LABEL"));
        if labels.len() % 2 == 1 { labels[0].0 } else { 0 }
    }

    /// The call whose exceptions go to the landing pads of `block`: the last that a label follows.
    pub(super) fn invoke(&self, block: BlockId) -> Option<InstId> {
        self.view.graph().successors(block).iter().find(|&&it| self.is_pad(it))?;
        let all: Vec<_> = self.function.instructions_in(block).collect();
        let label = all.iter().rposition(|&it| self.function[it].opcode == "EH_LABEL");
        let last_call = |among: &[InstId]| {
            among.iter().copied().rfind(|&it| self.view.opcode(it).is(OpcodeFlag::Call))
        };
        label.and_then(|it| last_call(&all[..it])).or_else(|| last_call(&all))
    }

    /// Where the instruction at hand may go, or else the block that it always goes to.
    pub(super) fn control(
        &mut self,
        block: BlockId,
        throws: bool,
        meaning: &Meaning,
    ) -> Lowered<(Control, Option<usize>)> {
        let (graph, opcode) = (self.view.graph(), self.view.opcode(self.id));
        let named = self
            .instruction()
            .operands
            .iter()
            .filter_map(Operand::as_block)
            .filter(|_| self.is_branch());
        let targets = named.map(|it| Some(graph.position(graph.block_numbered(it.number)?)));
        let targets: Vec<_> =
            targets.collect::<Option<_>>().ok_or("names a block that the function lacks")?;
        let successors = || graph.successors(block).iter().copied();
        let (is_last, is_pad) =
            (self.function.next_instruction(self.id).is_none(), |it: &BlockId| self.is_pad(*it));
        let control = match targets[..] {
            // `CATCHRET` also names the entry of its parent funclet.
            [first, ..] if opcode.is(OpcodeFlag::Barrier) => {
                return Ok((Control::Continue, Some(first)));
            }
            [_, ..] => Control::Branch { targets, is_negated: meaning.is_negated },
            [] if throws => {
                Control::Unwind(successors().filter(is_pad).map(|it| graph.position(it)).collect())
            }
            [] if opcode.is(OpcodeFlag::Return)
                && (meaning.predicate.is_some()
                    || is_last && successors().all(|it| is_pad(&it))) =>
            {
                Control::Return
            }
            // The return is an event whether it is taken or not, so going on checks both ways.
            [] if opcode.is(OpcodeFlag::Return) => Control::Continue,
            [] if opcode.is(OpcodeFlag::IndirectBranch) && successors().next().is_some() => {
                self.switch(block)?
            }
            [] => Control::Continue,
        };
        if opcode.is(OpcodeFlag::HasDelaySlot) && self.function.opens_bundle(self.id) {
            return Err("has an instruction in its delay slot");
        }
        Ok((control, None))
    }

    /// An indirect branch goes by a jump table, or else to a block whose address is taken.
    fn switch(&mut self, block: BlockId) -> Lowered<Control> {
        let graph = self.view.graph();
        let mut successors: Vec<_> =
            graph.successors(block).iter().map(|&it| graph.position(it)).collect();
        successors.sort_unstable();
        let fitting =
            self.program.tables.iter().filter(|(_, entries)| {
                entries.iter().all(|it| successors.binary_search(it).is_ok())
            });
        let mut tables: Vec<_> = fitting
            .map(|(&id, entries)| {
                (successors.iter().filter(|it| !entries.contains(it)).count(), id)
            })
            .collect();
        tables.sort_unstable();
        if !tables.is_empty() {
            return Ok(Control::Switch(tables.into_iter().map(|it| it.1).collect()));
        }
        let function = self.function;
        let name = |it: usize| function[graph.blocks()[it]].header.ir_block_address_taken;
        if successors.len() > 1 && successors.iter().any(|&it| name(it).is_none()) {
            self.unfollowed("goes to blocks that nothing tells apart");
        }
        successors.sort_by_cached_key(|&it| format!("{:?}", name(it)));
        let id = u32::MAX - self.program.tables.len() as u32;
        self.program.tables.insert(id, successors);
        Ok(Control::Switch(vec![id]))
    }

    /// Whether the `steps` of `block` can go to each of its successors.
    pub(super) fn reaches_successors(
        &self,
        block: BlockId,
        steps: Range<usize>,
        next: Option<BlockId>,
    ) -> bool {
        let (graph, program) = (self.view.graph(), &self.program);
        let goes_to = |to: usize, action: &Action<'_>| match action {
            Action::Jump(target) => *target == to,
            Action::Apply(operation) => match &operation.control {
                Control::Branch { targets, .. } | Control::Unwind(targets) => targets.contains(&to),
                // A switch keeps the successors of entries that were dropped.
                Control::Switch(_) => true,
                Control::Continue | Control::Predicate { .. } | Control::Return => false,
            },
            _ => false,
        };
        let is_reached = |&it: &BlockId| {
            Some(it) == next
                || program.steps[steps.clone()]
                    .iter()
                    .rev()
                    .any(|step| goes_to(graph.position(it), &step.action))
        };
        // An edge to a landing pad outlives a call that has been moved to another block.
        let mut others = graph.successors(block).iter().filter(|&&it| !self.is_pad(it));
        others.all(is_reached)
    }

    /// The PHIs of `to` read all at once, and the unwinder fills its registers.
    pub(super) fn edge(&mut self, from: BlockId, to: BlockId) -> Lowered {
        let (function, number) = (self.function, self.function[from].header.number);
        let mut copies = Vec::new();
        self.scratch = self.program.variables_end;
        self.widths = Default::default();
        for id in function.instructions_in(to).take_while(|&it| function[it].is_phi()) {
            self.id = id;
            let is_from = |it: &Operand| it.as_block().is_some_and(|it| it.number == number);
            let operand = function[id].operands.iter().position(is_from).filter(|&it| it > 0);
            let value = self.read(
                operand.ok_or("has no value for one of its block's predecessors")? - 1,
                None,
            )?;
            copies.push((id, self.set_aside(value)));
        }
        for (id, value) in copies {
            self.id = id;
            self.destination(0, None)?.into_iter().for_each(|place| self.copy(value, &place.part));
        }
        if self.is_pad(to) {
            self.id =
                function.instructions_in(to).find(|&it| !function[it].is_phi()).unwrap_or(self.id);
            let (storage, machine) = (self.storage, self.view.machine());
            let registers =
                storage.target.exception_registers().iter().filter_map(|it| machine.register(it));
            let outputs = registers
                .flat_map(|it| storage.cells_within(it))
                .map(|it| (it, it.start.into()))
                .collect();
            self.push(Action::Apply(Box::new(Operation {
                name: of_text("unwinder"),
                outputs,
                is_understood: true,
                ..Operation::default()
            })));
        }
        Ok(())
    }
}
