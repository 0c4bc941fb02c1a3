//! What rewrites a model. Reads no text and starts no process.

pub mod simplify;
pub mod strip;
pub mod upgrade;
