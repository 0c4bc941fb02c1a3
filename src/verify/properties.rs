//! The keys that sum up a body, against that body: `isSSA`, `noPhis`, `noVRegs` and `hasFakeUses`.
//!
//! llc checks these as it reads a function, so `failedISel` does not excuse them. `selected` and
//! `regBankSelected` are checked with each instruction. Whether the code is legal for the target, as
//! `legalized` claims, cannot be seen.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::finding::{Finding, Findings, Offender};
use super::{Location, Rule};
use crate::model::name::names;
use crate::model::{Function, InstId, Name, RegisterOperand};

pub(super) fn check(cx: &Context, findings: &mut Findings) {
    let function = cx.function;
    let claims = |key, value| function.properties().bool(key) == Some(value);
    let mut contradict = |key, value, what, place: Option<Location>| {
        let message = format!("`{key}` is {value}, but the function has {what}");
        let finding =
            Finding::new(Rule::FalseProperty, Location::Key(key), message).of_upkeep(true);
        findings.extend(place.map(|place| finding.with_related(place, "here")));
    };
    let first = |opcodes: &[Name]| {
        cx.view.as_ref().is_none_or(|view| view.has_any_opcode(opcodes)).then_some(())?;
        let is_wanted = |&id: &InstId| opcodes.contains(&function[id].opcode);
        function.instructions().find(is_wanted).map(Location::Instruction)
    };
    if claims("noVRegs", true) && cx.declarations().iter().len() > 0 {
        let declared = function.registers().next().map(|it| Location::Declaration(it.id));
        let named = || virtual_operands(function).next().map(|(place, _)| place);
        contradict("noVRegs", true, "a virtual register", declared.or_else(named));
    }
    if claims("noPhis", true) {
        contradict("noPhis", true, "a PHI", first(names!["PHI", "G_PHI"]));
    }
    if claims("hasFakeUses", false) {
        contradict("hasFakeUses", false, "a `FAKE_USE`", first(names!["FAKE_USE"]));
    }
    if claims("isSSA", true) && cx.all_writes().iter().any(|it| it.count > 1 || it.any_is_partial) {
        report_defs(function, findings);
    }
}

fn report_defs(function: &Function, findings: &mut Findings) {
    let mut firsts = FxHashMap::default();
    for (place, def) in virtual_operands(function).filter(|(_, it)| it.is_def()) {
        let (register, first) = (def.register, *firsts.entry(def.register).or_insert(place));
        let finding = if first != place {
            let message = format!("`{register}` has a second def, in SSA form");
            Finding::new(Rule::NotSsa, place, message).with_related(first, "first defined here")
        } else if def.sub_register.is_some() {
            let message = format!("only a part of `{register}` is defined, in SSA form");
            Finding::new(Rule::NotSsa, place, message)
        } else {
            continue;
        };
        let finding = finding.with_related(Location::Key("isSSA"), "this asks for SSA form");
        findings.add(finding.once_for(Offender::Register(register)));
    }
}

fn virtual_operands(function: &Function) -> impl Iterator<Item = (Location, &RegisterOperand)> {
    function.instructions().flat_map(move |id| {
        function[id].operands.iter().enumerate().filter_map(move |(index, operand)| {
            let named = operand.as_register().filter(|it| it.register.is_virtual());
            Some((Location::Operand(id, index), named?))
        })
    })
}
