//! Finding and driving the user's LLVM.

pub(crate) mod toolchain;
