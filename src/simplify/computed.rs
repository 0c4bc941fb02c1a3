//! Keys whose values llc works out from the rest of the function.

use rustc_hash::FxHashSet;

use super::{named_in_keys, retain_members};
use crate::model::Function;
use crate::model::yaml::Value;

/// Removes those that say no more than llc would work out.
pub(super) fn remove(function: &mut Function) {
    let has = |opcodes: &[&str]| {
        function.instructions().any(|id| opcodes.contains(&function[id].opcode.as_str()))
    };
    let mut operands = function.instructions().flat_map(|id| function[id].registers());
    let has_virtual_registers = function.registers().next().is_some()
        || !named_in_keys(function).is_empty()
        || operands.any(|operand| operand.register.is_virtual());
    drop(operands);
    let computed = [
        ("noPhis", !has(&["PHI", "G_PHI"])),
        ("isSSA", is_ssa(function)),
        ("noVRegs", !has_virtual_registers),
        ("hasFakeUses", has(&["FAKE_USE"])),
    ];
    retain_members(&mut function.properties_mut().0, |member| {
        !member.value.as_bool().is_some_and(|value| computed.contains(&(member.key(), value)))
    });
    remove_from_frame(function);
}

/// Whether each virtual register is written at most once, and then as a whole.
pub(crate) fn is_ssa(function: &Function) -> bool {
    let mut written = FxHashSet::default();
    (function.instructions().flat_map(|id| function[id].registers()))
        .filter(|operand| operand.is_def() && operand.register.is_virtual())
        .all(|operand| operand.sub_register.is_none() && written.insert(operand.register))
}

fn remove_from_frame(function: &mut Function) {
    let on_main_stack = function.stack_objects().filter(|object| object.stack_id.is_none());
    let alignment = on_main_stack.map(|object| object.alignment).fold(1, u64::max);
    let saves_registers = (function.stack_objects().chain(function.fixed_stack_objects()))
        .any(|object| object.callee_saved_register.is_some());
    if let Some(Value::Map(frame)) = function.properties_mut().get_mut("frameInfo") {
        retain_members(&mut frame.0, |member| match member.key() {
            "maxAlignment" => member.value.as_int().is_none_or(|value: u64| value > alignment),
            "isCalleeSavedInfoValid" => !saves_registers,
            _ => true,
        });
    }
}
