//! `machineFunctionInfo:`, whose keys are each target's own.

use super::context::{Context, at};
use super::declarations::filled;
use super::keys;
use super::scope::{Numbered, Scope};
use crate::diagnostic::quote;
use crate::model::keys::Shape::{Bool, List, Map, Signed, TargetMap, Text, Unsigned};
use crate::model::keys::{Key, key};
use crate::model::numbered;
use crate::model::yaml::{self, Member, Value};

const AARCH64: &[Key] = &[
    key("hasRedZone", Bool),
    key("stackSizeSVE", Unsigned),
    key("stackSizeZPR", Unsigned),
    key("stackSizePPR", Unsigned),
    key("hasStackFrame", Bool),
    key("hasStreamingModeChanges", Bool),
];
const ARM: &[Key] = &[key("isLRSpilled", Bool)];
const HEXAGON: &[Key] = &[key("stackAlignBaseReg", Text)];
const RISCV: &[Key] = &[key("varArgsFrameIndex", Signed), key("varArgsSaveSize", Signed)];
const WEBASSEMBLY: &[Key] = &[
    key("params", List(&Text)),
    key("results", List(&Text)),
    key("isCFGStackified", Bool),
    key("wasmEHFuncInfo", TargetMap),
];
const X86: &[Key] = &[key("amxProgModel", Text)];

const AMDGPU: &[Key] = &[
    key("explicitKernArgSize", Unsigned),
    key("maxKernArgAlign", Unsigned),
    key("ldsSize", Unsigned),
    key("gdsSize", Unsigned),
    key("dynLDSAlign", Unsigned),
    key("isEntryFunction", Bool),
    key("isChainFunction", Bool),
    key("noSignedZerosFPMath", Bool),
    key("memoryBound", Bool),
    key("waveLimiter", Bool),
    key("hasSpilledSGPRs", Bool),
    key("hasSpilledVGPRs", Bool),
    key("numWaveDispatchSGPRs", Unsigned),
    key("numWaveDispatchVGPRs", Unsigned),
    key("scratchRSrcReg", Text),
    key("frameOffsetReg", Text),
    key("stackPtrOffsetReg", Text),
    key("bytesInStackArgArea", Unsigned),
    key("returnsVoid", Bool),
    key("argumentInfo", TargetMap),
    key("psInputAddr", Unsigned),
    key("psInputEnable", Unsigned),
    key("maxMemoryClusterDWords", Unsigned),
    key("mode", Map(AMDGPU_MODE)),
    key("highBitsOf32BitAddress", Unsigned),
    key("occupancy", Unsigned),
    key("spillPhysVGPRs", List(&Text)),
    key("wwmReservedRegs", List(&Text)),
    key("scavengeFI", Text),
    key("vgprForAGPRCopy", Text),
    key("sgprForEXECCopy", Text),
    key("longBranchReservedReg", Text),
    key("hasInitWholeWave", Bool),
    key("dynamicVGPRBlockSize", Unsigned),
    key("scratchReservedForDynamicVGPRs", Unsigned),
    key("numKernargPreloadSGPRs", Unsigned),
    key("isWholeWaveFunction", Bool),
];

const AMDGPU_MODE: &[Key] = &[
    key("ieee", Bool),
    key("dx10-clamp", Bool),
    key("fp32-input-denormals", Bool),
    key("fp32-output-denormals", Bool),
    key("fp64-fp16-input-denormals", Bool),
    key("fp64-fp16-output-denormals", Bool),
];

const AMDGPU_ARGUMENT: &[Key] = &[key("reg", Text), key("offset", Unsigned), key("mask", Unsigned)];

/// A key, the class of its register, and the placeholder that may stand in for one.
const AMDGPU_REGISTERS: [(&str, &str, &str); 3] = [
    ("scratchRSrcReg", "sgpr_128", "private_rsrc_reg"),
    ("frameOffsetReg", "sgpr_32", "fp_reg"),
    ("stackPtrOffsetReg", "sgpr_32", "sp_reg"),
];

pub(super) fn check(cx: &mut Context, scope: &Scope) {
    let Some(member) = scope.function.properties().member("machineFunctionInfo") else { return };
    let (Some(info), Some(tables), true) = (member.value().as_map(), cx.tables, cx.is_upstream)
    else {
        return;
    };
    let known = match tables.name() {
        "aarch64" => AARCH64,
        "amdgpu" => AMDGPU,
        "arm" => ARM,
        "hexagon" => HEXAGON,
        "riscv" => RISCV,
        "webassembly" => WEBASSEMBLY,
        "x86" => X86,
        _ => return,
    };
    keys::check_map(cx, info, known, at(member.key_span()));
    if tables.name() == "amdgpu" {
        check_amdgpu(cx, scope, info);
    }
}

fn check_amdgpu(cx: &mut Context, scope: &Scope, info: &yaml::Map) {
    for (key, class, placeholder) in AMDGPU_REGISTERS {
        let Some(member) = info.member(key) else { continue };
        let is_wrong = |cx: &Context, name: &str| {
            name != placeholder && cx.tables.is_some_and(|it| !it.class_contains(class, name))
        };
        if let Some(name) = cx.check_physical(member).filter(|name| is_wrong(cx, name)) {
            let message = format!("`{key}` takes a register of the class `{class}`, not `${name}`");
            cx.error("bad_value", at(member.value_span()), message);
        }
    }
    let optional = ["vgprForAGPRCopy", "sgprForEXECCopy", "longBranchReservedReg"];
    let listed = info.items("spillPhysVGPRs").chain(info.items("wwmReservedRegs"));
    for register in optional.iter().filter_map(|key| filled(info, key)).chain(listed) {
        cx.check_physical(register);
    }
    let arguments =
        info.get("argumentInfo").and_then(Value::as_map).into_iter().flat_map(yaml::Map::members);
    for (argument, span) in
        arguments.filter_map(|it| Some((it.value().as_map()?, at(it.key_span()))))
    {
        keys::check_map(cx, argument, AMDGPU_ARGUMENT, span);
        argument.member("reg").and_then(|register| cx.check_physical(register));
    }
    if let Some(member) = filled(info, "scavengeFI") {
        check_frame_index(cx, scope, member);
    }
}

/// Unlike an operand, this gives an object's position and not its id.
fn check_frame_index(cx: &mut Context, scope: &Scope, member: &Member) {
    let (Some(text), span) = (member.value().as_text(), at(member.value_span())) else { return };
    let kinds = [Numbered::Stack, Numbered::FixedStack];
    let Some((kind, (position, _))) =
        kinds.into_iter().find_map(|it| Some((it, numbered(&text, it.prefix())?)))
    else {
        return cx.error(
            "bad_value",
            span,
            format!("expected a stack object, found {}", quote(&text)),
        );
    };
    if scope.count(kind).is_some_and(|count| position as usize >= count) {
        let message = format!("`{}:` has no object at position {position}", kind.key());
        cx.error("undefined_stack_object", span, message);
    }
}
