//! Machine passes from outside LLVM: on a file, or inside a running llc.
//!
//! ```
//! use mirkit::pass::{Options, PassBuilder};
//!
//! let mut builder = PassBuilder::new();
//! builder.register_fn("drop-nops", |function, _| {
//!     let mut cursor = function.cursor();
//!     while let Some(id) = cursor.next_instruction() {
//!         if cursor.function()[id].opcode == "NOOP" {
//!             cursor.remove();
//!         }
//!     }
//!     Ok(())
//! });
//!
//! let mut module = mirkit::parse("name: f\nbody: |\n  bb.7:\n    NOOP\n    RET64\n").module;
//! builder.parse("drop-nops,renumber")?.run(&mut module, &Options::default())?;
//! assert_eq!(module.to_string(), "name: f\nbody: |\n  bb.0:\n    RET64\n");
//! # Ok::<(), mirkit::pass::Error>(())
//! ```

mod builder;
mod built_in;
mod compile;
mod context;
mod error;
mod extension;
mod options;
mod pipeline;
pub mod plugin;
mod syntax;
mod text;
mod validate;
mod verify;
mod watchdog;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

pub use crate::driver::llc::point::{ExtensionPoint, UnknownPoint};
pub use builder::PassBuilder;
#[cfg(feature = "cli")]
pub(crate) use compile::PlacedPipeline;
pub use context::Context;
pub use error::{Error, PassError};
pub use extension::{ExtensionGuard, ExtensionId, ExtensionSite};
#[cfg(feature = "cli")]
pub(crate) use options::Observer;
pub use options::Options;
pub use pipeline::Pipeline;

use crate::model::Function;

/// Something done to each function. Every mention in a pipeline makes one instance.
pub trait Pass: Send {
    /// Reads or edits one function. An error or a panic ends the whole run.
    fn run(&mut self, function: &mut Function, context: &Context<'_>) -> Result<(), PassError>;

    /// Called after the last function of a run that succeeded.
    fn finish(&mut self) -> Result<(), PassError> {
        Ok(())
    }
}

/// Runs `pass`. In a file, the entries that name calls by position follow them, as llc's do anyway.
fn apply(
    pass: &mut dyn Pass,
    function: &mut Function,
    context: &Context<'_>,
) -> Result<(), PassError> {
    match context.point {
        Some(_) => function.leaving_call_sites(|function| pass.run(function, context)),
        None => function.keeping_call_sites(|function| pass.run(function, context)),
    }
}

/// Reports go to standard error, as in LLVM, since standard output holds the result.
pub(crate) fn report(text: impl Display) {
    let _ = write!(BufWriter::new(io::stderr().lock()), "{text}");
}
