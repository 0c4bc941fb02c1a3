//! Graphs and pages to look at.

pub mod cfg;
pub mod trace;
