//! The values in `machineFunctionInfo:` that mean the same as leaving their key out.

use crate::model::yaml::Value;

/// The keys whose default is not false, zero or empty.
const DEFAULTS: &[(&str, &str)] = &[
    ("amxProgModel", "None"),
    ("dx10-clamp", "true"),
    ("dynLDSAlign", "1"),
    ("fp32-input-denormals", "true"),
    ("fp32-output-denormals", "true"),
    ("fp64-fp16-input-denormals", "true"),
    ("fp64-fp16-output-denormals", "true"),
    ("frameOffsetReg", "$fp_reg"),
    ("ieee", "true"),
    ("maxKernArgAlign", "1"),
    ("maxMemoryClusterDWords", "8"),
    ("returnsVoid", "true"),
    ("scratchRSrcReg", "$private_rsrc_reg"),
    ("stackPtrOffsetReg", "$sp_reg"),
];

/// AArch64's keys that are unknown, rather than false or zero, when they are left out.
const OPTIONAL: &[&str] =
    &["hasRedZone", "hasStackFrame", "stackSizeSVE", "stackSizeZPR", "stackSizePPR"];

pub(crate) fn is_default(key: &str, value: &Value) -> bool {
    let text = value.as_text();
    match (DEFAULTS.iter().find(|(name, _)| *name == key), value.collection()) {
        (Some((_, default)), _) => text.is_some_and(|text| text == *default),
        (None, Some(collection)) => collection.members().next().is_none(),
        (None, None) => {
            !OPTIONAL.contains(&key) && text.is_none_or(|it| matches!(&*it, "" | "0" | "false"))
        }
    }
}
