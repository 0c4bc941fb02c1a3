//! Running tests, and writing their expectations.

pub mod runner;
pub mod snapshot;
pub mod update_checks;
