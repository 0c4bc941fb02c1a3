//! Shrinking a file for as long as a test finds it interesting.

mod fault;
mod flow;
mod guilty_pass;
mod ir_fault;
mod oracle;
mod picker;
mod repair;
mod search;
mod shims;
mod steps;

pub(crate) use fault::{Fault, Suspect};
pub(crate) use guilty_pass::TestWriter;
pub(crate) use oracle::Oracle;
pub(crate) use search::{Observer, candidate, reduce};
