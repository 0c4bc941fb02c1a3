//! What rewrites a model. Reads no text and starts no process.

pub mod edit;
pub mod renumber;
pub mod simplify;
pub mod strip;
pub mod unreachable;
pub mod upgrade;
