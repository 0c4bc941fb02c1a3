//! `Display` for the model. A module or a function prints losslessly, and a part as llc would.

use std::fmt;

use super::Printer;
use super::operand::Spelling;
use crate::model::name::PADDING;
use crate::model::{
    BlockHeader, BlockRef, Clause, Function, Instruction, LlvmVersion, MemoryOperand, Metadata,
    Module, Operand, Register, StackRef, Successor, Type,
};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_lossless())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_lossless(LlvmVersion::NEWEST))
    }
}

impl Function {
    /// What `to_string` gives, without its second copy, and with new lines laid out in `dialect`.
    pub(crate) fn to_lossless(&self, dialect: LlvmVersion) -> String {
        let mut printer = Printer::reusing(self.source.reusable(), dialect);
        printer.out.reserve(self.text_length() + PADDING.len());
        printer.function(self, true);
        printer.out
    }
}

macro_rules! display {
    ($($ty:ty => $print:expr,)*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut printer = Printer::respelling(LlvmVersion::NEWEST);
                let print: fn(&mut Printer, &$ty) = $print;
                print(&mut printer, self);
                f.pad(&printer.out)
            }
        }
    )*};
}

display! {
    BlockHeader => |printer, header| printer.header(header, true),
    BlockRef => |printer, block| printer.block_ref(*block),
    Clause => |printer, clause| printer.clause(*clause),
    Instruction => |printer, instruction| printer.instruction(instruction),
    MemoryOperand => |printer, memory| printer.memory_operand(memory),
    Metadata => |printer, node| printer.metadata(*node),
    Operand => |printer, operand| printer.operand(operand, Spelling::Plain),
    Register => |printer, register| printer.register(*register),
    StackRef => |printer, object| printer.stack_ref(*object),
    Successor => |printer, successor| printer.successor(successor),
    Type => |printer, ty| printer.ty(*ty),
}
