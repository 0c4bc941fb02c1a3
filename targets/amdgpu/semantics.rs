//! AMDGPU for the validator: `$exec`, the pseudos of divergent control flow, and spills to lanes.

use super::VCC;
use crate::model::{Function, RegisterOperand};
use crate::target::machine::Machine;
use crate::target::semantics::{
    Meaning, Operator, Place, Site, TargetSemantics, Value, count, reads,
};
use crate::target::tables::OpcodeFlag;

pub(super) struct Amdgpu;

impl TargetSemantics for Amdgpu {
    fn serves(&self, machine: &Machine<'_>) -> bool {
        machine.tables().name() == "amdgpu"
    }

    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let (name, value) = (site.name().trim_end_matches("_term"), |operand| site.value(operand));
        let spill = name.strip_prefix("SI_SPILL_");
        if name.starts_with("V_") || spill.is_some() {
            guard_by_exec(site, meaning);
        }
        match name {
            "S_MOV_B32"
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
                meaning.is_store(value(1), value(0))
            }
            _ if spill.is_some_and(|it| it.ends_with("_RESTORE")) => {
                meaning.is_move(value(1).load_whole())
            }
            "S_CBRANCH_SCC0" | "S_CBRANCH_SCC1" | "S_CBRANCH_VCCZ" | "S_CBRANCH_VCCNZ"
            | "S_CBRANCH_EXECZ" | "S_CBRANCH_EXECNZ" => {
                let inputs = std::mem::take(&mut meaning.inputs);
                meaning.is_branch("zero", inputs, name.ends_with("NZ") || name.ends_with('1'));
            }
            // These only steer the scheduler.
            "SCHED_BARRIER" | "SCHED_GROUP_BARRIER" | "IGLP_OPT" => meaning.has_effects = false,
            _ if name.starts_with("S_") => scalar(site, name, meaning),
            _ if name.starts_with("V_") => vector(site, name, meaning),
            _ => {}
        }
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

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        let change =
            |is_meant: &dyn Fn(&str) -> bool| count(after, is_meant).cmp(&count(before, is_meant));
        let is_structured =
            |name: &str| matches!(name, "SI_IF" | "SI_ELSE" | "SI_LOOP" | "SI_END_CF");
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

/// The operations on masks, which passes fuse and split.
fn scalar(site: Site<'_>, name: &str, meaning: &mut Meaning) {
    meaning.operation = name.into();
    let Some(stem) = name.strip_suffix("_B64").or(name.strip_suffix("_B32")) else {
        if let Some(relation) = name.strip_prefix("S_CMP_") {
            comparison("S_CMP_", relation, [0, 1], meaning);
        }
        return;
    };
    let combine = |stem, one: Value, other: Value| match stem {
        "S_AND" => Some(one & other),
        "S_OR" => Some(one | other),
        "S_XOR" => Some(one ^ other),
        "S_ANDN2" => Some(one & !other),
        "S_ORN2" => Some(one | !other),
        _ => None,
    };
    let Some(stem) = stem.strip_suffix("_SAVEEXEC") else {
        // An immediate would leave too few bits to tell two values apart.
        if site.register(1).is_some() && site.register(2).is_some() {
            combine(stem, site.value(1), site.value(2))
                .into_iter()
                .for_each(|it| meaning.gives(it));
        }
        return;
    };
    let exec = site.machine.register(if name.ends_with("64") { "exec" } else { "exec_lo" });
    let Some(exec) = exec.map(Value::Register) else { return };
    let Some(new) = combine(stem, site.value(1), exec.clone()) else { return };
    meaning.is_move(exec);
    for output in &mut meaning.outputs[1..] {
        if let Place::Operand(at) = output.place
            && site.physical(at).is_some_and(|it| it.starts_with("exec"))
        {
            output.value = Some(new.clone());
        }
    }
}

/// Sources stand behind their modifiers, and a swap may change the opcode.
fn vector(site: Site<'_>, name: &str, meaning: &mut Meaning) {
    if meaning.commutes.take().is_none() {
        return;
    }
    let operands = site.opcode.operands.iter().enumerate().skip(site.opcode.defs);
    let is_source =
        |&(at, _): &(usize, _)| !site.machine.operand_classes(site.name(), at).is_empty();
    let mut sources = operands.filter(is_source).map(|(at, _)| at);
    let Some((first, second)) = sources.next().zip(sources.next()) else { return };
    if second == first + 2 && first > site.opcode.defs {
        // Each source takes its modifiers along, and with SDWA the choice of its bytes.
        let last = site.opcode.operands.len() - 1;
        for (source, selector) in [(first, last - 1), (second, last)] {
            if let Some(modifiers) = site.immediate(source - 1) {
                let mut salt = Value::Number(modifiers).opaque("modifiers");
                if name.ends_with("_sdwa") {
                    salt = salt ^ site.value(selector).opaque("selector");
                    meaning.replace(selector, 0.into());
                }
                meaning.replace(source, site.value(source).opaque("source") ^ salt);
                meaning.replace(source - 1, 0.into());
            }
        }
    }
    let sources = [first, second].map(|operand| operand - site.opcode.defs);
    if let Some(relation) = name.strip_prefix("V_CMP_") {
        comparison("V_CMP_", relation, sources, meaning);
    } else if name.contains("REV") && sources[1] < meaning.inputs.len() {
        meaning.inputs.swap(sources[0], sources[1]);
        meaning.operation = name.replace("REV", "").into();
    } else if !["SUB", "SHL", "SHR", "CNDMASK", "CMPX"].iter().any(|it| name.contains(it)) {
        meaning.commutes = Some(sources);
    }
}

/// Spells "greater" as "less", with the sources swapped.
fn comparison(prefix: &str, rest: &str, [one, other]: [usize; 2], meaning: &mut Meaning) {
    let Some((relation, ty)) = rest.split_once('_') else { return };
    let is_ordering = matches!(relation.trim_start_matches('N'), "GT" | "GE" | "LT" | "LE");
    meaning.commutes = (!is_ordering && relation != "CLASS").then_some([one, other]);
    if is_ordering && relation.contains('G') && other < meaning.inputs.len() {
        meaning.inputs.swap(one, other);
        meaning.operation = format!("{prefix}{}_{ty}", relation.replace('G', "L")).into();
    }
}
