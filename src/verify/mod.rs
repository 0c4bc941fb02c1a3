//! Whether code is valid, and whether a pass kept what it computes.

pub mod validate;
