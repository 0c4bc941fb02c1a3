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

/// The keys that are unknown, rather than false or zero, when they are left out.
const OPTIONAL: &[&str] =
    &["hasRedZone", "hasStackFrame", "stackSizeSVE", "stackSizeZPR", "stackSizePPR", "minNumAGPRs"];

/// The keys whose absence means `false`, zero or an empty value. No two
/// targets share a name. AArch64's are not here: for those, absence means "not worked out yet".
const ZERO: &str = "\
    isLRSpilled varArgsFrameIndex varArgsSaveSize stackAlignBaseReg \
    isCFGStackified params results wasmEHFuncInfo \
    explicitKernArgSize ldsSize gdsSize isEntryFunction isChainFunction noSignedZerosFPMath \
    memoryBound waveLimiter hasSpilledSGPRs hasSpilledVGPRs numWaveDispatchSGPRs \
    numWaveDispatchVGPRs bytesInStackArgArea psInputAddr psInputEnable mode \
    highBitsOf32BitAddress vgprForAGPRCopy sgprForEXECCopy longBranchReservedReg \
    hasInitWholeWave dynamicVGPRBlockSize scratchReservedForDynamicVGPRs \
    numKernargPreloadSGPRs isWholeWaveFunction";

/// A key that no release has is taken to be `false`, zero or empty by default.
pub(crate) fn is_default(key: &str, value: &Value) -> bool {
    match DEFAULTS.iter().find(|(name, _)| *name == key) {
        Some((_, default)) => value.as_text().is_some_and(|text| text == *default),
        None => value.is_zero() && !OPTIONAL.contains(&key),
    }
}

/// As [`is_default`], for the keys whose default is known.
pub(crate) fn is_known_default(key: &str, value: &Value) -> bool {
    is_default(key, value) && (!value.is_zero() || ZERO.split(' ').any(|known| known == key))
}
