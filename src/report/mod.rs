//! What reads a whole file for a person.

pub mod check;
pub(crate) mod code;
pub(crate) mod counts;
pub mod diff;
#[cfg(fuzzing)]
pub mod fuzzing;
pub mod import;
pub mod json;
pub mod lazy;
pub mod pressure;
pub mod roundtrip;
pub(crate) mod run;
pub mod short_mir;
pub(crate) mod stat;
pub mod upgrade;
pub(crate) mod validate;
pub mod verdict;
