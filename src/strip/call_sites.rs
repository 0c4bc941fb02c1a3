//! The keys that name a call by its position, which any edit of the body can shift.

use rustc_hash::FxHashMap;

use crate::model::yaml::Value;
use crate::model::{Function, InstId};

const KEYS: [&str; 2] = ["callSites", "calledGlobals"];

/// Edits the body, and then makes each entry name the same call again, or removes it with its call.
pub(crate) fn keeping_call_sites(function: &mut Function, edit: impl FnOnce(&mut Function)) {
    if KEYS.iter().all(|key| function.properties().items(key).next().is_none()) {
        return edit(function);
    }
    let before: FxHashMap<_, _> = positions(function).map(|(id, at)| (at, id)).collect();
    edit(function);
    let after: FxHashMap<_, _> = positions(function).collect();
    let moved = |entry: &Value| {
        let entry = entry.as_map()?;
        after.get(before.get(&(entry.int("bb")?, entry.int("offset")?))?).copied()
    };
    for key in KEYS {
        let Some(Value::List(entries)) = function.properties_mut().get_mut(key) else { continue };
        entries.retain(|entry| moved(entry).is_some());
        for entry in entries.iter_mut() {
            if let (Some((block, offset)), Some(entry)) = (moved(entry), entry.as_map_mut()) {
                entry.set("bb", block);
                entry.set("offset", offset);
            }
        }
    }
}

fn positions(function: &Function) -> impl Iterator<Item = (InstId, (u32, u32))> {
    function.blocks().zip(0..).flat_map(|(block, position)| {
        function.instructions_in(block).zip(0..).map(move |(id, offset)| (id, (position, offset)))
    })
}
