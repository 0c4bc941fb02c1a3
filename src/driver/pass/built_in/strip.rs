//! `strip-debug` and `strip-kill-flags`.

use crate::driver::pass::{Context, PassError};
use crate::model::yaml::Value;
use crate::model::{Clause, Function, RegisterFlag};

/// The IR document keeps its debug information, which nothing then refers to.
pub(super) fn debug(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    for id in function.instructions().collect::<Vec<_>>() {
        if function[id].is_debug() {
            function.remove(id);
        } else {
            function[id].clauses.retain(|clause| {
                !matches!(clause, Clause::DebugLocation(_) | Clause::DebugInstrNumber(_))
            });
        }
    }
    // A running compile does not let these keys change.
    if context.point.is_none() {
        debug_keys(function);
    }
    Ok(())
}

fn debug_keys(function: &mut Function) {
    for (key, value) in function.properties_mut().iter_mut() {
        match (key, value) {
            ("entry_values" | "debugValueSubstitutions", Value::List(list)) => {
                list.retain(|_| false);
            }
            ("stack" | "fixedStack", Value::List(objects)) => {
                let keys =
                    objects.iter_mut().filter_map(Value::as_map_mut).flat_map(|it| it.iter_mut());
                keys.filter(|(key, _)| key.starts_with("debug-info-"))
                    .for_each(|(_, node)| *node = "".into());
            }
            _ => {}
        }
    }
}

pub(super) fn kill_flags(function: &mut Function, _: &Context<'_>) -> Result<(), PassError> {
    function.edit_instructions(|instruction| {
        for operand in instruction.registers_mut() {
            operand.flags.remove(RegisterFlag::Killed);
        }
    });
    Ok(())
}
