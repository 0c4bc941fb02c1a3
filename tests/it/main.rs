//! Integration tests, in one binary so that they link once.

mod checkpoints;
mod reduce;
mod round_trip;
mod simplify;
mod snapshot;
mod support;
mod tables;
mod tutorial;
mod update_checks;
