//! Read, check, edit and write LLVM Machine IR without linking LLVM.

mod files;
mod lit;
pub mod llc;
pub mod model;
pub mod target;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod runner;
#[cfg(feature = "cli")]
mod snapshot;
#[cfg(feature = "cli")]
mod update_checks;
