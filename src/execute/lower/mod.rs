//! From a function's instructions to operations. A function is lowered once and run many times.

mod calls;
mod control;
mod inst;
mod memory;
mod operands;
mod promises;
mod prune;
mod writes;

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use super::frame::Frame;
use super::image::Image;
use super::ir::signature::Signature;
use super::isa::Field;
use super::op::{Fault, Inexact, Kind, Mark};
use super::processor::Processor;
use super::program::{Body, Program, Purpose};
use super::{generic, library};
use crate::model::{BlockFlag, BlockId, Function, InstId, Instruction, IrName, Name};
use crate::target::tables::OpcodeFlag;
use control::Flow;
pub use inst::Inst;
use operands::Operands;
use writes::Writes;

/// What the instructions of one function share while they are lowered.
struct Lowering<'a> {
    processor: &'a Processor<'a>,
    image: &'a Image<'a>,
    purpose: Purpose,
    function: &'a Function,
    frame: Frame,
    emitter: Emitter,
    operands: Operands,
    writes: RefCell<Writes>,
    flow: RefCell<Flow>,
    /// Where each instruction's operations start.
    origins: RefCell<Vec<(usize, Option<InstId>)>>,
    /// The current instruction writes exactly what its meaning says, whatever else it lists as defs.
    spares_defs: Cell<bool>,
    /// What the IR says at the function's calls.
    call_sites: OnceCell<Vec<(Option<IrName>, Signature)>>,
}

impl<'a> Program<'a> {
    /// Lowers `function`, and gives the index of its body. What is not known becomes an operation
    /// that stops a run, so this cannot fail.
    pub(crate) fn add_function(&mut self, function: &'a Function) -> usize {
        let lowering = Lowering::new(self, function, Frame::of(function, self.processor.machine));
        lowering.lower_blocks();
        let is_traced = self.purpose == Purpose::Trace;
        let defs = function
            .instructions()
            .filter(|_| is_traced)
            .map(|id| (id, lowering.inst(id).listed_registers(true)));
        let defs = defs.collect();
        let body = self.add(lowering, Some(function));
        self.bodies[body].defs = defs;
        body
    }

    /// Lowers the library's routine of this name, if it has one.
    pub(super) fn add_routine(&mut self, name: Name, passes_floats: bool) -> Option<usize> {
        let (function, instruction) = (Function::new(name), Instruction::new(name));
        let lowering = Lowering::new(self, &function, Frame::of(&function, self.processor.machine));
        let inst = Inst { lowering: &lowering, instruction: &instruction, id: None };
        if !lowering.attempt(|| library::lower(inst, passes_floats).map(|()| inst.ret(0))) {
            self.slots = lowering.emitter.slots.into_inner();
            return None;
        }
        lowering.finish(inst);
        Some(self.add(lowering, None))
    }

    /// Appends the operations and the sites, with indices in the place of labels.
    fn add(&mut self, lowering: Lowering<'_>, function: Option<&'a Function>) -> usize {
        let Lowering { emitter, operands, flow, origins, frame, .. } = lowering;
        let (mut flow, ops, origins) =
            (flow.into_inner(), emitter.ops.into_inner(), origins.into_inner());
        self.slots = emitter.slots.into_inner();
        let first_op = self.ops.len();
        let (first_call, first_return) = (self.calls.len(), self.returns.len());
        let mut places = vec![0; flow.labels as usize];
        let mut origins = origins.into_iter().peekable();
        let mut origin = None;
        for (index, op) in prune::prune(ops, &flow, self, function) {
            while let Some((_, next)) = origins.next_if(|&(start, _)| start <= index) {
                origin = next;
            }
            match op.kind {
                Kind::Label(label) => places[label as usize] = self.ops.len() as u32,
                _ => {
                    self.ops.push(op);
                    self.origins.push(origin);
                }
            }
        }
        flow.link(self, first_op, &places);

        let calls =
            self.calls[first_call..].iter().flat_map(|it| it.arguments.iter().chain(&it.results));
        let named = calls.chain(self.returns[first_return..].iter().flat_map(|it| &it.results));
        let of_sites = named.flat_map(|it| &it.fields).flat_map(|it| it.slices()).map(|it| it.slot);
        let of_ops = self.ops[first_op..]
            .iter()
            .flat_map(|op| op.inputs.iter().map(|it| it.slot).chain([op.to]));
        let mut is_mentioned = vec![false; self.processor.convention.words as usize];
        of_ops.chain(of_sites).for_each(|slot| {
            is_mentioned.get_mut(slot as usize).into_iter().for_each(|it| *it = true)
        });
        self.bodies.push(Body {
            function,
            ops: first_op..self.ops.len(),
            locals: operands.locals,
            mentioned: (0..)
                .zip(is_mentioned)
                .filter_map(|(slot, is)| is.then_some(slot))
                .collect(),
            frame,
            defs: FxHashMap::default(),
        });
        self.bodies.len() - 1
    }
}

impl<'a> Lowering<'a> {
    /// Takes the program's slots until the body is added.
    fn new<'p: 'a>(program: &mut Program<'p>, function: &'a Function, frame: Frame) -> Self {
        let (processor, image, mut slots) =
            (program.processor, program.image, std::mem::take(&mut program.slots));
        Self {
            operands: Operands::new(function, &frame, processor, &mut slots),
            flow: Flow::new(function, image).into(),
            emitter: Emitter::new(slots),
            purpose: program.purpose,
            writes: RefCell::default(),
            origins: RefCell::default(),
            spares_defs: Cell::default(),
            call_sites: OnceCell::new(),
            processor,
            image,
            function,
            frame,
        }
    }

    fn inst(&self, id: InstId) -> Inst<'_> {
        Inst { lowering: self, instruction: &self.function[id], id: Some(id) }
    }

    /// The operations from here on are those of this instruction.
    fn attribute_to(&self, id: Option<InstId>) {
        self.origins.borrow_mut().push((self.emitter.ops.borrow().len(), id));
    }

    fn lower_blocks(&self) {
        if self.purpose == Purpose::Reference {
            self.assume_arguments();
        }
        let base = self.processor.isa.pending_pic_base(self.function);
        for field in base.and_then(|it| self.fields(it, None)).into_iter().flatten() {
            self.emitter.start_instruction();
            self.write(field.upwards(), self.emitter.number(0, field.upwards().bits));
            self.commit_writes();
        }
        self.enter_function();
        self.function.blocks().for_each(|block| self.lower_block(block));
        self.lower_deferred_edges();
    }

    fn lower_block(&self, block: BlockId) {
        let function = self.function;
        let mut instructions = function.instructions_in(block);
        // The unwinder enters at the label, so what stands above that does not run.
        let label = instructions.clone().position(|id| function[id].opcode == "EH_LABEL");
        label.filter(|_| function[block].is_landing_pad()).map(|at| instructions.nth(at));
        self.start_block(block);
        // Windows calls a funclet on a frame of its own.
        let is_funclet = function[block].header.flags.contains(BlockFlag::EhFuncletEntry);
        if self.flow.borrow().has_bad_line || is_funclet {
            self.stop(Fault::Unknown);
        }
        for id in instructions.filter(|&id| !function[id].is_debug()) {
            self.attribute_to(Some(id));
            self.lower_instruction(self.inst(id));
        }
        self.fall_through(block);
    }

    fn lower_instruction(&self, inst: Inst<'_>) {
        let Processor { meanings, isa, .. } = self.processor;
        let is_known = match meanings.opcodes.get(&inst.instruction.opcode) {
            Some(meaning) => self.attempt(|| meaning(inst)),
            None => self.attempt(|| generic::lower(inst)) || self.attempt(|| isa.lower(inst)),
        };
        if is_known || self.purpose.is_validation() && self.attempt(|| hash(inst)) {
            self.finish(inst);
        } else {
            self.stop(Fault::Unknown);
        }
    }

    /// Whether `meaning` knows the instruction. If not, it leaves nothing behind.
    fn attempt(&self, meaning: impl FnOnce() -> Option<()>) -> bool {
        let start = self.emitter.ops.borrow().len();
        self.emitter.start_instruction();
        self.spares_defs.set(false);
        let is_known = meaning().is_some() && !self.emitter.has_failed.get();
        if !is_known {
            self.emitter.ops.borrow_mut().truncate(start);
            self.writes.borrow_mut().clear();
            self.flow.borrow_mut().forget_instruction();
        }
        is_known
    }

    /// Makes the writes of an instruction, and then goes where it says.
    fn finish(&self, inst: Inst<'_>) {
        let transfer = self.take_transfer();
        if self.purpose == Purpose::Reference && inst.has_fast_math_flags() {
            self.emitter.effect(Kind::Mark(Mark::Inexact(Inexact::FastMath)), &[]);
        }
        if !self.spares_defs.get() {
            self.clobber_unwritten_defs(inst);
        }
        self.commit_writes();
        if self.purpose == Purpose::Trace && inst.id.is_some() {
            self.emitter.effect(Kind::Retire, &[]);
        }
        self.lower_transfer(inst, transfer);
    }

    fn stop(&self, fault: Fault) {
        self.emitter.effect(Kind::Require(fault), &[]);
    }
}

/// An unknown instruction that only maps registers to registers gives a hash of its inputs. Two
/// versions that run it on the same inputs then still agree.
fn hash(inst: Inst<'_>) -> Option<()> {
    use OpcodeFlag::*;
    let opcode = inst.machine().opcode(inst.name())?;
    let has_effects =
        [MayLoad, MayStore, SideEffects, Call, Terminator].iter().any(|&it| opcode.is(it));
    if has_effects || inst.name().starts_with("INLINEASM") {
        return None;
    }
    let operands = inst.instruction.operands.iter().enumerate();
    let (defs, uses): (Vec<_>, Vec<_>) =
        operands.partition(|(_, it)| it.as_register().is_some_and(|it| it.is_def()));
    let is_placed = |&(index, operand): &(usize, &crate::model::Operand)| {
        operand.as_register().is_none_or(|it| !it.is_implicit() || inst.fields(index).is_some())
    };
    let inputs = Vec::from_iter(
        uses.into_iter().filter(is_placed).map(|(index, _)| inst.read_or_name(index)),
    );
    for (position, (index, _)) in defs.into_iter().filter(is_placed).enumerate() {
        inst.write(
            index,
            inst.opaque(&format!("{} {position}", inst.name()), &inputs, inst.bits(index)),
        );
    }
    Some(())
}

/// Whether a slot is that of a flag.
fn is_flag(slot: u32) -> bool {
    slot < Field::FLAG_WORDS
}
