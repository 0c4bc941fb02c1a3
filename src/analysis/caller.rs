//! What a function's caller reads after the return, although no operand says so.

use super::{Access, Reg, View};
use crate::model::{InstId, Register, RegisterFlag};
use crate::target::machine::{Holds, PhysReg};

impl View<'_> {
    /// The callee-saved registers that the epilogue restores, and that the caller then reads.
    pub fn restored_registers(&self) -> impl Iterator<Item = PhysReg> {
        let function = self.function();
        let slots = function.stack_objects().chain(function.fixed_stack_objects());
        let saved = slots.filter_map(|slot| {
            Some((self.physical(slot.callee_saved_register?)?, slot.callee_saved_restored))
        });
        let mut saved: Vec<_> = saved.collect();
        for register in self.handed_back() {
            if saved.iter().all(|&(it, _)| !self.machine.overlap(it, register)) {
                saved.push((register, true));
            }
        }
        saved.into_iter().filter_map(|(register, is_restored)| is_restored.then_some(register))
    }

    /// Whether its callers go on with whatever it leaves in any register.
    pub(super) fn is_outlined(&self) -> bool {
        // The key is new in LLVM 17.
        self.function().has_property("isOutlined")
            || self.function().name().starts_with("OUTLINED_FUNCTION_")
    }

    /// The callee-saved registers that the entry takes in and a returning block writes. The frame
    /// does not list those that are saved in another register, and a dump lists none.
    fn handed_back(&self) -> Vec<PhysReg> {
        let function = self.function();
        let live_ins = self.graph.entry().into_iter().flat_map(|it| &function[it].live_ins);
        let mut kept: Vec<_> = live_ins
            .filter_map(|it| self.physical(Register::Physical(it.register)))
            .filter(|&it| self.machine.is_callee_saved(it) != Holds::Never)
            .collect();
        let exits = function.blocks().filter(|&block| !kept.is_empty() && self.returns(block));
        let is_fixed_write = |id: InstId, access: &Access| {
            let operand = function[id].operands[access.operand].as_register();
            access.effect.writes()
                && operand.is_some_and(|it| !it.flags.contains(RegisterFlag::Renamable))
        };
        let written: Vec<_> = exits
            .flat_map(|block| function.instructions_in(block))
            .flat_map(|id| self.accesses(id).iter().filter(move |it| is_fixed_write(id, it)))
            .map(|access| access.register)
            .collect();
        kept.retain(|&it| written.contains(&Reg::Physical(it)));
        kept
    }
}
