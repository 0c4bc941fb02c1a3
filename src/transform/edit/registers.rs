//! Replacing one virtual register by another.

use super::liveness::{Scope, recompute_kill_flags_where};
use super::{Refusal, checked};
use crate::model::{Declaration, Entity, Function, Name, Register, Rewrite};
use crate::target::machine::Machine;

/// Makes every mention of `old` name `new`, in the body and in the keys. Both are virtual.
///
/// `new` gets a class that suits both, and flags that the longer life makes wrong are dropped. In
/// SSA form only one of the two may have a def, so remove the other's first, but list the register
/// under `registers:` or name its class on a use.
pub fn replace_register(
    function: &mut Function,
    machine: &Machine<'_>,
    old: Register,
    new: Register,
) -> Result<(), Refusal> {
    let declarations = function.declarations();
    let was = declarations.get(old).ok_or(Refusal::NotVirtual(old))?;
    let other = new.is_virtual().then(|| declarations.get(new).unwrap_or_default());
    let both = merge(machine, was, other.ok_or(Refusal::NotVirtual(new))?);
    let both = both.ok_or(Refusal::Incompatible(old, new))?;
    let is_listed = function.registers().any(|entry| Register::Virtual(entry.id) == new);
    let was_ssa = function.is_ssa() && function.properties().bool("isSSA") != Some(false);
    if old == new {
        return Ok(());
    }
    checked(function, machine, |function| {
        let mut is_declared = is_listed && both.ty.is_none();
        function.edit_instructions(|instruction| {
            for operand in
                instruction.registers_mut().filter(|it| [old, new].contains(&it.register))
            {
                let declares = operand.is_def() && both.ty.is_some()
                    || !std::mem::replace(&mut is_declared, true);
                operand.register = new;
                operand.class = both.class.filter(|_| declares || operand.class.is_some());
                operand.set_ty(both.ty.filter(|_| declares || operand.ty().is_some()));
            }
        });
        if let Some(class) = both.class {
            function.set_listed_classes(|register| (register == new).then_some(class));
        }
        function.rewrite_key_references(|_, entity| match new {
            _ if entity != Entity::Register(old) => Rewrite::Keep,
            // These are hints, and llc reads only numbers in them.
            Register::Named(_) => Rewrite::Remove,
            _ => Rewrite::Replace(Entity::Register(new)),
        });
        if was_ssa && !function.is_ssa() {
            return Err(Refusal::SecondDef(new));
        }
        Ok(recompute_kill_flags_where(function, machine, Scope::Stale)?)
    })
}

fn merge(machine: &Machine<'_>, one: Declaration, other: Declaration) -> Option<Declaration> {
    let class = match (one.class, other.class) {
        (Some(a), Some(b)) if a != b => {
            let common = machine.common_subclass(machine.class(a)?, machine.class(b)?);
            Some(Name::new(machine.class_name(common.filter(|&it| machine.is_allocatable(it))?)))
        }
        (a, b) => a.or(b),
    };
    let agree = one.ty.zip(other.ty).is_none_or(|(a, b)| a == b);
    agree.then(|| Declaration { class, ty: one.ty.or(other.ty) })
}
