//! Modules, functions, blocks and instructions. Knows no target.
//!
//! `==` on any of these compares values. It ignores where an item came from, how it was spaced and
//! the comment lines around it.
//!
//! ```
//! use mirkit::model::{Instruction, Register};
//!
//! let module = mirkit::parse("name: f\nbody: |\n  bb.0:\n    $eax = MOV32ri   7\n").module;
//! let function = module.functions().next().unwrap();
//! let first = &function[function.instructions().next().unwrap()];
//! assert_eq!(*first, Instruction::new("MOV32ri").def(Register::physical("eax")).operand(7));
//! ```

mod asm;
mod block;
mod bundle;
mod call_sites;
mod cfi;
mod chain;
mod cursor;
pub(crate) mod data_layout;
mod debug_info;
mod declarations;
mod defaults;
mod definitions;
mod edit;
mod entity;
pub(crate) mod flags;
mod frame;
mod function;
mod instruction;
mod ir;
pub(crate) mod ir_index;
pub(crate) mod keys;
pub(crate) mod layout;
mod literal;
mod memory;
mod module;
pub(crate) mod name;
mod operand;
mod pool;
mod properties;
mod register;
mod ty;
mod usage;
mod version;
pub(crate) mod weights;
pub mod yaml;

pub use asm::{AsmDialect, AsmEffect, AsmExtraInfo, AsmGroup, AsmGroupKind};
pub(crate) use block::attribute_keywords;
pub use block::{Block, BlockFlag, BlockHeader, BlockSection, LiveIn, Successor, UniqueBlockId};
pub use cfi::{Cfi, CfiDirective, CfiRegister};
pub(crate) use cfi::{CfiArgument, CfiKeyword};
pub use cursor::Cursor;
pub use debug_info::{DebugInfo, SourceLine, SourceLocation, SourceVariable};
pub(crate) use debug_info::{VariableKey, dumped_lines};
pub use declarations::{Declaration, Declarations};
pub(crate) use definitions::{Definition, Definitions};
pub use edit::Position;
pub use entity::Entity;
pub(crate) use entity::Rewrite;
pub use flags::{Flags, Keyword};
pub(crate) use frame::split_nodes;
pub use frame::{DebugVariable, FrameInfo, StackObject, StackObjectKind};
pub use function::{BlockId, Entry, Function, InstId};
pub(crate) use function::{BodyItem, Statement, Summary};
pub use instruction::{Clause, Instruction, InstructionFlag};
pub use ir::Ir;
pub use ir_index::{IrItem, IrItemKind};
pub use literal::{FloatLiteral, FloatType, InlineMetadata, IntLiteral, IrConstant, Metadata};
pub use memory::{Access, Atomic, MemoryFlag, MemoryOperand, MemorySize, MemorySource, Ordering};
pub(crate) use module::Document;
pub use module::{FunctionId, Module};
pub use name::{IrName, Label, Name};
pub use operand::{
    BlockAddress, BlockRef, FloatPredicate, IntPredicate, LostFlag, Operand, OperandKind, StackRef,
    Symbol, TargetFlag,
};
pub(crate) use properties::numbered;
pub use properties::{CallSite, Constant, FunctionLiveIn, JumpTable, VirtualRegister};
pub use register::{Register, RegisterFlag, RegisterOperand};
pub use ty::{ScalarType, Type};
pub use usage::{OperandId, RegisterUsage};
pub use version::{LlvmVersion, Releases, UnknownVersion};

pub use crate::support::span::Span;
pub(crate) use crate::support::span::{InnerOrigin, Origin};

/// Lets `skip_serializing_if` keep defaults out of the JSON.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
