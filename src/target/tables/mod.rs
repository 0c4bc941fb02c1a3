//! What each target of each LLVM release calls its opcodes, registers, classes and flags.
//!
//! ```
//! use mirkit::model::Releases;
//! use mirkit::target::tables::{NameKind, TableSet};
//!
//! let set = TableSet::built_in();
//! let x86 = set.target("x86_64-unknown-linux-gnu").unwrap();
//! assert_eq!(x86.opcode("ADD32rr").unwrap().implicit_defs, ["eflags"]);
//!
//! // Tables answer for every release until they are narrowed. LLVM 14 renamed `RETQ`.
//! assert!(x86.has(NameKind::Opcode, "RETQ"));
//! assert!(!x86.within(Releases::since(14)).unwrap().has(NameKind::Opcode, "RETQ"));
//! ```
//!
//! Nothing is read before it is asked for: a look-up unpacks one page of one target.

mod builder;
mod built_in;
mod entries;
mod file;
mod lookup;
mod page;
mod set;

pub(crate) use builder::{BadDump, Builder};
pub(crate) use entries::fields;
pub use entries::{NameKind, Opcode, OpcodeFlag, OperandInfo, OperandType, RegisterClass};
pub use file::TablesError;
pub use lookup::Tables;
pub use set::TableSet;

/// The name that stands in for a target's on the tables that all targets share.
const COMMON: &str = "common";
