//! The keys around a body.

use rustc_hash::FxHashMap;

use super::{UpgradeContext, blocks};
use crate::model::layout::Line;
use crate::model::yaml::{Collection, List, Map, Value};
use crate::model::{Function, InstId};

pub(super) fn upgrade(plan: &UpgradeContext<'_>, function: &mut Function) {
    let to = plan.to.major();
    if to >= 17 {
        drop_repeats(&mut function.properties_mut().0);
        // The earlier bodies are comments in the model, but not in the old text.
        if function.source.repeated_body.take().is_some() {
            function.source.text = None;
        }
    }
    if to >= 13 {
        let list = function
            .properties_mut()
            .get_mut("debugValueSubstitutions")
            .and_then(Value::as_list_mut);
        let entries = list.into_iter().flat_map(List::iter_mut).filter_map(Value::as_map_mut);
        entries
            .filter(|entry| entry.get("subreg").is_none())
            .for_each(|entry| entry.set("subreg", 0));
    }
    // Before 16 this came from the command line.
    let refers_to_instructions =
        |id: InstId| matches!(&*function[id].opcode, "DBG_INSTR_REF" | "DBG_PHI");
    if plan.crosses(16)
        && function.instructions().any(refers_to_instructions)
        && function.properties().get("debugInstrRef").is_none()
    {
        function.set_property("debugInstrRef", true);
    }
    // Before 19 this was worked out late, while the frame was laid out.
    if plan.crosses(19)
        && function.instructions().any(|id| blocks::adjusts_call_frame(&function[id]))
    {
        if frame(function).is_none() {
            function.set_property("frameInfo", Map::default());
        }
        if let Some(frame) = frame(function).filter(|it| it.bool("adjustsStack") != Some(true)) {
            frame.set("adjustsStack", true);
        }
    }
    if to >= 21 {
        function.properties_mut().rename("hasEHCatchret", "hasEHContTarget");
    }
    if let Some(frame) = frame(function).filter(|_| to >= 22) {
        let points =
            frame.iter_mut().filter(|(key, _)| matches!(*key, "savePoint" | "restorePoint"));
        for (_, value) in points {
            if let Value::String(block) = *value {
                let point = (!block.is_empty()).then(|| Map::from_iter([("point", block)]));
                *value = List::from_iter(point).into();
            }
        }
    }
}

/// Keeps the last of a repeated key, which is the one that counted.
fn drop_repeats(collection: &mut Collection) {
    let mut left = FxHashMap::<_, usize>::default();
    collection.members().filter_map(|it| it.key).for_each(|key| *left.entry(key).or_default() += 1);
    if left.values().any(|&count| count > 1) {
        collection.retain_members(|member| {
            member.key.and_then(|key| left.get_mut(&key)).is_none_or(|count| {
                *count -= 1;
                *count == 0
            })
        });
    }
    for member in collection.lines.iter_mut().filter_map(Line::value_mut) {
        if let Value::Map(Map(inner)) | Value::List(List(inner)) = &mut member.value {
            drop_repeats(inner);
        }
    }
}

fn frame(function: &mut Function) -> Option<&mut Map> {
    function.properties_mut().get_mut("frameInfo")?.as_map_mut()
}
