//! What is particular to a target.

pub mod tables;
