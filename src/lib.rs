//! Read, check, edit and write LLVM Machine IR (`.mir`) of LLVM 12 to 23, without linking LLVM.
//!
//! ```
//! use mirkit::model::{Instruction, Position};
//!
//! let text = "name: f\nbody: |\n  bb.0:\n    ; Keep me.\n    RET   0\n";
//! let mut module = mirkit::parse(text).module;
//! let function = module.function_mut("f").unwrap();
//! let ret = function.instructions().next().unwrap();
//! function.insert(Position::Before(ret), "$eax = MOV32ri 7".parse::<Instruction>()?);
//! assert_eq!(module.to_string(), text.replace("    RET", "    $eax = MOV32ri 7\n    RET"));
//! # Ok::<(), mirkit::Diagnostic>(())
//! ```
//!
//! # The three promises
//!
//! - **Lossless.** `parse(text).module.to_string()` is `text`, for any text, mistakes included. An
//!   edit changes its own lines and no others.
//! - **Faithful.** For a file that llc wrote, [`Module::to_canonical`](model::Module::to_canonical)
//!   gives llc's bytes from the model alone.
//! - **Closed.** Any model that can be built prints to a text that parses back to an equal model.
//!
//! What is not preserved: an edited line gets llc's spacing, and a `/* */` comment on it moves
//! behind its operand. LLVM IR stays text, and is not checked.

// The lower layers hold things that only the command calls.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each layer uses only those above it.
mod support;

pub mod model;

mod syntax;

pub mod target;

pub mod analysis;

pub mod execute;

pub mod verify;

mod transform;

mod report;

mod driver;

#[cfg(feature = "cli")]
mod app;

// The back ends, which supply the layers with what is true of one target.
#[path = "../targets/mod.rs"]
mod targets;

#[cfg(feature = "cli")]
pub use app::{cli, tools};
pub use driver::{llc, pass};
#[cfg(fuzzing)]
pub use report::fuzzing;
#[cfg(feature = "insta")]
#[doc(hidden)]
pub use report::short_mir::assertion as __assertion;
pub use report::{check, diff, json, roundtrip, upgrade};
pub use support::diagnostic::{Diagnostic, Edit, Fix, FixKind, Severity};
pub use syntax::parse::{MAX_TEXT_BYTES, Parsed, parse};
pub use syntax::print::format;
pub use transform::edit;

// Compiles the manual's Rust. The programs of its other pages are those of `examples/`.
#[cfg(doctest)]
#[doc = include_str!("../docs/check.md")]
#[doc = include_str!("../docs/diff.md")]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/run.md")]
#[doc = include_str!("../docs/tables.md")]
#[doc = include_str!("../docs/upgrade.md")]
#[doc = include_str!("../docs/validate.md")]
struct Manual;
