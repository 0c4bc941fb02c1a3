//! Integration tests, in one binary so that they link once.

mod analysis;
mod cfg;
mod check;
mod checkpoints;
mod diff;
mod dumps;
mod help;
mod large;
mod layers;
mod limits;
mod llvm23;
mod lsp;
mod manual;
mod passes;
mod reduce;
mod round_trip;
mod simplify;
mod snapshot;
mod support;
mod tables;
mod trace;
mod update_checks;
mod upgrade;
mod validate;
mod verify;
mod writing;
