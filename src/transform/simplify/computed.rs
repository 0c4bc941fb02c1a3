//! Keys whose values llc works out from the rest of the function.

use rustc_hash::FxHashSet;

use crate::model::yaml::Value;
use crate::model::{Function, Name};

/// Removes those that say no more than llc would work out.
pub(super) fn remove(function: &mut Function) {
    let keys: FxHashSet<_> = function.properties().members().filter_map(|it| it.key).collect();
    let computed = |key: Name| Some((key, function.computed_property(&key)?));
    let computed: Vec<_> = keys.into_iter().filter_map(computed).collect();
    function.properties_mut().0.retain_members(|member| {
        member.key.zip(member.value.as_bool()).is_none_or(|stated| !computed.contains(&stated))
    });
    remove_from_frame(function);
}

fn remove_from_frame(function: &mut Function) {
    let on_main_stack = function.stack_objects().filter(|object| object.stack_id.is_none());
    let alignment = on_main_stack.map(|object| object.alignment).fold(1, u64::max);
    let saves_registers = (function.stack_objects().chain(function.fixed_stack_objects()))
        .any(|object| object.callee_saved_register.is_some());
    if let Some(Value::Map(frame)) = function.properties_mut().get_mut("frameInfo") {
        frame.0.retain_members(|member| match member.key() {
            "maxAlignment" => member.value.as_int().is_none_or(|value: u64| value > alignment),
            "isCalleeSavedInfoValid" => !saves_registers,
            _ => true,
        });
    }
}
