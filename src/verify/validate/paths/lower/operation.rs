//! Steps for an instruction of the target: all its reads, then its operation, then its writes.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::registers::Located;
use super::{Lowered, Lowering};
use crate::analysis::{Effect, Reg};
use crate::model::{BlockId, InstructionFlag, RegisterFlag};
use crate::target::semantics::{Destination, Meaning, Output, Site, Value};
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::paths::events::order_of;
use crate::verify::validate::paths::program::{
    Action, Control, FpExceptions, Input, Operation, Order,
};
use crate::verify::validate::random::{mix, of_text};

/// A division that traps on a real target is described as having side effects, and these are not.
const DIVISIONS: [&str; 6] = ["G_SDIV", "G_UDIV", "G_SREM", "G_UREM", "G_SDIVREM", "G_UDIVREM"];

/// An output with its value.
enum Write<'m> {
    Register(usize, Located, Input),
    Memory(&'m Value, Input),
}

impl<'a> Lowering<'_, 'a> {
    /// `throws` says that the instruction is the call that the block's landing pads belong to.
    pub(super) fn operation(&mut self, block: BlockId, throws: bool) -> Lowered {
        let (instruction, opcode) = (self.instruction(), self.view.opcode(self.id));
        if instruction.explicit_operands().count() < opcode.operands.len()
            && !opcode.is(OpcodeFlag::Variadic)
        {
            return Err("has too few operands");
        }
        if self.has_implicit_part() {
            self.program.implicit_part = Some(instruction.opcode);
        }
        let (mut meaning, widening) = self.describe();
        let (machine, is_allocated) = (self.view.machine(), self.storage.is_allocated);
        self.storage
            .target
            .refine(Site { instruction, opcode, machine, is_allocated }, &mut meaning);
        // A move under a mask is a plain one only to a pass that makes and forwards copies.
        if meaning.guard.is_some()
            && self.storage.pass.only_reorders()
            && !opcode.is(OpcodeFlag::MayLoad)
            && !opcode.is(OpcodeFlag::MayStore)
        {
            meaning.outputs.iter_mut().for_each(|it| it.value = None);
        }
        // Skipping the instruction keeps its results, so their old values are no inputs.
        if meaning.predicate.is_some() {
            let is_kept = |at| {
                self.register(at).is_some_and(|it| it.is_implicit() && self.is_old_result(&it))
            };
            meaning.inputs.retain(|it| !matches!(*it, Value::Operand(at) if is_kept(at)));
        }
        let Some(predicate) = &meaning.predicate else {
            return self.unpredicated(&meaning, &widening, block, throws);
        };
        let inputs = predicate.inputs.iter().map(|it| self.value(it, 8)).collect::<Lowered<_>>()?;
        let first = self.program.steps.len();
        self.unpredicated(&meaning, &widening, block, throws)?;
        let steps = self.program.steps.len() - first;
        let control = Control::Predicate { steps, is_negated: predicate.is_negated };
        let test = Operation {
            name: of_text(&predicate.condition),
            inputs,
            control,
            ..Operation::default()
        };
        self.push(Action::Apply(Box::new(test)));
        self.program.steps[first..].rotate_right(1);
        Ok(())
    }

    /// `widening` are the implicit defs that are no outputs.
    fn unpredicated(
        &mut self,
        meaning: &Meaning,
        widening: &[usize],
        block: BlockId,
        throws: bool,
    ) -> Lowered {
        let instruction = self.instruction();
        self.apply_early_clobbers()?;
        let (control, jump) = self.control(block, throws, meaning)?;
        let mut operation =
            Operation { name: self.name_of(meaning), control, ..Operation::default() };
        let writes = self.outputs(meaning, &mut operation)?;
        self.set_effects(meaning, &mut operation, jump.is_some());
        let transfers = !matches!(operation.control, Control::Continue);
        if transfers
            || !operation.outputs.is_empty()
            || operation.order != Order::Free
            || operation.fp_exceptions != FpExceptions::None
            || meaning.stores
            || order_of(&instruction.memory) != Order::Free
                && meaning.inputs.iter().any(Value::loads)
        {
            self.set_inputs(meaning, &mut operation)?;

            // The writes come between the operation and its jump, so the jump becomes a step of its own.
            let (name, control) = (operation.name, std::mem::take(&mut operation.control));
            let has_writes = !writes.is_empty() || self.view.masks(self.id).next().is_some();
            if transfers && has_writes && !matches!(control, Control::Return) {
                let outcome = self.scratch(8);
                operation.outputs.push((outcome, of_text("outcome")));
                self.push(Action::Apply(Box::new(operation)));
                self.write(writes, widening)?;
                let inputs = vec![outcome.into()];
                self.push(Action::Apply(Box::new(Operation {
                    name,
                    inputs,
                    control,
                    ..Operation::default()
                })));
                return Ok(());
            }
            self.push(Action::Apply(Box::new(Operation { control, ..operation })));
        }
        self.write(writes, widening)?;
        jump.into_iter().for_each(|to| self.push(Action::Jump(to)));
        Ok(())
    }

    /// What a generic opcode computes also depends on its types and its flags, and on how much it loads.
    fn name_of(&self, meaning: &Meaning) -> u64 {
        let (instruction, name) = (self.instruction(), of_text(&meaning.operation));
        if !self.view.opcode(self.id).is(OpcodeFlag::PreIselGeneric) {
            return name;
        }
        let types = instruction.registers().map(|it| match self.view.register(it.register) {
            Some(Reg::Virtual(register)) => self.view.ty(register),
            _ => None,
        });
        let sizes = Vec::from_iter(instruction.memory.iter().map(|it| it.size));
        mix(name, FxBuildHasher.hash_one((Vec::from_iter(types), sizes, instruction.flags)))
    }

    /// Works out the values that the target gives, and makes room for those that it does not.
    fn outputs<'m>(
        &mut self,
        meaning: &'m Meaning,
        operation: &mut Operation<'_>,
    ) -> Lowered<Vec<Write<'m>>> {
        let mut writes = Vec::new();
        for (position, Output { place, value }) in meaning.outputs.iter().enumerate() {
            let mut salt = position as u64;
            let mut evaluate = |this: &mut Self, bytes, salt| -> Lowered<Input> {
                match value {
                    Some(value) => {
                        let input = this.value(value, bytes)?;
                        Ok(if meaning.outputs.len() > 1 { this.set_aside(input) } else { input })
                    }
                    None => {
                        let cells = this.scratch(bytes);
                        operation.outputs.push((cells, mix(salt, 0)));
                        Ok(cells.into())
                    }
                }
            };
            match *place {
                Destination::Memory(ref address, bytes) => {
                    let input = evaluate(self, bytes.unwrap_or(8), salt)?;
                    writes.insert(
                        0,
                        Write::Memory(address, input.slice(0..bytes.unwrap_or(u32::MAX))),
                    );
                }
                Destination::Operand(operand) => {
                    let Some(place) = self.destination(operand, None)? else {
                        // A volatile load counts even if its value goes nowhere.
                        value.iter().try_for_each(|it| self.value(it, 8).map(drop))?;
                        continue;
                    };
                    let width = self.width(operand, &place.part);
                    let flags = self.register(operand).map(|it| it.flags).unwrap_or_default();
                    let implicit = place
                        .register
                        .physical()
                        .filter(|_| flags.contains(RegisterFlag::Implicit));
                    if let Some(register) = implicit {
                        if self.is_fixed(operand) {
                            salt = of_text(self.view.machine().register_name(register));
                        }
                        if self.keeps_stack_pointer()
                            && self.storage.stack_pointers.contains(&register)
                        {
                            continue;
                        }
                    }
                    let is_dead = implicit.is_some_and(|it| self.is_dead(it));
                    let input = if is_dead && value.is_none() {
                        Input::undefined(0)
                    } else {
                        evaluate(self, width, salt)?
                    };
                    writes.push(Write::Register(operand, place, input.slice(0..width)));
                }
            }
        }
        Ok(writes)
    }

    /// Whether an implicit def names its register in every version, and was never a virtual one.
    fn is_fixed(&self, operand: usize) -> bool {
        let listed = &self.view.opcode(self.id).implicit_defs;
        self.is_transfer() || self.register(operand).is_some_and(|it| self.is_listed(&it, listed))
    }

    fn keeps_stack_pointer(&self) -> bool {
        let opcode = self.view.opcode(self.id);
        [OpcodeFlag::Call, OpcodeFlag::CallFrameSetup, OpcodeFlag::CallFrameDestroy]
            .into_iter()
            .any(|it| opcode.is(it))
    }

    fn set_effects(&self, meaning: &Meaning, operation: &mut Operation<'a>, jumps: bool) {
        let instruction = self.instruction();
        // Most targets leave the flags of a branch to TableGen, which assumes the worst.
        if jumps
            || matches!(operation.control, Control::Branch { .. } | Control::Switch(_))
                && instruction.opcode != "INLINEASM_BR"
        {
            return;
        }
        if meaning.loads || meaning.stores {
            let access = self.access(meaning.loads, meaning.stores, None);
            (operation.order, operation.can_trap) =
                (order_of(access.operands), self.can_trap(&access));
            operation.access = Some(access);
        }
        if self.view.opcode(self.id).is(OpcodeFlag::MayRaiseFpException) {
            let is_ignored = instruction.flags.contains(InstructionFlag::NoFpExcept);
            operation.fp_exceptions =
                if is_ignored { FpExceptions::Ignored } else { FpExceptions::Observed };
        }
        operation.can_trap |= operation.fp_exceptions == FpExceptions::Observed
            || DIVISIONS.contains(&&*instruction.opcode);
        let is_fence = instruction.opcode == "MEMBARRIER"
            || meaning.has_effects && meaning.stores && instruction.memory.is_empty();
        if self.is_transfer() || is_fence {
            operation.order = Order::Barrier;
        } else if meaning.has_effects {
            operation.order = operation.order.max(Order::Sequenced);
        }
    }

    fn set_inputs(&mut self, meaning: &Meaning, operation: &mut Operation<'_>) -> Lowered {
        for value in &meaning.inputs {
            operation.inputs.push(self.value(value, 8)?);
        }
        operation.guard = meaning.guard.as_ref().map(|it| self.value(it, 8)).transpose()?;
        operation.is_reversible = meaning.is_reversible;
        let words = |at: usize| operation.inputs.get(at).map(|it| it.len.div_ceil(8));
        operation.commutes = meaning.commutes.filter(|&[one, other]| {
            one != other && words(one).is_some() && words(one) == words(other)
        });
        if self.is_transfer() && self.storage.has_convention {
            // It matters which register holds each argument.
            let names = self
                .instruction()
                .registers()
                .filter(|it| it.is_implicit() && !it.is_def() && !self.is_old_result(it));
            let names = names.filter_map(|it| self.view.register(it.register)?.physical());
            operation.inputs.push(Input::number(names.map(|it| it.index() as u64).fold(0, mix)));
        }
        if self.view.opcode(self.id).is(OpcodeFlag::Return) {
            let (storage, machine) = (self.storage, self.view.machine());
            let written = || {
                self.view
                    .accesses(self.id)
                    .iter()
                    .filter(|it| it.effect.writes())
                    .filter_map(|it| it.register.physical())
            };
            let kept = storage.restored.iter().chain(&storage.stack_pointers);
            let rows: Vec<_> = kept
                .filter(|&&it| written().all(|other| !machine.overlap(it, other)))
                .filter_map(|&it| storage.row(it))
                .collect();
            operation.inputs.extend(rows.iter().map(|row| self.gather(row)));
        }
        Ok(())
    }

    fn write(&mut self, writes: Vec<Write<'_>>, widening: &[usize]) -> Lowered {
        let (view, opcode) = (self.view, self.instruction().opcode.as_str());
        for mask in view.masks(self.id) {
            let row =
                self.clobbers.entry(mask).or_insert_with(|| self.storage.clobbered(mask)).clone();
            self.forget(&row);
        }
        widening.iter().try_for_each(|&operand| self.discard_rest(operand, opcode))?;
        for write in writes {
            match write {
                Write::Memory(address, value) => self.store(address, value)?,
                Write::Register(operand, place, value) => {
                    self.copy(value, &place.part);
                    // A callee promises nothing about the rest of its result's register.
                    self.finish_write(
                        operand,
                        &place,
                        if self.is_transfer() { "COPY" } else { opcode },
                        None,
                    );
                }
            }
        }
        Ok(())
    }

    /// An input in the register of an early clobber is lost before it is read, unless the two are tied.
    fn apply_early_clobbers(&mut self) -> Lowered {
        let early = self.view.accesses(self.id).iter().filter(|it| it.effect == Effect::WriteEarly);
        for access in early.filter(|it| it.register.physical().is_some()) {
            let is_tied = self.view.ties(self.id).iter().any(|&(_, def)| def == access.operand);
            let is_explicit = self.register(access.operand).is_some_and(|it| !it.is_implicit());
            if is_explicit
                && !is_tied
                && let Some(place) = self.destination(access.operand, None)?
            {
                self.forget(&place.part);
            }
        }
        Ok(())
    }
}
