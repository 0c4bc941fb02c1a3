//! Running compilers, and passes inside or outside them.

#[cfg(feature = "cli")]
pub(crate) mod audit;
pub(crate) mod edits;
pub mod llc;
pub mod pass;
#[cfg(feature = "cli")]
pub(crate) mod project;
#[cfg(feature = "cli")]
pub(crate) mod stages;
#[cfg(feature = "cli")]
pub(crate) mod stat;
