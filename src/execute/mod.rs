//! Running machine code, at any stage from `irtranslator` to the last pass.
//!
//! ```
//! use mirkit::execute::{Ending, Input, Meanings, Runner};
//! use mirkit::target::machine::Machine;
//! use mirkit::target::tables::TableSet;
//!
//! let text = "
//! name: triple
//! body: |
//!   bb.0:
//!     %0:gr32 = COPY $edi
//!     $eax = TRIPLE32r %0
//!     RET64 $eax
//! ";
//! let (module, tables) = (mirkit::parse(text).module, TableSet::built_in());
//! let machine = Machine::new(&tables, &mirkit::target::Target::new("x86_64"), module.dialect())?;
//!
//! // A fork's opcode gets its meaning from outside.
//! let mut meanings = Meanings::built_in();
//! meanings.define("TRIPLE32r", |inst| {
//!     inst.write(0, inst.input(1, 32) * 3);
//!     Some(())
//! });
//!
//! let runner = Runner::new(&module, &machine, &meanings)?;
//! let outcome = runner.run(module.function("triple").unwrap(), &Input::default().integer(14))?;
//! let Ending::Returned(results) = outcome.ending else { panic!("{outcome:?}") };
//! assert_eq!(results[0].value.to_u128(), Some(42));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! Each opcode has one meaning: a Rust function that is given the [`Inst`], and combines its operands
//! as [`Value`]s. That runs once, and leaves a few operations on 64-bit words. Vectors and wide integers
//! are taken apart on the way, and what nothing reads is dropped, so the loop that runs those
//! operations is small and knows no target.
//!
//! Each bit carries a mask that says whether it is undefined or poison. Until a frame is laid out, the
//! interpreter places the stack objects and keeps the callee-saved registers itself.

mod emitter;
mod float;
mod float_unit;
pub(crate) mod frame;
mod generic;
pub(crate) mod image;
pub(crate) mod input;
mod integer;
pub(crate) mod ir;
mod isa;
mod library;
mod lower;
pub(crate) mod memory;
pub(crate) mod op;
pub(crate) mod ordering;
mod outcome;
pub(crate) mod processor;
pub(crate) mod program;
mod runner;
mod sandbox;
pub(crate) mod step;
pub(crate) mod thread;
mod value;
pub(crate) mod word;

pub use float::{Format, NanRule, Rounding};
pub use float_unit::FloatUnit;
pub use input::{BadInput, Input};
pub use isa::{Convention, Field, Fields, Isa, Meanings};
pub use lower::Inst;
pub use op::Fault;
pub use ordering::{Atomicity, Fence};
pub use outcome::{Bits, Call, Ending, Location, Outcome, RegisterValue, Retired};
pub use runner::{Limits, Runner, UnknownIsa};
pub use value::{IntoValue, Value};
