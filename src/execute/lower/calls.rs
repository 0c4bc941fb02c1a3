//! Calls and returns: what they pass, what they clobber, and where they unwind to.

use super::control::Transfer;
use super::{Inst, Lowering};
use crate::execute::frame::FrameState;
use crate::execute::isa::Field;
use crate::execute::op::{Inexact, Kind, Mark, Slice};
use crate::execute::processor::Clobbers;
use crate::execute::program::{CallSite, NamedRegister, Purpose, ReturnSite};
use crate::execute::value::Value;
use crate::model::{BlockId, Clause, InstId, OperandKind, Register, RegisterFlag};
use crate::target::tables::OpcodeFlag;

impl<'a> Inst<'a> {
    /// Calls the function at `target`. Its implicit operands are the arguments and the results. The
    /// return address is passed as the [`Convention`](crate::execute::Convention) says.
    pub fn call(self, target: Value<'a>) {
        self.spare_other_defs();
        self.transfer(Some(Transfer::Call { target: target.slice(), is_tail: false }));
    }

    /// Jumps to the function at `target`, which returns to the caller.
    pub fn tail_call(self, target: Value<'a>) {
        self.spare_other_defs();
        self.transfer(Some(Transfer::Call { target: target.slice(), is_tail: true }));
    }

    /// Returns as the convention says, and pops so many bytes of arguments. Its physical register
    /// operands are the results.
    pub fn ret(self, popped: u64) {
        let processor = self.lowering.processor;
        let target = || match processor.link_register {
            Some(link) => self.get(link),
            None => self.load(self.get(processor.stack_pointer), self.pointer_bits()),
        };
        // Until there is a prologue to save it, every call overwrites the return address.
        let is_known = self.lowering.frame.state == FrameState::LaidOut;
        self.spare_other_defs();
        self.transfer(Some(Transfer::Return {
            target: if is_known { target().slice() } else { Slice::default() },
            popped,
        }));
    }

    /// Says that a call or a return also passes the register with this name, which no operand names.
    pub fn pass(self, name: &str) {
        self.list_unnamed(name, false);
    }

    /// Says that a return passes the value of an operand in the register with this name.
    pub fn pass_in(self, operand: usize, name: &str) -> Option<()> {
        let field = *self.lowering.fields(Register::physical(name), None)?.first()?;
        self.set(field, self.read(operand));
        self.lowering.flow.borrow_mut().moved.push(self.register(operand)?.register);
        self.pass(name);
        Some(())
    }

    /// Says that a call also gets a result back in the register with this name.
    pub fn receive(self, name: &str) {
        self.list_unnamed(name, true);
    }

    fn list_unnamed(self, name: &str, is_def: bool) {
        let register = Register::physical(name);
        match self.lowering.fields(register, None) {
            Some(fields) => self.lowering.flow.borrow_mut().unnamed[usize::from(is_def)]
                .push(NamedRegister { register, fields }),
            None => _ = self.lowering.emitter.fail(),
        }
    }

    /// Gives `ADJCALLSTACKDOWN` and `ADJCALLSTACKUP` their meanings, whatever a target calls them.
    pub(in crate::execute) fn adjust_call_frame(self) -> Option<()> {
        let (opcode, stack_pointer) =
            (self.machine().opcode(self.name())?, self.lowering.processor.stack_pointer);
        let size = u64::try_from(self.immediate(0)?).ok()?;
        let aligned = size.checked_next_multiple_of(self.convention().stack_alignment)?;
        let mut flow = self.lowering.flow.borrow_mut();
        if opcode.is(OpcodeFlag::CallFrameSetup) {
            // A third operand counts the bytes that the call's own pushes add.
            self.set(
                stack_pointer,
                self.get(stack_pointer) - aligned + self.immediate(2).unwrap_or(0),
            );
            flow.call_frame = Some(size);
        } else if opcode.is(OpcodeFlag::CallFrameDestroy) {
            self.set(stack_pointer, self.get(stack_pointer) + aligned);
            let popped = self.immediate(1).unwrap_or(0).unsigned_abs();
            flow.call_frame = None;
            flow.calls.last_mut().into_iter().for_each(|call| call.popped = popped);
        } else {
            return None;
        }
        Some(())
    }

    /// Gives `EH_LABEL` its meaning. The unwinder takes off the arguments that were pushed for a call, by
    /// a directive that MIR does not show. So a pad gets the stack pointer of the label ahead of the call.
    pub(in crate::execute) fn open_try_range(self) {
        if let Some(saved) = self.lowering.operands.try_stack_pointer {
            self.set(saved, self.get(self.processor().stack_pointer));
        }
    }

    /// The registers that a call or a return passes on, or those that a call gets back.
    fn passed_registers(self, defs: bool) -> Vec<NamedRegister> {
        let processor = self.lowering.processor;
        let is_return =
            !defs && self.machine().opcode(self.name()).is_some_and(|it| !it.is(OpcodeFlag::Call));
        let mut passed = self.registers_where(|it| {
            let is_physical = matches!(it.register, Register::Physical(_));
            is_physical
                && it.is_def() == defs
                && (it.is_implicit() || is_return)
                && !it.flags.contains(RegisterFlag::Undef)
        });
        let is_fixed = |field: &Field| {
            [Some(processor.stack_pointer), processor.link_register]
                .iter()
                .flatten()
                .any(|it| it.word == field.word)
        };
        passed.retain(|it| !it.fields.iter().any(is_fixed));
        let mut flow = self.lowering.flow.borrow_mut();
        let moved = std::mem::take(&mut flow.moved);
        passed.retain(|it| !moved.contains(&it.register));
        passed.append(&mut flow.unnamed[usize::from(defs)]);
        passed
    }

    fn clobbers(self) -> Option<Clobbers> {
        let (processor, machine) = (self.lowering.processor, self.machine());
        self.instruction.operands.iter().find_map(|operand| match &operand.kind {
            OperandKind::RegisterMask(name) => {
                let find = || machine.mask(name).map(|it| processor.clobbers(it));
                self.lowering.flow.borrow_mut().masks.entry(*name).or_insert_with(find).clone()
            }
            OperandKind::CustomRegisterMask(names) => Some(processor.clobbers(
                &machine.custom_mask(names.iter().filter_map(|it| machine.register(it))),
            )),
            _ => None,
        })
    }

    /// The landing pad that a call may unwind to. Of a block's calls, only the last can.
    fn landing_pad(self) -> Option<BlockId> {
        let (function, id) = (self.lowering.function, self.id?);
        let pad = self
            .lowering
            .successors(function.block_of(id)?)?
            .into_iter()
            .find(|&it| function[it].is_landing_pad())?;
        let is_call = |it: InstId| {
            self.machine().opcode(&function[it].opcode).is_some_and(|it| it.is(OpcodeFlag::Call))
        };
        let mut later =
            function.instructions_in(function.block_of(id)?).skip_while(|&it| it != id).skip(1);
        (!later.any(is_call)).then_some(pad)
    }
}

impl Lowering<'_> {
    pub(super) fn lower_call(&self, inst: Inst<'_>, target: Slice, is_tail: bool) {
        let (arguments, results) = (inst.passed_registers(false), inst.passed_registers(true));
        // Hardened code compares its return address with this label, and code has no addresses.
        if inst.instruction.clauses.iter().any(|it| matches!(it, Clause::PostInstrSymbol(_))) {
            inst.mark(Mark::Inexact(Inexact::Opaque), &[]);
        }
        let (clobbers, pad) = (inst.clobbers(), inst.landing_pad());
        let mut flow = self.flow.borrow_mut();
        let stack_arguments = flow.call_frame;
        let open = stack_arguments
            .map(|it| it.next_multiple_of(self.processor.convention.stack_alignment));
        let landing = pad.map(|it| (flow.defer(it), open.unwrap_or(0)));
        self.emitter.effect(Kind::Call(flow.calls.len() as u32), &[target]);
        let returned = (self.purpose == Purpose::Reference)
            .then(|| self.assume_results(inst, &results))
            .flatten();
        flow.calls.push(CallSite {
            is_tail,
            arguments,
            results,
            clobbers,
            stack_arguments,
            popped: 0,
            returned,
            landing,
        });
    }

    pub(super) fn lower_return(&self, inst: Inst<'_>, target: Slice, popped: u64) {
        let results = inst.passed_registers(false);
        let returns = &mut self.flow.borrow_mut().returns;
        self.emitter.effect(Kind::Return(returns.len() as u32), &[target]);
        returns.push(ReturnSite { results, popped });
    }
}
