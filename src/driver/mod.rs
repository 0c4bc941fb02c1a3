//! Running compilers, and passes inside or outside them.

pub mod llc;
pub mod pass;
