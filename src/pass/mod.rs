//! Machine passes from outside LLVM.

mod point;

pub use point::{ExtensionPoint, UnknownPoint};
