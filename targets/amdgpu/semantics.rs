//! AMDGPU for the validator: `$exec`, the pseudos of divergent control flow, and spills to lanes.

use super::VCC;
use crate::model::{Function, Register, RegisterOperand};
use crate::target::semantics::{
    Destination, Meaning, Operator, Site, TargetSemantics, Value, count, reads,
};
use crate::target::tables::OpcodeFlag;

/// The pseudos of divergent control flow that write `$exec`.
const STRUCTURED: [&str; 4] = ["SI_IF", "SI_ELSE", "SI_LOOP", "SI_END_CF"];
/// The scopes of atomics. Each has the threads of those before it.
const SCOPES: [&str; 6] = ["singlethread", "wavefront", "workgroup", "cluster", "agent", ""];
/// What marks the opcodes that index a tuple by `$m0`.
const INDEXED: [&str; 2] = ["_MOVREL", "_indirect"];
/// What marks the opcodes that LLVM commutes only into another opcode.
const ASYMMETRIC: [&str; 10] =
    ["SUB", "SHL", "SHR", "CNDMASK", "CMPX", "CLASS", "LT_", "LE_", "GT_", "GE_"];

pub(super) struct Amdgpu;

impl TargetSemantics for Amdgpu {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let (name, value) = (site.name(), |operand| site.value(operand));
        let spill = name.strip_prefix("SI_SPILL_");
        let slot = || value(1) + site.immediate(3).unwrap_or(0);
        if INDEXED.iter().any(|it| name.contains(it)) {
            read_whole_tuple(site, meaning);
        }
        if name.starts_with("V_") || spill.is_some() {
            guard_by_exec(site, meaning);
        }
        match name {
            "S_MOV_B32"
            | "S_MOV_B32_term"
            | "S_MOV_B64_term"
            | "S_MOV_B64"
            | "S_MOV_B64_IMM_PSEUDO"
            | "V_MOV_B32_e32"
            | "V_MOV_B64_PSEUDO"
            | "AV_MOV_B32_IMM_PSEUDO"
            | "AV_MOV_B64_IMM_PSEUDO"
            | "V_ACCVGPR_WRITE_B32_e64"
            | "V_ACCVGPR_READ_B32_e64"
            | "V_ACCVGPR_MOV_B32"
            | "WWM_COPY" => meaning.is_move(value(1)),
            "SI_SPILL_S32_TO_VGPR" if let Some(lane) = site.immediate(2) => {
                meaning.is_move(value(3).combine(Operator::WriteLane(lane as u8), value(1)));
            }
            "SI_RESTORE_S32_FROM_VGPR" => {
                meaning.is_move(value(1).combine(Operator::ReadLane, value(2)))
            }
            _ if spill.is_some_and(|it| it.ends_with("_SAVE")) => {
                meaning.is_store(slot(), value(0))
            }
            _ if spill.is_some_and(|it| it.ends_with("_RESTORE")) => {
                meaning.is_move(slot().load_whole())
            }
            "S_CBRANCH_SCC0" | "S_CBRANCH_SCC1" | "S_CBRANCH_VCCZ" | "S_CBRANCH_VCCNZ"
            | "S_CBRANCH_EXECZ" | "S_CBRANCH_EXECNZ" => {
                meaning.operation = "zero".into();
                meaning.is_negated =
                    matches!(name, "S_CBRANCH_SCC1" | "S_CBRANCH_VCCNZ" | "S_CBRANCH_EXECNZ");
            }
            // These only steer the scheduler.
            "SCHED_BARRIER" | "SCHED_GROUP_BARRIER" | "IGLP_OPT" => meaning.has_effects = false,
            _ if name.starts_with("S_") => mask_operation(site, meaning),
            _ => {}
        }
        commute(site, meaning);
    }

    fn stack_pointers(&self) -> &[&str] {
        &["sgpr32"]
    }

    fn spaces_overlap(&self, one: u32, other: u32) -> bool {
        const FLAT: u32 = 0;
        const REGION: u32 = 2;
        let is_constant = |space| matches!(space, 4 | 6);
        // Region, local and private memory are apart. All others are views of global memory.
        let memory = |space| if matches!(space, 2 | 3 | 5) { space } else { 1 };
        match (one.min(other), one.max(other)) {
            _ if is_constant(one) || is_constant(other) => false,
            (FLAT, space) => space != REGION,
            _ => memory(one) == memory(other),
        }
    }

    /// A scope that ends in `one-as` orders only the address space of its access.
    fn scope_includes(&self, wide: &str, narrow: &str) -> bool {
        let rank = |scope: &str| {
            let threads = scope.strip_suffix("one-as").map_or(scope, |it| it.trim_end_matches('-'));
            Some((SCOPES.iter().position(|&it| it == threads)?, threads == scope))
        };
        rank(wide)
            .zip(rank(narrow))
            .is_some_and(|(wide, narrow)| wide.0 >= narrow.0 && wide.1 >= narrow.1)
    }

    fn sets_mask_directly(&self, function: &Function) -> bool {
        let is_exec = |it| matches!(it, Register::Physical(name) if name.starts_with("exec"));
        let mut instructions = function.instructions().map(|id| &function[id]);
        instructions.any(|it| it.defs().any(is_exec) && !STRUCTURED.contains(&&*it.opcode))
    }

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        let change =
            |is_meant: &dyn Fn(&str) -> bool| count(after, is_meant).cmp(&count(before, is_meant));
        let is_structured = |name: &str| STRUCTURED.contains(&name);
        if count(before, is_structured) > 0 && count(after, is_structured) == 0 {
            return Some("divergent control flow was lowered");
        }
        if reads(before, VCC.wide) && !reads(after, VCC.wide) && reads(after, VCC.narrow) {
            return Some("llc narrowed `$vcc` to `$vcc_lo`");
        }
        let is_folded = change(&|name| name.starts_with("V_CNDMASK")).is_lt()
            && change(&|name| name.starts_with("S_ANDN2")).is_gt();
        let is_quad = change(&|name| name.contains("WQM") || name.contains("WWM")).is_ne();
        (is_folded || is_quad).then_some("the masks of threads were rewritten")
    }
}

/// A vector instruction computes each thread's value alone, unless it is convergent.
fn guard_by_exec(site: Site<'_>, meaning: &mut Meaning) {
    let is_exec = |&operand: &usize| {
        site.physical(operand).is_some_and(|it| it.starts_with("exec"))
            && site.register(operand).is_some_and(RegisterOperand::is_implicit)
    };
    let mut operands = (0..site.instruction.operands.len()).filter(is_exec);
    let is_per_thread =
        !site.opcode.is(OpcodeFlag::Convergent) || site.name().starts_with("V_CMP_");
    if is_per_thread && let Some(position) = operands.find_map(|it| meaning.position(it)) {
        meaning.guard = Some(meaning.inputs.remove(position));
    }
}

/// The explicit operand of an indexed move is only the first element. An implicit one names the tuple.
fn read_whole_tuple(site: Site<'_>, meaning: &mut Meaning) {
    let is_tuple = |&at: &usize| {
        site.register(at).is_some_and(|it| it.is_implicit() && !it.is_def())
            && meaning.position(at).is_none()
    };
    let tuple = (0..site.instruction.operands.len()).find(is_tuple);
    meaning.inputs.extend(tuple.map(Value::Operand));
}

/// The operations on masks, which passes fuse and split.
fn mask_operation(site: Site<'_>, meaning: &mut Meaning) {
    let (one, name) = (site.value(1), site.name());
    let exec = site.machine.register(if name.contains("B64") { "exec" } else { "exec_lo" });
    let saves = name.contains("SAVEEXEC");
    let other = match exec {
        Some(exec) if saves => Value::Register(exec),
        // An immediate would leave too few bits to tell two values apart.
        _ if site.register(1).is_some() && site.register(2).is_some() => site.value(2),
        _ => return,
    };
    let old = other.clone();
    let result = match name {
        "S_AND_B32"
        | "S_AND_B64"
        | "S_AND_B32_term"
        | "S_AND_B64_term"
        | "S_AND_SAVEEXEC_B32"
        | "S_AND_SAVEEXEC_B64"
        | "S_AND_SAVEEXEC_B32_term"
        | "S_AND_SAVEEXEC_B64_term" => one & other,
        "S_OR_B32" | "S_OR_B64" | "S_OR_B32_term" | "S_OR_B64_term" | "S_OR_SAVEEXEC_B32"
        | "S_OR_SAVEEXEC_B64" => one | other,
        "S_XOR_B32" | "S_XOR_B64" | "S_XOR_B32_term" | "S_XOR_B64_term" | "S_XOR_SAVEEXEC_B32"
        | "S_XOR_SAVEEXEC_B64" => one ^ other,
        "S_ANDN2_B32"
        | "S_ANDN2_B64"
        | "S_ANDN2_B32_term"
        | "S_ANDN2_B64_term"
        | "S_ANDN2_SAVEEXEC_B32"
        | "S_ANDN2_SAVEEXEC_B64" => one & !other,
        "S_ORN2_B32" | "S_ORN2_B64" | "S_ORN2_SAVEEXEC_B32" | "S_ORN2_SAVEEXEC_B64" => one | !other,
        _ => return,
    };
    if !saves {
        return meaning.gives(result);
    }
    meaning.is_move(old);
    for output in &mut meaning.outputs[1..] {
        if let Destination::Operand(at) = output.place
            && site.physical(at).is_some_and(|it| it.starts_with("exec"))
        {
            output.value = Some(result.clone());
        }
    }
}

/// The first two sources commute, and each takes its modifiers along.
fn commute(site: Site<'_>, meaning: &mut Meaning) {
    let name = site.name();
    if meaning.commutes.take().is_none() || ASYMMETRIC.iter().any(|it| name.contains(it)) {
        return;
    }
    let operands = site.opcode.defs..site.opcode.operands.len();
    let mut sources = operands.filter(|&at| !site.machine.operand_classes(name, at).is_empty());
    let Some((first, second)) = sources.next().zip(sources.next()) else { return };
    meaning.commute(first, second);
    if second != first + 2 || first == site.opcode.defs {
        return;
    }
    // With SDWA, the last two operands choose the bytes of the sources.
    let last = site.opcode.operands.len() - 1;
    for (source, selector) in [(first, last - 1), (second, last)] {
        let mut modifiers = site.value(source - 1).opaque("modifiers");
        if name.ends_with("_sdwa") {
            modifiers = modifiers ^ site.value(selector).opaque("selector");
            meaning.replace(selector, 0.into());
        }
        meaning.replace(source, site.value(source).opaque("source") ^ modifiers);
        meaning.replace(source - 1, 0.into());
    }
}
