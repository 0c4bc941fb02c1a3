//! Integration tests, in one binary so that they link once.

mod checkpoints;
mod reduce;
mod simplify;
mod snapshot;
mod support;
mod tables;
mod update_checks;
