//! Read, check, edit and write LLVM Machine IR (`.mir`) of LLVM 12 to 22, without linking LLVM.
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

pub mod check;
mod diagnostic;
pub mod diff;
pub mod json;
mod lit;
pub mod llc;
pub mod model;
mod parse;
pub mod pass;
mod print;
pub mod roundtrip;
pub mod target;
mod text;
pub mod upgrade;

#[cfg(feature = "cli")]
mod cfg;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod reduce;
#[cfg(feature = "cli")]
mod runner;
#[cfg(any(feature = "cli", feature = "insta"))]
mod short_mir;
#[cfg(any(feature = "cli", feature = "insta"))]
#[cfg_attr(not(feature = "cli"), allow(unused, reason = "the snapshot macro uses only a part"))]
mod simplify;
#[cfg(feature = "cli")]
mod snapshot;
#[cfg(any(feature = "cli", feature = "insta"))]
#[cfg_attr(not(feature = "cli"), allow(unused, reason = "the snapshot macro uses only a part"))]
mod strip;
#[cfg(feature = "cli")]
mod trace;
#[cfg(feature = "cli")]
mod update_checks;

pub use diagnostic::{Diagnostic, Edit, Fix, FixKind, Severity};
pub use parse::{MAX_TEXT_BYTES, Parsed, parse};
pub use print::format;
#[cfg(feature = "insta")]
#[doc(hidden)]
pub use short_mir::assertion as __assertion;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
