//! WebAssembly's keys and branches.

use crate::model::keys::Shape::{Bool, List, TargetMap, Text};
use crate::model::keys::key;
use crate::model::yaml::Value;
use crate::verify::target_rules::{Branches, Context, Rules};

pub(super) const RULES: Rules = Rules {
    keys: &[
        key("params", List(&Text)).since(13),
        key("results", List(&Text)).since(13),
        key("isCFGStackified", Bool),
        key("wasmEHFuncInfo", TargetMap).since(13),
    ],
    branches: Branches {
        applies: has_plain_branches,
        ..Branches::of(&["BR"], &["BR_IF", "BR_UNLESS"])
    },
    ..Rules::NONE
};

/// Once the graph is made into nested blocks, branches name depths and not blocks.
fn has_plain_branches(cx: &Context) -> bool {
    let info = cx.function.properties().get("machineFunctionInfo").and_then(Value::as_map);
    info.and_then(|info| info.bool("isCFGStackified")) != Some(true)
}
