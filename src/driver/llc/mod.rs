//! Finding and driving the user's LLVM.
//!
//! ```
//! use mirkit::llc::{Compile, Error, Llc, Source};
//!
//! let Ok(llc) = Llc::find(None, None, Llc::DEFAULT_TIMEOUT) else {
//!     return Ok(()); // This machine has no llc.
//! };
//! let ir = Source::new("f.ll", b"define void @f() { ret void }".to_vec());
//! let assembly = Compile::new(llc, vec![ir], ["-mtriple=x86_64-linux"])?.run()?.bytes;
//! assert!(String::from_utf8_lossy(&assembly).contains("retq"));
//! # Ok::<(), Error>(())
//! ```

mod boundary;
mod bridge;
#[cfg(feature = "cli")]
mod checkpoint;
mod clang;
mod compile;
mod edit;
mod error;
mod flags;
mod header;
mod invocation;
mod outputs;
mod pipeline;
pub(crate) mod point;
mod program;
mod reference;
pub(crate) mod settings;
mod source;
pub(crate) mod tables;
pub(crate) mod toolchain;
#[cfg(feature = "cli")]
mod variant;

pub(crate) use boundary::{Boundary, PassInstance, Side};
pub(crate) use bridge::{Bridge, BridgedCompile, Extent, Stop, Traced, Visit};
#[cfg(all(fuzzing, feature = "cli"))]
pub use checkpoint::fuzzing;
#[cfg(feature = "cli")]
pub(crate) use checkpoint::{
    Checkpoint, Driver, Listener, Resume, Validation, mistakes_in_plain, resume_plain,
};
pub(crate) use clang::{
    ClangCommand, DriverJob, Jobs, expand_response_files, is_clang, names_compiler,
    with_installed_clang,
};
pub use compile::Compile;
pub(crate) use edit::Edit;
pub use error::Error;
pub(crate) use flags::Flags;
pub(crate) use invocation::{CompileOutput, Scratch};
pub(crate) use pipeline::{ALLOCATORS, Pipeline, Transform};
pub use program::Llc;
pub(crate) use program::Tool;
pub(crate) use reference::{LAST_IR_PASS, References, TRANSLATOR, ir_of, unless_failed};
pub use source::Source;

pub use crate::support::process::Output;
pub(crate) use crate::support::process::shell_line;
