//! Removing instructions.

use super::liveness::refresh_live_ins;
use super::{Refusal, checked};
use crate::model::{Declarations, Entity, Function, InstId, Rewrite};
use crate::target::machine::Machine;

/// Removes instructions, unless a read would then have no value. It may get an earlier one.
///
/// If a register's class was written only on a removed instruction, it moves to an operand that
/// stays, such as an `undef` use.
pub fn remove_instructions(
    function: &mut Function,
    machine: &Machine<'_>,
    doomed: &[InstId],
) -> Result<(), Refusal> {
    let declarations = function.declarations();
    checked(function, machine, |function| {
        doomed.iter().for_each(|&id| function.remove(id));
        restore_declarations(function, &declarations);
        Ok(refresh_live_ins(function, machine)?)
    })
}

/// Declares each register again on each def or, where nothing else does, on its first use. Its
/// class and its type may have been written on one operand only.
pub(crate) fn restore_declarations(function: &mut Function, before: &Declarations) {
    let (now, usage) = (function.declarations(), function.register_usage());
    function.rewrite_key_references(|path, entity| match entity {
        Entity::Register(it) if path.ends_with(&["virtual-reg"]) && now.get(it).is_none() => {
            Rewrite::Remove
        }
        _ => Rewrite::Keep,
    });
    for (register, was) in before.iter() {
        let is_changed = now.get(register).is_some_and(|now| now != was);
        let defs = usage.defs(register);
        let first_use = usage.uses(register).iter().take(defs.is_empty().into());
        for at in defs.iter().chain(first_use) {
            let operand = function[at.instruction].operands[at.index].as_register_mut();
            if let Some(operand) = operand
                .filter(|it| is_changed || it.is_def() && it.ty().is_none() && was.ty.is_some())
            {
                operand.class = was.class;
                operand.set_ty(was.ty);
            }
        }
    }
}
