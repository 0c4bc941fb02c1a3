//! Finding and driving the user's LLVM.

pub(crate) mod tables;
pub(crate) mod toolchain;
