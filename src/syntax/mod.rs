//! Text to model and back. Knows no target.

pub mod dump;
pub mod json;
pub mod lit;
pub mod parse;
pub mod print;
