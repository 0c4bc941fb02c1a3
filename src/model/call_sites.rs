//! The keys that name a call by its position, which any edit of the body can shift.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::yaml::Value;
use super::{Function, InstId};

const KEYS: [&str; 2] = ["callSites", "calledGlobals"];

impl Function {
    /// Edits the body, and then makes each entry name the same call again, or removes it with its
    /// call. An edit that sets these keys itself, or replaces the whole function, has the last word.
    pub(crate) fn keeping_call_sites<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        if self.leaves_call_sites
            || KEYS.iter().all(|key| self.properties.items(key).next().is_none())
        {
            return edit(self);
        }
        let entries = |function: &Self| KEYS.map(|key| function.properties.get(key).cloned());
        let (old_entries, old_source) = (entries(self), self.source.text.clone());
        let before: FxHashMap<_, _> = self.positions().map(|(id, at)| (at, id)).collect();
        let result = self.leaving_call_sites(edit);
        let is_replaced =
            self.source.text.as_ref().map(Arc::as_ptr) != old_source.as_ref().map(Arc::as_ptr);
        if is_replaced || entries(self) != old_entries {
            return result;
        }

        let after: FxHashMap<_, _> = self.positions().collect();
        let call = |entry: &Value| {
            let entry = entry.as_map()?;
            before.get(&(entry.int("bb")?, entry.int("offset")?))
        };
        for key in KEYS {
            let Some(Value::List(entries)) = self.properties.get_mut(key) else { continue };
            entries.retain(|entry| call(entry).is_none_or(|id| after.contains_key(id)));
            for entry in entries.iter_mut() {
                if let (Some(id), Some(entry)) = (call(entry), entry.as_map_mut()) {
                    let (block, offset) = after[id];
                    entry.set("bb", block);
                    entry.set("offset", offset);
                }
            }
        }
        result
    }

    /// Edits the body, and leaves the entries alone even where a step of `edit` would keep them.
    pub(crate) fn leaving_call_sites<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        self.leaves_call_sites = true;
        let result = edit(self);
        self.leaves_call_sites = false;
        result
    }

    fn positions(&self) -> impl Iterator<Item = (InstId, (u32, u32))> {
        self.blocks().zip(0..).flat_map(|(block, position)| {
            self.instructions_in(block).zip(0..).map(move |(id, offset)| (id, (position, offset)))
        })
    }
}
