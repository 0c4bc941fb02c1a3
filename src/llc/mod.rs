//! Finding and driving the user's LLVM.

mod error;
pub(crate) mod process;
mod program;
pub(crate) mod tables;
pub(crate) mod toolchain;

pub use error::Error;
pub use process::Output;
pub(crate) use process::interrupt;
pub use program::Llc;
