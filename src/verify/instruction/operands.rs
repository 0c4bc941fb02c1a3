//! The number and the kinds of an instruction's explicit operands, against its opcode's description.
//!
//! It cannot see the kinds of operand that only a target's own rules know, nor those of opcodes
//! whose operands shift, such as `PATCHPOINT`.

use super::{Checked, Inst};
use crate::model::{Instruction, Operand, OperandKind, Register, Symbol};
use crate::target::tables::{Opcode, OpcodeFlag, OperandType};
use crate::verify::{Finding, Rule};

enum OperandMismatch {
    TooFew,
    /// The index of the first extra operand.
    TooMany(usize),
    /// A position, and what belongs there.
    Kind(usize, &'static str),
}

/// Mismatches that some releases and targets accept.
#[derive(Clone, Copy)]
struct Leniency {
    extra_constants: bool,
    register_as_label: bool,
}

pub(super) fn check(inst: &Inst) -> Checked {
    let Inst { cx, instruction, description, opcode, .. } = *inst;
    let register_as_label = cx.rules.takes_register_as_label;
    let leniency = Leniency { extra_constants: !cx.since(15), register_as_label };
    let Some(misfit) = misfit(instruction, description, leniency) else { return Ok(()) };
    let least = if description.is(OpcodeFlag::Variadic) { "at least " } else { "" };
    let (wanted, found) = (description.operands.len(), instruction.explicit_operands().count());
    let plural = if wanted == 1 { "" } else { "s" };
    let count =
        format!("`{opcode}` takes {least}{wanted} explicit operand{plural}, but has {found}");
    let finding = match misfit {
        OperandMismatch::TooFew => Finding::new(Rule::OperandCount, inst.place(), count),
        OperandMismatch::TooMany(index) => {
            Finding::new(Rule::OperandCount, inst.op(index)?.place, count)
        }
        OperandMismatch::Kind(index, expected) => {
            let message = format!("operand {index} of `{opcode}` must be {expected}");
            Finding::new(Rule::OperandKind, inst.op(index)?.place, message)
        }
    };
    finding.with_help(format!("its form is `{}`", form(opcode, description))).into()
}

/// Whether the explicit operands of `instruction` would suit an opcode of this description.
pub(crate) fn fits(instruction: &Instruction, description: &Opcode) -> bool {
    let leniency = Leniency { extra_constants: false, register_as_label: true };
    misfit(instruction, description, leniency).is_none()
}

fn misfit(
    instruction: &Instruction,
    description: &Opcode,
    leniency: Leniency,
) -> Option<OperandMismatch> {
    let is_variadic = description.is(OpcodeFlag::Variadic);
    let described = description.operands.len();
    // The last described operand of a variadic opcode stands for the whole list.
    let fixed = described.saturating_sub(usize::from(is_variadic));
    // These opcodes have an optional def, which shifts their other operands.
    if is_variadic && matches!(&*instruction.opcode, "PATCHPOINT" | "STATEPOINT") {
        return None;
    }
    let explicit = || instruction.explicit_operands().enumerate();
    let count = explicit().count();
    if instruction.operands.len() < described || count < fixed {
        return Some(OperandMismatch::TooFew);
    }
    if !is_variadic
        && count > described
        && let Some((index, _)) = explicit().skip(described).find(|it| is_excess(it.1, leniency))
    {
        return Some(OperandMismatch::TooMany(index));
    }
    let infos = &description.operands[..fixed.max(description.defs).min(described)];
    explicit().zip(infos).find_map(|((index, operand), info)| {
        let may_be_def = || info.optional_def || description.is(OpcodeFlag::VariadicOpsAreDefs);
        let is_frame_index =
            matches!(operand.kind, OperandKind::Stack(_) | OperandKind::FixedStack(_));
        let expected = match (operand.as_register(), index < description.defs, info.ty) {
            (None, true, _) => "a def",
            (Some(register), true, _) if !register.is_def() && !info.optional_def => "a def",
            (Some(_), true, _) => return None,
            (Some(register), ..) if register.is_def() && !may_be_def() => "a use, not a def",
            (Some(_), _, OperandType::Immediate) => "an immediate, not a register",
            (Some(_), _, OperandType::PcRelative) if !leniency.register_as_label => {
                "a label, not a register"
            }
            (None, _, OperandType::Register) if !is_frame_index => "a register",
            (None, ..) if info.tied_to.is_some() => "a register",
            _ => return None,
        };
        // An unknown word reads as a mask, and may have been meant as anything.
        let is_word = matches!(operand.kind, OperandKind::RegisterMask(_));
        (!is_word).then_some(OperandMismatch::Kind(index, expected))
    })
}

fn is_excess(operand: &Operand, leniency: Leniency) -> bool {
    match &operand.kind {
        OperandKind::Register(register) if register.register != Register::None => true,
        OperandKind::RegisterMask(_)
        | OperandKind::CustomRegisterMask(_)
        | OperandKind::LiveOut(_)
        | OperandKind::Metadata(_)
        | OperandKind::Symbol { symbol: Symbol::Mc(_), .. } => false,
        _ => !leniency.extra_constants,
    }
}

/// `gr32 = ADD32ri gr32, imm`
fn form(opcode: &str, description: &Opcode) -> String {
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
