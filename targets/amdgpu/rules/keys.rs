//! The keys of AMDGPU's `machineFunctionInfo:`.

use crate::model::keys::Shape::{self, Bool, FlowMap, List, Map, Text, Unsigned};
use crate::model::keys::{Key, key};
use crate::verify::target_rules::Content::{self, FrameIndex, RegisterOf, Registers, WideNumber};

pub(super) const KEYS: &[Key] = &[
    key("explicitKernArgSize", Unsigned),
    key("maxKernArgAlign", Unsigned).default("1"),
    key("ldsSize", Unsigned),
    key("gdsSize", Unsigned).since(15),
    key("dynLDSAlign", Unsigned).default("1"),
    key("isEntryFunction", Bool),
    key("isChainFunction", Bool).since(18),
    key("noSignedZerosFPMath", Bool),
    key("memoryBound", Bool),
    key("waveLimiter", Bool),
    key("hasSpilledSGPRs", Bool),
    key("hasSpilledVGPRs", Bool),
    key("numWaveDispatchSGPRs", Unsigned).since(22),
    key("numWaveDispatchVGPRs", Unsigned).since(22),
    key("scratchRSrcReg", Text).default("$private_rsrc_reg"),
    key("frameOffsetReg", Text).default("$fp_reg"),
    key("stackPtrOffsetReg", Text).default("$sp_reg"),
    key("bytesInStackArgArea", Unsigned).since(15),
    key("returnsVoid", Bool).default("true").since(15),
    key("argumentInfo", Map(ARGUMENTS)),
    key("psInputAddr", Unsigned).since(17),
    key("psInputEnable", Unsigned).since(17),
    key("maxMemoryClusterDWords", Unsigned).default("8").since(20),
    key("mode", Map(MODE)),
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
    key("minNumAGPRs", Unsigned).computed().since(23),
];

const MODE: &[Key] = &[
    key("ieee", Bool).default("true"),
    key("dx10-clamp", Bool).default("true"),
    key("fp32-input-denormals", Bool).default("true"),
    key("fp32-output-denormals", Bool).default("true"),
    key("fp64-fp16-input-denormals", Bool).default("true"),
    key("fp64-fp16-output-denormals", Bool).default("true"),
];

const ARGUMENT: Shape =
    FlowMap(&[key("reg", Text), key("offset", Unsigned), key("mask", Unsigned)]);

const ARGUMENTS: &[Key] = &[
    key("privateSegmentBuffer", ARGUMENT),
    key("dispatchPtr", ARGUMENT),
    key("queuePtr", ARGUMENT),
    key("kernargSegmentPtr", ARGUMENT),
    key("dispatchID", ARGUMENT),
    key("flatScratchInit", ARGUMENT),
    key("privateSegmentSize", ARGUMENT),
    key("firstKernArgPreloadReg", ARGUMENT).since(22),
    key("workGroupIDX", ARGUMENT),
    key("workGroupIDY", ARGUMENT),
    key("workGroupIDZ", ARGUMENT),
    key("workGroupInfo", ARGUMENT),
    key("LDSKernelId", ARGUMENT).since(15),
    key("privateSegmentWaveByteOffset", ARGUMENT),
    key("implicitArgPtr", ARGUMENT),
    key("implicitBufferPtr", ARGUMENT),
    key("workItemIDX", ARGUMENT),
    key("workItemIDY", ARGUMENT),
    key("workItemIDZ", ARGUMENT),
];

const fn of(class: &'static str) -> Content {
    RegisterOf { class, placeholder: None }
}

pub(super) const CONTENTS: &[(&str, Content)] = &[
    ("explicitKernArgSize", WideNumber),
    ("scratchRSrcReg", RegisterOf { class: "sgpr_128", placeholder: Some("private_rsrc_reg") }),
    ("frameOffsetReg", RegisterOf { class: "sgpr_32", placeholder: Some("fp_reg") }),
    ("stackPtrOffsetReg", RegisterOf { class: "sgpr_32", placeholder: Some("sp_reg") }),
    ("argumentInfo.privateSegmentBuffer.reg", of("sgpr_128")),
    ("argumentInfo.dispatchPtr.reg", of("sreg_64")),
    ("argumentInfo.queuePtr.reg", of("sreg_64")),
    ("argumentInfo.kernargSegmentPtr.reg", of("sreg_64")),
    ("argumentInfo.dispatchID.reg", of("sreg_64")),
    ("argumentInfo.flatScratchInit.reg", of("sreg_64")),
    ("argumentInfo.privateSegmentSize.reg", of("sgpr_32")),
    ("argumentInfo.firstKernArgPreloadReg.reg", of("sgpr_32")),
    ("argumentInfo.workGroupIDX.reg", of("sgpr_32")),
    ("argumentInfo.workGroupIDY.reg", of("sgpr_32")),
    ("argumentInfo.workGroupIDZ.reg", of("sgpr_32")),
    ("argumentInfo.workGroupInfo.reg", of("sgpr_32")),
    ("argumentInfo.LDSKernelId.reg", of("sgpr_32")),
    ("argumentInfo.privateSegmentWaveByteOffset.reg", of("sgpr_32")),
    ("argumentInfo.implicitArgPtr.reg", of("sreg_64")),
    ("argumentInfo.implicitBufferPtr.reg", of("sreg_64")),
    ("argumentInfo.workItemIDX.reg", of("vgpr_32")),
    ("argumentInfo.workItemIDY.reg", of("vgpr_32")),
    ("argumentInfo.workItemIDZ.reg", of("vgpr_32")),
    ("spillPhysVGPRs", Registers),
    ("wwmReservedRegs", Registers),
    ("vgprForAGPRCopy", Registers),
    ("sgprForEXECCopy", Registers),
    ("longBranchReservedReg", Registers),
    ("scavengeFI", FrameIndex),
];
