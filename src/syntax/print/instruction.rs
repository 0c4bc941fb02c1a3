//! Instructions and their clauses.

use super::Printer;
use super::operand::Spelling;
use crate::model::name::push_quoted;
use crate::model::{Clause, Flags, Instruction, Keyword, Operand, OperandKind};
use crate::syntax::parse::{CFI_OPCODE, NameContext, is_unknown_directive, opcode_needs_quotes};

/// A bare word is a CFI directive after `CFI_INSTRUCTION`, and a register mask anywhere else.
#[inline(always)]
fn spelling(instruction: &Instruction, operand: &Operand) -> Spelling {
    let reads_back = match operand.kind {
        OperandKind::RegisterMask(_) => instruction.opcode != CFI_OPCODE,
        OperandKind::UnknownCfi(text) => {
            instruction.opcode == CFI_OPCODE
                && instruction.operands.len() == 1
                && operand.target_flags().is_empty()
                && is_unknown_directive(&text)
        }
        _ => true,
    };
    if reads_back { Spelling::Plain } else { Spelling::Quoted }
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) {
        let (defs, operands) = instruction.operands.split_at(instruction.leading_defs());
        if !defs.is_empty() {
            self.separated(", ", defs, |printer, def| printer.operand(def, Spelling::Def));
            self.push(" = ");
        }
        self.flags(instruction.flags);
        if let Some(flags) = instruction.unknown_flags {
            self.out.extend([&*flags, " "]);
        }
        match opcode_needs_quotes(instruction) {
            true => push_quoted(&mut self.out, &instruction.opcode),
            false => self.word(instruction.opcode, NameContext::Opcode),
        }

        if !operands.is_empty() {
            self.push(" ");
            self.separated(", ", operands, |printer, operand| {
                printer.operand(operand, spelling(instruction, operand))
            });
        }
        for (index, &clause) in instruction.clauses.iter().enumerate() {
            // LLVM 21's `printMI` writes a space after the separator's own.
            let after_comma = if self.dialect.major() == 21 { ",  " } else { ", " };
            self.push(if operands.is_empty() && index == 0 { " " } else { after_comma });
            self.clause(clause);
        }
        if !instruction.memory.is_empty() {
            self.push(" :: ");
            self.separated(", ", &instruction.memory, Self::memory_operand);
        }
    }

    /// Prints each flag with a space after it.
    pub(super) fn flags<K: Keyword>(&mut self, flags: Flags<K>) {
        for flag in flags.iter() {
            self.push(flag.keyword());
            self.push(" ");
        }
    }

    pub(super) fn clause(&mut self, clause: Clause) {
        self.out.extend([clause.keyword(), " "]);
        match clause {
            Clause::PreInstrSymbol(symbol) | Clause::PostInstrSymbol(symbol) => {
                self.mc_symbol(symbol)
            }
            Clause::HeapAllocMarker(node)
            | Clause::PcSections(node)
            | Clause::Mmra(node)
            | Clause::DebugLocation(node) => self.metadata(node),
            Clause::CfiType(number) | Clause::DebugInstrNumber(number) => self.number(number),
            Clause::DeactivationSymbol(global) => self.ir_name("@", global),
        }
    }
}
