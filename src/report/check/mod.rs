//! Finds everything that llc would refuse or misread in a file, in one run and without LLVM.
//!
//! ```
//! use mirkit::FixKind;
//! use mirkit::check::Checker;
//!
//! let checker = Checker::new().with_target("x86_64");
//! let text = "name: f\nbody: |\n  bb.0:\n    $EAX = MOV32ri 7\n";
//! let report = checker.check(text);
//! assert_eq!(report.diagnostics()[0].code(), "unknown_register");
//!
//! let fixed = checker.fix(text, &[FixKind::Lossless, FixKind::Certain]);
//! assert_eq!(fixed.report.text(), text.replace("EAX", "eax"));
//! assert!(!fixed.report.has_errors());
//! ```
//!
//! To avoid false alarms, while several releases could have written the file,
//! something is an error only if it is one in all of them.

mod blocks;
mod call_sites;
mod characters;
mod checker;
mod context;
mod custom;
mod declarations;
mod dump;
mod function;
mod function_info;
mod guesses;
mod inline_asm;
mod inline_nodes;
mod instructions;
mod ir;
mod ir_names;
pub(crate) mod json;
mod keys;
mod literals;
mod memory;
mod metadata;
mod names;
mod operands;
mod registers;
mod repair;
mod report;
mod resumed;
mod scope;
mod signature;
mod spelling;
mod suggest;
mod syntax;
mod verifier;

pub use checker::Checker;
pub(crate) use function::ModuleChecker;
pub use repair::{Fixed, Repair};
pub use report::Report;
