//! The `registers:` list, most of which the body's operands can say as well.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::yaml::{Map, Value};
use crate::model::{Function, Register, VirtualRegister};

/// Moves each class to an operand, and keeps only the entries that say more than a class.
pub(super) fn declare_in_body(function: &mut Function) {
    let (usage, in_keys) = (function.register_usage(), function.registers_in_keys());
    let entries: Vec<_> = function.registers().collect();
    let mut counts = FxHashMap::<u32, usize>::default();
    entries.iter().for_each(|entry| *counts.entry(entry.id).or_default() += 1);

    // A later release or a fork may say more of a register than mirkit knows of.
    let says_more = |entry: &&Map| {
        let known = ["id", "class", "preferred-register", "flags"];
        entry.members().any(|member| !known.contains(&member.key()))
    };
    let records = function.properties().records("registers").map(|(entry, _)| entry);
    let with_more: FxHashSet<u32> =
        records.filter(says_more).filter_map(|it| it.int("id")).collect();

    let mut redundant = FxHashSet::default();
    for VirtualRegister { id, class, preferred_register, flags, .. } in entries {
        let register = Register::Virtual(id);
        let places = usage.defs(register).iter().chain(usage.uses(register));
        let written: Vec<_> = (places.clone())
            .filter_map(|at| function[at.instruction].operands[at.index].as_register()?.class)
            .collect();
        // A mistake stays, for llc or `check` to report.
        let is_sound =
            counts[&id] == 1 && class.is_some() && written.iter().all(|&it| Some(it) == class);
        let first = places.clone().next();
        let is_only_in_keys = first.is_none() && in_keys.contains(&register);
        let has_more = preferred_register.is_some() || !flags.is_empty() || with_more.contains(&id);
        if !is_sound || is_only_in_keys || has_more {
            continue;
        }
        redundant.insert(id);
        if let Some(at) = first.filter(|_| written.is_empty())
            && let Some(operand) = function[at.instruction].operands[at.index].as_register_mut()
        {
            operand.class = class;
        }
    }
    if let Some(Value::List(list)) = function.properties_mut().get_mut("registers") {
        let id = |entry: &Value| entry.as_map()?.int("id");
        list.0.retain_members(|entry| {
            id(&entry.value).is_none_or(|id: u32| !redundant.contains(&id))
        });
    }
}
