//! An instruction's operands against the description of its opcode.

use rustc_hash::FxHashSet;

use super::context::{Context, at};
use super::scope::Scope;
use super::{instructions, names};
use crate::model::{InstId, Instruction, Name, Operand, OperandKind, Register, Releases, Symbol};
use crate::target::tables::{Opcode, OpcodeFlag, OperandType};
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check(cx: &mut Context, scope: &Scope, id: InstId) {
    let instruction = &scope.function[id];
    check_ties(cx, instruction);
    let descriptions = cx.descriptions(instruction.opcode);
    let Some(newest) = descriptions.first() else { return };
    // The releases may describe the opcode differently. Judge by one whose operands fit, if any.
    let misfit = |cx: &Context, description| {
        scope.is_verified.then(|| misfit(cx, instruction, description)).flatten()
    };
    let fitting = || descriptions.iter().filter(|it| misfit(cx, it).is_none());
    if !fitting().any(|it| missing_implicit(instruction, it).next().is_none()) {
        let closest = *fitting().next().unwrap_or(newest);
        if let Some(misfit) = misfit(cx, closest) {
            cx.report(misfit.explain(instruction, closest));
        }
        report_missing_implicit(cx, instruction, closest);
    }
    if scope.is_verified
        && !scope.function.opens_bundle(id)
        && !instruction.opcode.starts_with("INLINEASM")
    {
        check_memory_access(cx, instruction, &descriptions);
    }
}

/// Whether the explicit operands would suit `opcode`, or nothing is known about it.
pub(super) fn fits(cx: &mut Context, opcode: Name, instruction: &Instruction) -> bool {
    let descriptions = cx.descriptions(opcode);
    descriptions.is_empty() || descriptions.iter().any(|it| misfit(cx, instruction, it).is_none())
}

enum Misfit<'i> {
    TooFew,
    TooMany(&'i Operand),
    /// An operand with its position, and what belongs there.
    Kind(&'i Operand, usize, &'static str),
}

/// The first thing that llc's verifier would say against the explicit operands.
fn misfit<'i>(
    cx: &Context,
    instruction: &'i Instruction,
    description: &Opcode,
) -> Option<Misfit<'i>> {
    let (is_variadic, described) =
        (description.is(OpcodeFlag::Variadic), description.operands.len());
    // The last described operand of a variadic opcode stands for the whole list.
    let fixed = described.saturating_sub(usize::from(is_variadic));
    // These have a def or none, and their other operands shift to suit.
    if matches!(&*instruction.opcode, "PATCHPOINT" | "STATEPOINT" | "INLINEASM" | "INLINEASM_BR") {
        return None;
    }
    if instruction.operands.len() < described || instruction.explicit_operands().count() < fixed {
        return Some(Misfit::TooFew);
    }
    if let Some(extra) =
        instruction.explicit_operands().skip(described).find(|it| !is_variadic && is_excess(cx, it))
    {
        return Some(Misfit::TooMany(extra));
    }
    let mut pairs =
        instruction.explicit_operands().zip(&description.operands).take(fixed).enumerate();
    pairs.find_map(|(index, (operand, info))| {
        let may_be_def = info.optional_def || description.is(OpcodeFlag::VariadicOpsAreDefs);
        let expected = match (operand.as_register(), index < description.defs) {
            (None, true) => "a def",
            (Some(register), true) if !register.is_def() && !info.optional_def => "a def",
            (Some(_), true) => return None,
            (Some(register), false) if register.is_def() && !may_be_def => "a use, not a def",
            (Some(_), false) if info.ty == OperandType::Immediate => "an immediate, not a register",
            (None, false) if info.ty == OperandType::Register && !is_frame_index(operand) => {
                "a register"
            }
            _ => return None,
        };
        // An unknown word has been reported as that, and may have been meant as anything.
        (!matches!(operand.kind, OperandKind::RegisterMask(_)))
            .then_some(Misfit::Kind(operand, index, expected))
    })
}

fn is_frame_index(operand: &Operand) -> bool {
    matches!(operand.kind, OperandKind::Stack(_) | OperandKind::FixedStack(_))
}

fn is_excess(cx: &Context, operand: &Operand) -> bool {
    match &operand.kind {
        OperandKind::Register(register) if register.register != Register::None => true,
        OperandKind::RegisterMask(_)
        | OperandKind::CustomRegisterMask(_)
        | OperandKind::LiveOut(_)
        | OperandKind::Metadata(_)
        | OperandKind::Symbol { symbol: Symbol::Mc(_), .. } => false,
        _ => cx.must_be(Releases::since(15)),
    }
}

impl Misfit<'_> {
    fn explain(self, instruction: &Instruction, description: &Opcode) -> Diagnostic {
        let (opcode, found) = (instruction.opcode, instruction.explicit_operands().count());
        let least = if description.is(OpcodeFlag::Variadic) { "at least " } else { "" };
        let wanted = description.operands.len();
        let plural = if wanted == 1 { "" } else { "s" };
        let count =
            format!("`{opcode}` takes {least}{wanted} explicit operand{plural}, but has {found}");
        let error = match self {
            Self::TooFew => {
                Diagnostic::error("operand_count", at(instruction.opcode_span()), count)
            }
            Self::TooMany(extra) => Diagnostic::error("operand_count", at(extra.span()), count)
                .with_label("one too many"),
            Self::Kind(operand, index, expected) => {
                let message = format!("operand {index} of `{opcode}` must be {expected}");
                Diagnostic::error("operand_kind", at(operand.span()), message)
            }
        };
        error.with_help(format!("its form is `{}`", form(opcode, description)))
    }
}

/// `gr32 = ADD32ri gr32, imm`
fn form(opcode: Name, description: &Opcode) -> String {
    let words = description.operands.iter().map(|info| match (&info.class, info.ty) {
        (Some(class), _) => class,
        (_, OperandType::Immediate | OperandType::GenericImmediate) => "imm",
        (_, OperandType::Register | OperandType::Generic(_)) => "reg",
        (_, OperandType::Memory) => "mem",
        (_, OperandType::PcRelative) => "label",
        _ => "any",
    });
    let words: Vec<_> =
        words.chain(description.is(OpcodeFlag::Variadic).then_some("...")).collect();
    let (defs, uses) = words.split_at(description.defs.min(words.len()));
    let equals = if defs.is_empty() { "" } else { " = " };
    format!("{}{equals}{opcode} {}", defs.join(", "), uses.join(", ")).trim_end().to_owned()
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
        // In wave32, `SIInstrInfo::fixImplicitOperands` narrows `$vcc`, and does so again on reading.
        let narrowed = named(instruction, is_def, "vcc_lo")
            .filter(|it| name == "vcc" && it.as_register().is_some_and(|it| it.is_implicit()));
        match narrowed.and_then(|operand| cx.find(operand.span()?, "$vcc_lo")) {
            Some(span) => {
                let fix =
                    Fix::new(FixKind::Lossless, "write `$vcc`, which llc narrows again in wave32")
                        .replace(span, "$vcc");
                let message = format!("llc prints `$vcc_lo` here, but reads only `{spelling}`");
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
        .insert(instructions::operands_end(cx, instruction), text);
    let message = format!("`{}` lacks `{list}`", instruction.opcode);
    cx.report(Diagnostic::error("missing_implicit_operand", opcode, message).with_fix(fix));
}

fn check_ties(cx: &mut Context, instruction: &Instruction) {
    let mut tied = FxHashSet::default();
    for operand in &instruction.operands {
        let Some((register, index)) = operand.as_register().and_then(|it| Some((it, it.tied_def?)))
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

fn check_memory_access(cx: &mut Context, instruction: &Instruction, descriptions: &[&Opcode]) {
    let never = |flag| !descriptions.iter().any(|description| description.is(flag));
    for operand in &instruction.memory {
        let verb = match operand.access {
            access if access.loads() && never(OpcodeFlag::MayLoad) => "load",
            access if access.stores() && never(OpcodeFlag::MayStore) => "store",
            _ => continue,
        };
        let span = cx.narrow(at(operand.span()), verb);
        cx.error("memory_access", span, format!("`{}` does not {verb}", instruction.opcode));
    }
}
