//! Modules, functions, blocks and instructions. Knows no target.

mod version;

pub use version::{LlvmVersion, Releases, UnknownVersion};
