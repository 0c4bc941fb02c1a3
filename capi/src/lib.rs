//! mirkit as a C library. `cargo xtask header` makes `include/mirkit.h` from these files.
//!
//! Every function trusts that a pointer is null or is what the header says, and that C keeps the
//! header's rules on ownership and threads. That is the safety argument for each `unsafe` here.

mod analysis;
mod boundary;
mod builder;
mod edit;
mod function;
mod instruction;
mod module;
mod pass;
mod run;
