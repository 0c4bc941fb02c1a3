//! The implicit operands and the ties that llc's parser asks of an instruction.

use rustc_hash::FxHashSet;

use super::context::{Context, at};
use super::names;
use crate::model::{Instruction, Name, Operand, Register, Span};
use crate::target::quirks::NarrowedRegister;
use crate::target::tables::{Opcode, OpcodeFlag};
use crate::{Diagnostic, Fix, FixKind, verify};

pub(super) fn check(cx: &mut Context, instruction: &Instruction, descriptions: &[&Opcode]) {
    if instruction.registers().any(|it| it.tied_def().is_some()) {
        check_ties(cx, instruction);
    }
    // The releases may describe the opcode differently. Judge by one whose operands fit, if any.
    let lacks_some = |it: &&Opcode| missing_implicit(instruction, it).next().is_some();
    if !descriptions.iter().any(lacks_some) {
        return;
    }
    let mut fitting: Vec<_> = descriptions.to_vec();
    fitting.retain(|it| verify::fits(instruction, it));
    let candidates = if fitting.is_empty() { descriptions } else { &fitting };
    if candidates.iter().all(lacks_some) {
        report_missing_implicit(cx, instruction, candidates[0]);
    }
}

pub(super) fn check_opcode(cx: &mut Context, instruction: &Instruction) {
    if cx.lacks(names::OPCODE, instruction.opcode) {
        let span = at(instruction.opcode_span());
        cx.report_unknown(names::OPCODE, instruction.opcode, span, |cx, suggestion| {
            if fits(cx, suggestion.name, instruction) { suggestion } else { suggestion.doubtful() }
        });
    }
}

/// Whether the explicit operands would suit `opcode`, or nothing is known about it.
pub(super) fn fits(cx: &mut Context, opcode: Name, instruction: &Instruction) -> bool {
    let descriptions = cx.descriptions(opcode);
    descriptions.is_empty() || descriptions.iter().any(|it| verify::fits(instruction, it))
}

/// The registers that the opcode always touches and the instruction does not name, with whether
/// each is written.
fn missing_implicit<'d>(
    instruction: &Instruction,
    description: &'d Opcode,
) -> impl Iterator<Item = (bool, &'d str)> {
    let is_exempt = description.is(OpcodeFlag::Call) || description.is(OpcodeFlag::Variadic);
    let defs = description.implicit_defs.iter().map(|name| (true, name.as_str()));
    let uses = description.implicit_uses.iter().map(|name| (false, name.as_str()));
    defs.chain(uses)
        .filter(move |&(is_def, name)| !is_exempt && named(instruction, is_def, name).is_none())
}

fn named<'i>(instruction: &'i Instruction, is_def: bool, name: &str) -> Option<&'i Operand> {
    instruction.operands.iter().find(|operand| {
        operand.as_register().is_some_and(|it| {
            it.is_def() == is_def && matches!(it.register, Register::Physical(it) if it == name)
        })
    })
}

fn report_missing_implicit(cx: &mut Context, instruction: &Instruction, description: &Opcode) {
    let is_misspelt =
        |register| matches!(register, Register::Physical(name) if cx.lacks(names::REGISTER, name));
    if instruction.registers().filter(|it| it.is_implicit()).map(|it| it.register).any(is_misspelt)
    {
        return;
    }
    let mut absent = Vec::new();
    for (is_def, name) in missing_implicit(instruction, description) {
        let spelling = format!("{} ${name}", if is_def { "implicit-def" } else { "implicit" });
        match narrowed(cx, instruction, is_def, name) {
            Some((span, NarrowedRegister { wide, narrow, mode, .. })) => {
                let title = format!("write `${wide}`, which llc narrows again in {mode}");
                let fix = Fix::new(FixKind::Lossless, title).replace(span, format!("${wide}"));
                let message = format!("llc prints `${narrow}` here, but reads only `{spelling}`");
                cx.report(
                    Diagnostic::error("missing_implicit_operand", span, message).with_fix(fix),
                );
            }
            None => absent.push(spelling),
        }
    }
    if absent.is_empty() {
        return;
    }
    let (opcode, list) = (at(instruction.opcode_span()), absent.join(", "));
    let follows_operand =
        instruction.operands.last().is_some_and(|last| last.span() > Some(opcode));
    let text = match (follows_operand, instruction.clauses.is_empty()) {
        (true, _) => format!(", {list}"),
        (false, true) => format!(" {list}"),
        (false, false) => format!(" {list},"),
    };
    let fix = Fix::new(FixKind::Certain, format!("add `{list}`"))
        .insert(cx.operands_end(instruction), text);
    let message = format!("`{}` lacks `{list}`", instruction.opcode);
    cx.report(Diagnostic::error("missing_implicit_operand", opcode, message).with_fix(fix));
}

fn check_ties(cx: &mut Context, instruction: &Instruction) {
    let mut tied = FxHashSet::default();
    for operand in &instruction.operands {
        let Some((register, index)) =
            operand.as_register().and_then(|it| Some((it, it.tied_def()?)))
        else {
            continue;
        };
        let def = instruction.operands.get(index as usize);
        let message = match def.map(|def| def.as_register().is_some_and(|it| it.is_def())) {
            _ if register.is_def() => "only a use can be tied to a def".to_owned(),
            None => format!("this instruction has no operand {index}"),
            Some(false) => format!("operand {index} is not a def"),
            Some(true) if !tied.insert(index) => {
                format!("operand {index} is already tied to another use")
            }
            Some(true) => continue,
        };
        let span = cx.narrow(at(operand.span()), &format!("tied-def {index}"));
        let error = Diagnostic::error("bad_tie", span, message);
        cx.report(match def.and_then(Operand::span).filter(|&def| Some(def) != operand.span()) {
            Some(def) => error.with_related(def, format!("operand {index}")),
            None => error,
        });
    }
}

/// Where llc has printed a part of the implicit register `name` in its place.
fn narrowed(
    cx: &Context,
    instruction: &Instruction,
    is_def: bool,
    name: &str,
) -> Option<(Span, NarrowedRegister)> {
    let narrowed = cx.tables?.backend().quirks.narrowed_register.filter(|it| it.wide == name)?;
    let operand = named(instruction, is_def, narrowed.narrow)
        .filter(|it| it.as_register().is_some_and(|it| it.is_implicit()))?;
    Some((cx.find(operand.span()?, &format!("${}", narrowed.narrow))?, narrowed))
}
