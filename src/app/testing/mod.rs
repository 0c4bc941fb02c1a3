//! Running tests, and writing their expectations.

pub mod runner;
mod snapshot;
pub mod suite;
pub mod update_checks;
