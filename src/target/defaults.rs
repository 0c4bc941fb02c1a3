//! The values in `machineFunctionInfo:` that mean the same as leaving their key out.
//!
//! No two targets share the name of a key, so this needs no target.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::model::keys::{Key, Shape};
use crate::model::yaml::Value;
use crate::targets;

/// Every target's keys, with those of the maps directly within them.
static KEYS: LazyLock<FxHashMap<&str, &Key>> = LazyLock::new(|| {
    let outer = targets::ALL.iter().flat_map(|backend| backend.rules.keys);
    let maps = outer.clone().filter(|key| matches!(key.shape, Shape::Map(_)));
    outer.chain(maps.flat_map(|key| key.shape.keys())).map(|key| (key.name, key)).collect()
});

/// A key that no release has is taken to be `false`, zero or empty by default.
pub(crate) fn is_default(key: &str, value: &Value) -> bool {
    KEYS.get(key).map_or_else(|| value.is_zero(), |key| key.is_default(value))
}

/// As [`is_default`], for the keys that some release has.
pub(crate) fn is_known_default(key: &str, value: &Value) -> bool {
    KEYS.get(key).is_some_and(|key| key.is_default(value))
}
