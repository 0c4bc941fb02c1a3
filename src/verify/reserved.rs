//! The physical registers that may be read although nothing in the function defines them.
//!
//! Those are the reserved ones, and the callee-saved ones that a function with a finished frame
//! has not saved, which LLVM calls pristine. Both sets depend on the CPU, the ABI and the frame, so
//! these answers say yes unless no choice could make it so.

use super::context::{Context, Query};
use crate::model::{Register, StackObject};
use crate::target::machine::{Holds, Machine, PhysReg};

/// What in a function's IR makes it keep more registers than its calling convention says.
const KEEPS_MORE: [&str; 3] = ["interrupt", "no_caller_saved_registers", "\"signal\""];

impl Context<'_> {
    pub(super) fn may_be_reserved(&self, register: PhysReg) -> bool {
        let Some(view) = self.view else { return true };
        let sampled = view.is_reserved(register);
        sampled == Holds::Always
            || self.cached(Query::MayBeReserved(register), || {
                let name = view.machine().register_name(register);
                (self.rules.may_reserve)(self, name).unwrap_or(sampled == Holds::Maybe)
            })
    }

    pub(super) fn must_be_reserved(&self, register: PhysReg) -> bool {
        self.machine.is_some_and(|machine| {
            machine.is_reserved(register) == Holds::Always
                && (self.rules.may_reserve)(self, machine.register_name(register)).is_none()
        })
    }

    /// Whether some of `register` may hold the caller's value throughout.
    pub(super) fn may_be_pristine(&self, machine: &Machine<'_>, register: PhysReg) -> bool {
        self.cached(Query::MayBePristine(register), || {
            let function = self.function;
            let physical = |register| match register {
                Register::Physical(name) => self.physical(name),
                _ => None,
            };
            let objects = function.stack_objects().chain(function.fixed_stack_objects());
            let saved = |object: StackObject| physical(object.callee_saved_register?);
            let saved: Vec<_> = objects.filter_map(saved).collect();
            if saved.is_empty() && !function.frame_info().is_callee_saved_info_valid {
                return false;
            }
            let is_pristine = |&it: &PhysReg| {
                machine.overlap(it, register) && !saved.iter().any(|&by| machine.is_part_of(it, by))
            };
            if let Some(listed) = function.properties().get("calleeSavedRegisters") {
                let listed = listed.strings().into_iter().filter_map(|it| Register::read(&it));
                return listed.filter_map(physical).any(|it| is_pristine(&it));
            }
            let is_usual = |&it: &PhysReg| machine.is_callee_saved(it) != Holds::Never;
            machine.registers().filter(is_usual).any(|it| is_pristine(&it)) || {
                let parts = machine.sub_registers(register).map(|(_, part)| part);
                parts.chain([register]).filter(is_pristine).any(|it| self.may_keep_too(machine, it))
            }
        })
    }

    /// Whether the function may be one that keeps `register`, although C's convention does not.
    fn may_keep_too(&self, machine: &Machine<'_>, register: PhysReg) -> bool {
        let is_kept_by_any = || {
            machine.masks().next().is_none() || machine.masks().any(|(_, it)| it.keeps(register))
        };
        let Some(definition) = self.definition() else { return is_kept_by_any() };
        let is_special = |convention| !self.rules.plain_conventions.contains(&convention);
        if self.function.has_property("callsEHReturn")
            || KEEPS_MORE.iter().any(|word| definition.mentions(word))
        {
            true
        } else if definition.convention().is_some_and(is_special) {
            is_kept_by_any()
        } else {
            let mask = self.rules.scalable_mask.filter(|_| definition.mentions("vscale x"));
            mask.is_some_and(|name| machine.mask(name).is_none_or(|mask| mask.keeps(register)))
        }
    }
}
