//! The registers that a function takes, as `AMDGPUResourceUsageAnalysis` counts them.
//!
//! A wave is given every register up to the highest that the code names, whether it is live or not.

use rustc_hash::FxHashSet;

use crate::analysis::{Analyses, Unknown};
use crate::model::yaml::{Map, Value};
use crate::model::{Function, Instruction, Name, OperandKind, Register};
use crate::target::tables::OpcodeFlag;

/// The prefix of each file's registers, and its pressure set.
pub(super) const FILES: [(&str, &str); 3] =
    [("vgpr", "VGPR_32"), ("agpr", "AGPR_32"), ("sgpr", "SReg_32")];
/// No file is larger, so a name with a higher number is not a register.
const MAX_REGISTERS: u32 = 1024;

/// The keys of `machineFunctionInfo` that take registers from the allocator.
const SET_ASIDE: &[&str] = &[
    "scratchRSrcReg",
    "frameOffsetReg",
    "stackPtrOffsetReg",
    "sgprForEXECCopy",
    "vgprForAGPRCopy",
    "longBranchReservedReg",
];
/// Their registers start at the top of a file. Frame lowering moves them down to the first free ones.
const PARKED: &[&str] = &["scratchRSrcReg", "wwmReservedRegs"];

pub(super) struct Registers {
    /// In the order of [`FILES`].
    pub counts: [u32; 3],
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub is_estimate: bool,
}

/// The index in [`FILES`] and the number of each register of a name such as `vgpr2_vgpr3`.
fn parts(name: &str) -> impl Iterator<Item = (usize, u32)> {
    name.trim_start_matches('$').split('_').filter_map(|part| {
        let file = FILES.iter().position(|it| part.starts_with(it.0))?;
        Some((file, part[FILES[file].0.len()..].parse().ok().filter(|&it| it < MAX_REGISTERS)?))
    })
}

fn named_by(info: Option<&Map>, keys: &[&str]) -> FxHashSet<(usize, u32)> {
    let names = keys.iter().filter_map(|key| info?.get(key)).flat_map(Value::strings);
    names.flat_map(|name| parts(name.as_str())).collect()
}

/// How many of the first `budget` registers of a file the function keeps from the allocator.
pub(super) fn set_aside(info: Option<&Map>, file: usize, budget: u32) -> u32 {
    named_by(info, SET_ASIDE).iter().filter(|it| it.0 == file && it.1 < budget).count() as u32
}

fn physical(instruction: &Instruction) -> impl Iterator<Item = (Name, bool)> {
    instruction.registers().filter_map(|operand| match operand.register {
        Register::Physical(name) => Some((name, operand.is_implicit())),
        _ => None,
    })
}

fn awaits_frame_lowering(function: &Function) -> bool {
    let frame = function.properties().get("frameInfo").and_then(Value::as_map);
    let instructions = function.instructions().map(|id| &function[id]).filter(|it| !it.is_debug());
    // `u32::MAX` stands for "not yet computed".
    frame.and_then(|it| it.int("maxCallFrameSize")) == Some(u32::MAX)
        || (instructions.flat_map(|it| &it.operands))
            .any(|it| matches!(it.kind, OperandKind::Stack(_) | OperandKind::FixedStack(_)))
}

impl Registers {
    pub(super) fn of(
        analyses: &Analyses<'_>,
        info: Option<&Map>,
        release: u8,
    ) -> Result<Self, Unknown> {
        let (view, pressure) = (analyses.view(), analyses.pressure()?);
        let (function, machine) = (view.function(), view.machine());
        let is_estimate = !pressure.is_allocated() || awaits_frame_lowering(function);
        let code = || function.instructions().filter(|&id| !function[id].is_debug());
        let has_calls = code().any(|id| view.opcode(id).is(OpcodeFlag::Call));
        let (mut names, mut scratch_is_explicit) = (FxHashSet::default(), false);
        for id in code() {
            // Around calls, llc passes over the VGPRs that are only handed on.
            let is_passed_over = has_calls
                && release >= 21
                && function[id].opcode != "BUNDLE"
                && [OpcodeFlag::Call, OpcodeFlag::Meta].iter().any(|&it| view.opcode(id).is(it));
            for (name, is_implicit) in physical(&function[id]) {
                scratch_is_explicit |= !is_implicit && name.starts_with("flat_scr");
                names.extend((!is_passed_over || !name.starts_with("vgpr")).then_some(name));
            }
        }
        let parked = if is_estimate { named_by(info, PARKED) } else { FxHashSet::default() };
        let (mut counts, mut moved) = ([0; 3], [0; 3]);
        for (file, number) in FxHashSet::from_iter(names.iter().flat_map(|it| parts(it))) {
            match parked.contains(&(file, number)) {
                true => moved[file] += 1,
                false => counts[file] = counts[file].max(number + 1),
            }
        }
        for (file, (_, set)) in FILES.into_iter().enumerate() {
            let set = machine.pressure_set(set).filter(|&set| !pressure.counts_physical(set));
            let peak = set.and_then(|set| pressure.peak(set)).map_or(0, |peak| peak.registers);
            counts[file] = counts[file].max(peak) + moved[file];
        }
        // Every FLAT instruction lists `$flat_scr`, which matters only if the kernel sets it up.
        let arguments = info.and_then(|it| it.get("argumentInfo")?.as_map());
        let initial = arguments.and_then(|it| it.get("flatScratchInit")?.as_map()?.text("reg"));
        let sets_up_scratch = initial.is_some_and(|initial| {
            names.iter().any(|it| it.starts_with("flat_scr"))
                || function.live_ins().any(|it| Some(it.register) == Register::read(&initial))
        });
        Ok(Self {
            counts,
            uses_vcc: names.iter().any(|it| it.starts_with("vcc")),
            uses_flat_scratch: scratch_is_explicit || sets_up_scratch,
            is_estimate,
        })
    }
}
