//! Running compilers, and passes inside or outside them.

pub mod llc;
pub mod pass;
#[cfg(feature = "cli")]
pub(crate) mod stages;
