//! What each `DBG_VALUE`, `DBG_VALUE_LIST` and `DBG_INSTR_REF` says.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::facts::Place;
use crate::model::yaml::Map;
use crate::model::{
    DebugInfo, Function, InstId, Instruction, Metadata, Operand, OperandKind, RegisterOperand,
    SourceVariable, VariableKey,
};

/// An operand of the instruction with a `debug-instr-number`: that number, and the operand's index.
pub(super) type Numbered = (u32, u32);

/// "From here on the variable has this value."
pub(super) struct Assignment {
    /// The index of the variable, or of its fragment.
    pub variable: usize,
    /// `None` for a constant, for memory, for what must be computed, and for a value that is lost.
    pub value: Option<DebugOperand>,
    /// The register of a PHI that `value` refers to, and that has been eliminated.
    pub merged_in: Option<Place>,
}

#[derive(Clone, Copy)]
pub(super) enum DebugOperand {
    In(RegisterOperand),
    Of(Numbered),
}

#[derive(Default)]
pub(super) struct Assignments {
    pub by_instruction: FxHashMap<InstId, Assignment>,
    pub variables: Vec<(VariableKey, SourceVariable)>,
}

impl Assignments {
    pub(super) fn new(function: &Function, debug_info: &DebugInfo) -> Self {
        let (mut all, mut indexes) = (Self::default(), FxHashMap::default());
        let substitutions = function.properties().records("debugValueSubstitutions");
        let substitutions: FxHashMap<_, _> =
            substitutions.filter_map(|(entry, _)| substitution(entry)).collect();
        for id in function.instructions().filter(|&id| function[id].is_debug()) {
            let Some((variable, expression, value)) = operands(&function[id]) else { continue };
            let Some((key, mut source)) = debug_info.variable(function, id, variable) else {
                continue;
            };
            let (is_plain, bits) =
                debug_info.expression(function, expression).map_or((false, None), read_expression);
            source.bits = bits;
            let variable = *indexes.entry((key, source.bits.clone())).or_insert_with(|| {
                all.variables.push((key, source));
                all.variables.len() - 1
            });
            let value = value.filter(|_| is_plain).and_then(|value| match value {
                DebugOperand::Of(first) => {
                    let chain =
                        std::iter::successors(Some(first), |it| substitutions.get(it).copied());
                    // Only a cycle is longer than the table.
                    let mut chain = chain.take(substitutions.len() + 1);
                    chain.find(|it| !substitutions.contains_key(it)).map(DebugOperand::Of)
                }
                register => Some(register),
            });
            all.by_instruction.insert(id, Assignment { variable, value, merged_in: None });
        }
        all
    }

    /// Whether a new value for one of them ends the value of the other.
    pub(super) fn overlap(&self, one: usize, other: usize) -> bool {
        let ((key, one), (other_key, other)) = (&self.variables[one], &self.variables[other]);
        let bits = one.bits.as_ref().zip(other.bits.as_ref());
        key == other_key && bits.is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
    }
}

fn substitution(entry: &Map) -> Option<(Numbered, Numbered)> {
    let from = (entry.int("srcinst")?, entry.int("srcop")?);
    Some((from, (entry.int("dstinst")?, entry.int("dstop")?)))
}

/// The variable, the expression and, if the expression is given just one, its argument.
fn operands(instruction: &Instruction) -> Option<(Metadata, Metadata, Option<DebugOperand>)> {
    let node = |operand: &Operand| match operand.kind {
        OperandKind::Metadata(node) => Some(node),
        _ => None,
    };
    let value = |operand: &Operand| match operand.kind {
        OperandKind::Register(register) => Some(DebugOperand::In(register)),
        OperandKind::DebugInstructionRef { instruction, operand } => {
            Some(DebugOperand::Of((instruction, operand)))
        }
        _ => None,
    };
    let number = |operand: &Operand| u32::try_from(operand.as_immediate()?).ok();
    let (variable, expression, value) = match (&*instruction.opcode, &instruction.operands[..]) {
        // An immediate in second place makes the register an address.
        ("DBG_VALUE", [place, offset, variable, expression]) => {
            (variable, expression, offset.as_register().and(value(place)))
        }
        // As releases before 16 write it.
        ("DBG_INSTR_REF", [of, index, variable, expression]) if node(of).is_none() => {
            (variable, expression, number(of).zip(number(index)).map(DebugOperand::Of))
        }
        (_, [variable, expression, place]) => (variable, expression, value(place)),
        (_, [variable, expression, ..]) => (variable, expression, None),
        _ => return None,
    };
    Some((node(variable)?, node(expression)?, value))
}

/// Whether the expression gives its argument as it is, and the fragment that it is for.
fn read_expression(text: &str) -> (bool, Option<Range<u32>>) {
    let words = text.split(['(', ')', ',']).skip(1).map(str::trim);
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let (operations, bits) = match &words[..] {
        [operations @ .., "DW_OP_LLVM_fragment", start, size] => {
            let bits = start.parse::<u32>().ok().zip(size.parse().ok());
            (operations, bits.map(|(start, size)| start..start.saturating_add(size)))
        }
        operations => (operations, None),
    };
    let operations = operations.strip_prefix(&["DW_OP_LLVM_arg", "0"]).unwrap_or(operations);
    (matches!(operations, [] | ["DW_OP_stack_value"]), bits)
}
