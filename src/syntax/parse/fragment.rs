//! Reading one operand or one register, outside any instruction.

use std::str::FromStr;

use super::SYNTAX;
use crate::Diagnostic;
use crate::model::{Instruction, Operand, Register, RegisterOperand, Span};

/// An opcode whose operands have no syntax of their own.
const HOLDER: &str = "KILL ";

impl FromStr for Operand {
    type Err = Diagnostic;

    /// Parses one operand, as it is written right of an opcode. An error's span refers to `text`.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let in_text = |at: usize| at.saturating_sub(HOLDER.len());
        let holder = format!("{HOLDER}{text}").parse::<Instruction>().map_err(|error| {
            error.with_spans_moved(|it| Span::new(in_text(it.start()), in_text(it.end())))
        })?;
        match &holder.operands[..] {
            [only] if holder.clauses.is_empty() && holder.memory.is_empty() => Ok(only.clone()),
            _ => Err(expected("one operand", text)),
        }
    }
}

impl FromStr for Register {
    type Err = Diagnostic;

    /// Parses a register with its sigil, such as `$eax` or `%3`, and nothing else.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let operand = text.parse::<Operand>().ok().and_then(|it| it.as_register().copied());
        let bare = operand.filter(|it| *it == RegisterOperand::new(it.register));
        bare.map(|it| it.register)
            .ok_or_else(|| expected("a register such as `$eax` or `%3`", text))
    }
}

fn expected(what: &str, text: &str) -> Diagnostic {
    Diagnostic::error(SYNTAX, Span::new(0, text.len()), format!("expected {what}"))
}
