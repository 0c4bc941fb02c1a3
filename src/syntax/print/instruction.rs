//! Instructions and their clauses.

use super::Printer;
use crate::model::name::push_quoted;
use crate::model::{Clause, Flags, Instruction, Keyword};
use crate::syntax::parse::{Place, opcode_needs_quotes};

impl Printer<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) {
        let (defs, operands) = instruction.operands.split_at(instruction.leading_defs());
        if !defs.is_empty() {
            self.separated(", ", defs, |printer, def| printer.operand(def, true));
            self.push(" = ");
        }
        self.flags(instruction.flags);
        if let Some(flags) = instruction.unknown_flags {
            self.out.extend([&*flags, " "]);
        }
        match opcode_needs_quotes(instruction) {
            true => push_quoted(&mut self.out, &instruction.opcode),
            false => self.word(instruction.opcode, Place::Opcode),
        }

        if !operands.is_empty() {
            self.push(" ");
            self.separated(", ", operands, |printer, operand| printer.operand(operand, false));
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
