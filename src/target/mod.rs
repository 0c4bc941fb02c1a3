//! What is particular to a target: which one a file is for, its custom tokens, and its tables.
//!
//! ```
//! use mirkit::target::Target;
//!
//! let module = mirkit::parse("# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s\n").module;
//! let target = Target::of(&module, None).unwrap();
//! assert_eq!((target.architecture(), target.cpu()), ("amdgcn", Some("gfx90a")));
//! ```

pub(crate) mod defaults;
pub(crate) mod dumps;
mod evidence;
mod formatter;
pub(crate) mod inline_asm;
pub(crate) mod irtranslator;
pub mod machine;
mod platform;
pub(crate) mod quirks;
mod registry;
mod selection;
pub mod semantics;
pub(crate) mod spelling;
pub(crate) mod successors;
pub mod tables;
pub(crate) mod upgrades;

pub(crate) use evidence::Evidence;
pub use formatter::{CustomValue, LlcReading, OperandSite, TargetFormatter};
pub(crate) use platform::{DumpHints, Platform, Stated};
pub use registry::Formatters;
pub use selection::Target;
pub(crate) use selection::header_value;

pub use crate::targets::{amdgpu, hexagon};
