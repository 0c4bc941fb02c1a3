//! The command, and the tools that only it offers.

mod bisect;
pub mod cli;
mod excerpts;
mod lsp;
mod pictures;
mod reduce;
mod signals;
mod testing;
pub mod tools;
mod verdicts;
