//! One version of a function, lowered, with all that a run of it needs.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::case::{Case, Key};
use super::world::{MAX_ALLOCA_BYTES, StackObject, World};
use crate::execute::frame::FrameState;
use crate::execute::image::Image;
use crate::execute::op::{Fault, Kind, Mark, Op, Shape, Slice};
use crate::execute::processor::Processor;
use crate::execute::program::{Program, Purpose};
use crate::execute::thread::{Event, Thread};
use crate::execute::word::{Word, mask};
use crate::model::{
    Function, InstId, Instruction, InstructionFlag, IrName, Name, Operand, OperandKind,
    StackObjectKind, Symbol,
};

/// The room between the first version's stack objects, so that none starts where another ends.
const GAP: u64 = 48;
/// Stands for the operation that gives the arguments.
pub(super) const ENTRY: u32 = u32::MAX;

pub(super) struct Version<'a> {
    pub function: &'a Function,
    pub is_generic: bool,
    pub program: Program<'a>,
    pub thread: Thread,
    pub world: World<'a>,
    /// The bits of the registers that have a value on entry.
    pub arguments: Vec<Slice>,
    /// The stack objects, as they are on entry. It is empty where their addresses are not known.
    objects: Vec<StackObject>,
    /// For each edge, whether a run that does nothing undefined could take it, as far as the graph shows.
    pub is_goal: Vec<bool>,
}

impl<'a> Version<'a> {
    pub(super) fn new(
        function: &'a Function,
        processor: &'a Processor<'a>,
        image: &'a Image<'a>,
        purpose: Purpose,
    ) -> Self {
        let mut program = Program::new(processor, image, None, purpose);
        program.add_function(function);
        let (mut world, mut thread) =
            (World::new(&program, purpose == Purpose::Reference), Thread::default());
        thread.gap = if world.is_reference { GAP } else { 0 };
        world.red_zone = (program.bodies[0].frame.state == FrameState::LaidOut)
            .then(|| processor.isa.red_zone(processor.machine, function));
        let objects = stack_objects(&program, function, world.space.stack_top, thread.gap);
        Self {
            arguments: arguments(&program, function),
            is_goal: goals(&program, function),
            is_generic: is_generic(function),
            function,
            program,
            thread,
            world,
            objects,
        }
    }

    pub(super) fn state(&self) -> FrameState {
        self.program.bodies[0].frame.state
    }

    /// How many steps it takes to start a run.
    pub(super) fn overhead(&self) -> u64 {
        20 + self.program.slots.words.len() as u64 / 32
    }

    /// Starts a run on `case`, with these `arguments`.
    pub(super) fn start(
        &mut self,
        case: Case,
        arguments: &[Slice],
        max_steps: u64,
        is_traced: bool,
    ) -> Result<(), Fault> {
        self.world.reset(case, max_steps, is_traced);
        self.world.objects.clone_from(&self.objects);
        self.thread.reset(&self.program, self.world.space.stack_top);
        arguments.iter().for_each(|&slice| self.supply(slice, ENTRY));
        self.thread.start(&self.program, 0, &mut self.world)?;
        let (frame, entry) = (&self.program.bodies[0].frame, self.stack_pointer());
        if frame.objects.iter().any(|it| it.kind == StackObjectKind::VariableSized) {
            let lowest =
                entry.saturating_sub(frame.info.stack_size.saturating_add(MAX_ALLOCA_BYTES));
            self.world.stack_bounds = Some(lowest..=entry);
        }
        Ok(())
    }

    pub(super) fn resume(&mut self) -> Result<Event, Fault> {
        self.thread.resume(&mut self.program, &mut self.world)
    }

    /// Fills a register from the input. The rest of its word is undefined, and the input has that too.
    pub(super) fn supply(&mut self, Slice { slot, shift, bits }: Slice, op: u32) {
        let (world, processor) = (&mut self.world, self.program.processor);
        let (key, own) = (Key::Register { calls: world.calls, slot }, mask(bits.into()) << shift);
        let shape = match u32::from(bits) == processor.convention.pointer_bits {
            _ if processor.float_words.contains(&slot) => Shape::Float,
            true => world.shape_at(site(op, slot), Shape::Integer),
            false => Shape::Integer,
        };
        world.case.read(key, own, shape, &world.space);
        let all = processor.word_mask(slot);
        let value = world.case.read(key, all, Shape::Integer, &world.space) & all;
        self.thread.cpu.slots[slot as usize] =
            Word { bits: value, undefined: all & !own, poison: 0 };
        world.trace.supply_register(slot, key, (value, world.is_address(value)), site(op, slot));
    }

    pub(super) fn stack_pointer(&self) -> u64 {
        self.thread.get(self.program.processor.stack_pointer).bits
    }

    /// Where the call `site`, which is being made, has its arguments on the stack.
    pub(super) fn outgoing(&self, site: usize) -> Range<u64> {
        let Range { start, end } = self.thread.outgoing(&self.program, site);
        if self.program.calls[site].is_tail {
            return start + self.program.processor.return_address_bytes()
                ..self.world.space.stack.end;
        }
        let above = self.world.objects.iter().map(|it| it.range.start).filter(|&it| it >= start);
        start..above.fold(end, u64::min)
    }

    /// The instruction that is running.
    pub(super) fn instruction(&self) -> Option<InstId> {
        self.program.origins[self.thread.place(&self.program)]
    }

    /// The instruction of a record. That of a library routine has none.
    pub(super) fn instruction_of(&self, record: u32) -> Option<InstId> {
        let record = self.world.trace.records.get(record as usize).filter(|_| record != 0)?;
        self.program.origins.get(record.op as usize).copied().flatten()
    }

    /// The edge that the operations from `start` on take, once they have copied the inputs of PHIs.
    pub(super) fn edge_at(&self, start: u32) -> usize {
        let edge =
            |op: &Op| if let Kind::Edge(index) = op.kind { Some(index as usize) } else { None };
        self.program.ops[start as usize..]
            .iter()
            .find_map(edge)
            .expect("a label of a table is that of an edge")
    }

    /// The numbers of the blocks that the last run has entered.
    pub(super) fn path(&self) -> Vec<u32> {
        self.world
            .edges
            .iter()
            .map(|&it| self.function[self.program.edges[it as usize].to].header.number)
            .collect()
    }
}

/// Whether instruction selection has yet to finish.
pub(super) fn is_generic(function: &Function) -> bool {
    function.instructions().any(|id| function[id].opcode.starts_with("G_"))
}

/// The name of the global or the external symbol that `operand` is.
pub(super) fn symbol_name(operand: &Operand) -> Option<Name> {
    match operand.kind {
        OperandKind::Symbol {
            symbol: Symbol::Global(IrName::Named(it)) | Symbol::External(it),
            ..
        } => Some(it),
        _ => None,
    }
}

/// Each argument is a site of its own.
fn site(op: u32, slot: u32) -> u32 {
    if op == ENTRY { ENTRY - slot } else { op }
}

/// The entry's live-ins or, where a test lists none, every register that the code mentions.
fn arguments(program: &Program<'_>, function: &Function) -> Vec<Slice> {
    let (processor, entry) = (program.processor, function.blocks().next());
    let listed = entry
        .into_iter()
        .flat_map(|it| &function[it].live_ins)
        .filter_map(|it| processor.named(&it.register));
    let mut slices = Vec::from_iter(listed.flatten().flat_map(|it| it.slices()));
    if slices.is_empty() && !function.has_property("tracksRegLiveness") {
        slices.extend(
            program.bodies[0]
                .mentioned
                .iter()
                .map(|&slot| Slice::low(slot, processor.word_mask(slot).count_ones())),
        );
    }
    let threads = processor.each_named(processor.convention.thread_pointers);
    let fixed = FxHashSet::from_iter(
        threads
            .chain([processor.stack_pointer])
            .chain(processor.link_register)
            .chain(processor.isa.presets().iter().map(|it| it.0))
            .flat_map(|it| it.slices())
            .map(|it| it.slot),
    );
    slices.retain(|it| !fixed.contains(&it.slot) && it.bits > 0);
    slices.sort_by_key(|it| (it.slot, std::cmp::Reverse(it.bits)));
    slices.dedup_by_key(|it| it.slot);
    slices
}

fn stack_objects(
    program: &Program<'_>,
    function: &Function,
    top: u64,
    gap: u64,
) -> Vec<StackObject> {
    let (body, mut addresses) = (&program.bodies[0], Vec::new());
    // Win32 and `-mstack-alignment` promise less than the convention, so the prologue is asked too.
    let realigns = |it: &Instruction| {
        it.flags.contains(InstructionFlag::FrameSetup) && it.opcode.starts_with("AND")
    };
    let is_realigned = body.frame.info.max_alignment > program.processor.convention.stack_alignment
        || function.instructions().any(|id| realigns(&function[id]));
    match body.frame.state {
        FrameState::Abstract => {
            _ = body.frame.lay_out(top, gap, |_, address| addresses.push(address))
        }
        FrameState::LaidOut if !is_realigned => {
            addresses.extend(body.frame.objects.iter().map(|it| top.wrapping_add_signed(it.offset)))
        }
        _ => {}
    }
    let starts =
        program.ops.iter().filter(|it| it.kind == Kind::Mark(Mark::Lifetime { starts: true }));
    let started = FxHashSet::from_iter(starts.map(|it| it.inputs[0].slot as usize));
    let objects = body.frame.objects.iter().zip(addresses).enumerate();
    let object =
        |(index, (object, address)): (usize, (&crate::model::StackObject, u64))| StackObject {
            range: if object.kind == StackObjectKind::VariableSized {
                0..0
            } else {
                address..address.saturating_add(object.size)
            },
            is_spill_slot: object.kind == StackObjectKind::SpillSlot,
            is_dead: started.contains(&(body.locals.start + index)),
            has_escaped: false,
        };
    objects.map(object).collect()
}

fn goals(program: &Program<'_>, function: &Function) -> Vec<bool> {
    let mut leaving = vec![Vec::new(); function.block_index_limit()];
    program
        .edges
        .iter()
        .filter_map(|it| Some((it.from?, it.to)))
        .for_each(|(from, to)| leaving[from.index() as usize].push(to));
    let (mut is_reached, mut work) =
        (vec![false; leaving.len()], Vec::from_iter(function.blocks().next()));
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut is_reached[block.index() as usize], true) {
            work.extend(&leaving[block.index() as usize]);
        }
    }
    let is_dead_end = |start: u32| {
        program.ops[start as usize].kind == Kind::Require(Fault::Unreachable)
            && program.ops[start as usize].inputs[0].bits == 0
    };
    // Only a store past the end of an object leads there.
    let fails_guard = |block| {
        let mut operands = function.instructions_in(block).flat_map(|id| &function[id].operands);
        operands.any(|it| symbol_name(it).is_some_and(|it| it.starts_with("__stack_chk_fail")))
    };
    program
        .edges
        .iter()
        .map(|it| {
            it.from.is_none_or(|it| is_reached[it.index() as usize])
                && !is_dead_end(it.start)
                && !fails_guard(it.to)
        })
        .collect()
}
