//! The command, and the tools that only it offers.

mod bisect;
pub mod cli;
mod lsp;
mod pictures;
mod reduce;
mod signals;
mod testing;
