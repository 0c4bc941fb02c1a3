//! The command, and the tools that only it offers.

pub mod cli;
mod lsp;
mod pictures;
mod reduce;
mod signals;
mod testing;
