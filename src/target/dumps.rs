//! What a dump takes for granted about its target.

use crate::model::Function;
use crate::model::yaml::Map;

pub(crate) struct Dumps {
    /// The back end's triples, each with the opcodes, registers and classes that give it away. The
    /// first whose names occur is taken, and one without names is the fallback.
    pub triples: &'static [(&'static str, &'static [&'static str])],
    /// `getOffsetOfLocalArea` on an architecture. A dump subtracts it from each frame offset.
    pub local_area_offset: fn(&str) -> i64,
    /// As much of `machineFunctionInfo` as the code shows, and llc needs to load it.
    pub function_info: fn(&Function) -> Map,
}

impl Dumps {
    pub(crate) const NONE: Self =
        Self { triples: &[], local_area_offset: |_| 0, function_info: |_| Map::default() };
}
