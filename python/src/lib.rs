//! The native half of the Python module. `python/mirkit` has the other, and `python/_mirkit/native.pyi`
//! the types of this one.
//!
//! A [`Module`](module::Module) owns all the code. A function, a block or an instruction is a handle:
//! the module and an id. An operand is a value. Doc comments here are Python's docstrings.

mod block;
mod errors;
mod facts;
mod formatter;
mod function;
mod instruction;
mod machine;
mod module;
mod operand;
mod passes;
mod threads;
mod tools;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyfunction]
fn command(py: Python<'_>, launcher: PathBuf, arguments: Vec<OsString>) -> u8 {
    // The command reports a panic as it does when it runs alone, with Rust's status.
    drop(std::panic::take_hook());
    let run = || mirkit::cli::main_in_script(launcher, arguments);
    py.detach(|| std::panic::catch_unwind(run).unwrap_or(101))
}

#[pymodule(gil_used = true)]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    errors::keep_panics_quiet();
    threads::note_process();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("TIMEOUT", mirkit::pass::Options::default().timeout.as_secs_f64())?;
    module.add_class::<module::Module>()?;
    module.add_class::<function::Function>()?;
    module.add_class::<block::Block>()?;
    module.add_class::<instruction::Instruction>()?;
    module.add_class::<machine::Machine>()?;
    module.add_class::<machine::Opcode>()?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    operand::add_classes(module)?;
    passes::add_functions(module)?;
    tools::add_functions(module)?;
    // PyO3 keeps this list, and the stubs would have to repeat it.
    module.delattr("__all__")
}
