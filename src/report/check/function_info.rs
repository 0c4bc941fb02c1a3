//! `machineFunctionInfo:`, whose keys are each target's own.

use super::context::{Context, at};
use super::declarations::filled;
use super::keys;
use super::scope::Scope;
use crate::model::Entity;
use crate::model::keys::Shape::{Bool, List, Map, Signed, TargetMap, Text, Unsigned};
use crate::model::keys::{Key, key};
use crate::model::numbered;
use crate::model::yaml::{self, Member, Value};
use crate::support::diagnostic::quote;

const AARCH64: &[Key] = &[
    key("hasRedZone", Bool),
    key("stackSizeSVE", Unsigned).only(21, 21),
    key("stackSizeZPR", Unsigned).since(22),
    key("stackSizePPR", Unsigned).since(22),
    key("hasStackFrame", Bool).since(22),
    key("hasStreamingModeChanges", Bool).since(22),
];
const ARM: &[Key] = &[key("isLRSpilled", Bool).since(18)];
const HEXAGON: &[Key] = &[key("stackAlignBaseReg", Text).since(22)];
const RISCV: &[Key] =
    &[key("varArgsFrameIndex", Signed).since(14), key("varArgsSaveSize", Signed).since(14)];
const WEBASSEMBLY: &[Key] = &[
    key("params", List(&Text)).since(13),
    key("results", List(&Text)).since(13),
    key("isCFGStackified", Bool),
    key("wasmEHFuncInfo", TargetMap).since(13),
];
const X86: &[Key] = &[key("amxProgModel", Text).since(19)];

const AMDGPU: &[Key] = &[
    key("explicitKernArgSize", Unsigned),
    key("maxKernArgAlign", Unsigned),
    key("ldsSize", Unsigned),
    key("gdsSize", Unsigned).since(15),
    key("dynLDSAlign", Unsigned),
    key("isEntryFunction", Bool),
    key("isChainFunction", Bool).since(18),
    key("noSignedZerosFPMath", Bool),
    key("memoryBound", Bool),
    key("waveLimiter", Bool),
    key("hasSpilledSGPRs", Bool),
    key("hasSpilledVGPRs", Bool),
    key("numWaveDispatchSGPRs", Unsigned).since(22),
    key("numWaveDispatchVGPRs", Unsigned).since(22),
    key("scratchRSrcReg", Text),
    key("frameOffsetReg", Text),
    key("stackPtrOffsetReg", Text),
    key("bytesInStackArgArea", Unsigned).since(15),
    key("returnsVoid", Bool).since(15),
    key("argumentInfo", TargetMap),
    key("psInputAddr", Unsigned).since(17),
    key("psInputEnable", Unsigned).since(17),
    key("maxMemoryClusterDWords", Unsigned).since(20),
    key("mode", Map(AMDGPU_MODE)),
    key("highBitsOf32BitAddress", Unsigned),
    key("occupancy", Unsigned),
    key("spillPhysVGPRs", List(&Text)).since(20),
    key("wwmReservedRegs", List(&Text)).since(15),
    key("scavengeFI", Text).since(13),
    key("vgprForAGPRCopy", Text).since(15),
    key("sgprForEXECCopy", Text).since(17),
    key("longBranchReservedReg", Text).since(17),
    key("hasInitWholeWave", Bool).since(20),
    key("dynamicVGPRBlockSize", Unsigned).since(21),
    key("scratchReservedForDynamicVGPRs", Unsigned).since(21),
    key("numKernargPreloadSGPRs", Unsigned).since(22),
    key("isWholeWaveFunction", Bool).since(22),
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
    let kinds = [Entity::Stack(0), Entity::FixedStack(0)];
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
