//! Dumps, and compiles that are followed by theirs.

mod compiles;
mod fragments;
mod import;
mod namesakes;
mod reading;
mod reports;

use crate::support::{Run, fixture, llvm};

/// What that llc prints on standard error for the fixture.
fn printed_by(release: u8, input: &str, flags: &str) -> String {
    let mut llc = llvm("llc", release);
    llc.arg(fixture(input)).args(flags.split(' ')).args(["-o", "/dev/null"]).run().exits(0).stderr
}
