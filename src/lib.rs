//! Read, check, edit and write LLVM Machine IR without linking LLVM.

mod files;
mod lit;
mod llc;
pub mod model;

#[cfg(feature = "cli")]
pub mod cli;
