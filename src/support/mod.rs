//! What any tool needs, and knows nothing of MIR.

pub mod align;
pub mod batches;
pub mod demangle;
pub mod diagnostic;
pub mod excerpt;
pub mod files;
pub mod process;
pub mod sort;
pub mod span;
pub mod text;
